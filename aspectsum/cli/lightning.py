"""`fit`, `validate`, `test` and `predict`: a LightningCLI."""

import argparse
import json
import logging
import re
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint, ProgressBar, TQDMProgressBar
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI
from pytorch_lightning.loggers import CSVLogger
from pytorch_lightning.plugins import CheckpointIO, Precision

from aspectsum.cli.checkpoints import BestCheckpoint, WholeCheckpointIO
from aspectsum.cli.options import add_trust
from aspectsum.cli.tables import printable, score_table, summary_lines
from aspectsum.data.datamodule import AspectDataModule, Split
from aspectsum.data.files import replacing, write_records
from aspectsum.errors import InputError, located
from aspectsum.models.loading import allowed, unprepared
from aspectsum.models.storage import SavedModel, require_model_folder
from aspectsum.models.summarizer import Summarizer
from aspectsum.specs import from_spec, to_spec

_RECIPES = Path(__file__).parent / "recipes"


def run(command: str, arguments: Sequence[str]) -> None:
    # Advice that does not apply: batches are encoded ahead, so loaders need no workers.
    for advice in (
        "does not have many workers",
        "smaller than the logging interval",
        "LeafSpec",
        "args parameter",
    ):
        warnings.filterwarnings("ignore", f".*{advice}")
    logging.getLogger("pytorch_lightning.utilities.rank_zero").setLevel(logging.WARNING)
    getattr(_Cli(command, arguments), command)()


def choose_precision(accelerator: Any) -> str:
    """bf16-mixed on a GPU that has it, 16-mixed on an older one, and fp32 on anything else."""
    if accelerator not in ("auto", "gpu", "cuda") or not torch.cuda.is_available():
        return "32-true"
    return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"


class _Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        """Of the lines that jsonargparse writes about each type it tried, keep the place and the causes."""
        lines = dict.fromkeys(line.strip(" -") for line in message.splitlines())
        noise = r"Does not validate against|Subtypes:|Errors:|Given value|Expected a <class 'NoneType'>|Problem with"
        raise InputError(" ".join(line for line in lines if line and not re.match(noise, line))[:500])


class _Cli(LightningCLI):
    """Settings come from the saved model, then from --config, then from flags. The later ones win."""

    model: Summarizer
    datamodule: AspectDataModule

    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        self.command = command
        early = argparse.ArgumentParser(f"aspectsum {command}", add_help=False, allow_abbrev=False)
        self._add_model_options(early)
        options, rest = early.parse_known_args(arguments)
        self.path: Path | None = options.ckpt_path
        self.saved = SavedModel.read(self.path) if self.path else None
        if self.saved:
            rest = ["--config", json.dumps(self._stored_settings(self.saved, options.trust)), *rest]
        elif command != "fit" and not {"-h", "--help"} & set(rest):
            raise InputError("Name the trained model with --ckpt_path: a saved folder or a checkpoint.")
        recipes = {recipe.stem: str(recipe) for recipe in _RECIPES.glob("*.yaml")}
        rest = [
            recipes.get(word, word) if flag in ("-c", "--config") else word
            for flag, word in zip(["", *rest], rest, strict=False)
        ]
        super().__init__(
            Summarizer,
            AspectDataModule,
            subclass_mode_model=True,
            trainer_defaults={
                "max_epochs": 10,
                "devices": 1,
                "default_root_dir": "runs",
                "enable_model_summary": False,
            },
            seed_everything_default=0,
            parser_class=_Parser,
            parser_kwargs={"prog": f"aspectsum {command}", "description": "See docs/cli.md."},
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            args=rest,
            run=False,
        )
        if self.saved:
            with located(str(self.path)):
                self.model.restore(self.saved)

    @staticmethod
    def _add_model_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--ckpt_path",
            type=Path,
            help="a saved folder or a checkpoint. `fit` resumes a checkpoint, and starts anew from a folder's weights",
        )
        add_trust(parser)

    def _stored_settings(self, saved: SavedModel, trust: list[str]) -> dict[str, Any]:
        """jsonargparse imports any class that it is given, so it gets only what has been built here."""
        with located(str(self.path)):
            model = unprepared(saved, trust)
            data = AspectDataModule(**from_spec(allowed(saved.data, "data", trust), trust))
        return {"model": to_spec(model), "data": data.spec()}

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        self._add_model_options(parser)
        if self.command == "fit":
            parser.add_argument(
                "--monitor", default="val/nll", help="the logged value that picks the best model"
            )
            parser.add_argument(
                "--mode", choices=["min", "max"], default="min", help="which way it is better"
            )
            parser.add_argument(
                "--patience",
                type=int | None,
                default=3,
                help="stop after this many validations without a gain",
            )

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        settings = self.config_init.trainer
        callbacks, plugins = _as_list(settings.callbacks), _as_list(settings.plugins)
        if self.command == "fit":
            callbacks += self._fit_callbacks(callbacks)
        if settings.enable_progress_bar is not False and not any(
            isinstance(c, ProgressBar) for c in callbacks
        ):
            callbacks.append(TQDMProgressBar())
        if not any(isinstance(plugin, CheckpointIO) for plugin in plugins):
            plugins.append(WholeCheckpointIO())
        if settings.logger in (None, True):
            kwargs["logger"] = CSVLogger(settings.default_root_dir, name=self.command)
        if settings.precision is None and not any(isinstance(plugin, Precision) for plugin in plugins):
            kwargs["precision"] = choose_precision(settings.accelerator)
        return super().instantiate_trainer(callbacks=callbacks, plugins=plugins, **kwargs)

    def _fit_callbacks(self, given: list[Callback]) -> list[Callback]:
        validated = bool(self.datamodule.examples("val")) and self.config.trainer.limit_val_batches != 0
        watched: dict[str, Any] = {"monitor": self.config.monitor, "mode": self.config.mode}
        callbacks: list[Callback] = []
        if validated and self.config.patience is not None:
            callbacks.append(EarlyStopping(patience=self.config.patience, **watched))
        if self.config.trainer.enable_checkpointing is not False:
            if validated and not any(isinstance(callback, ModelCheckpoint) for callback in given):
                callbacks.append(BestCheckpoint(filename="best", enable_version_counter=False, **watched))
            callbacks.append(ModelCheckpoint(filename="last", enable_version_counter=False))
        return callbacks

    def fit(self) -> None:
        destination = Path(self.trainer.default_root_dir) / "model"
        require_model_folder(destination)
        resumed = self.path if self.path and self.path.is_file() else None
        self.trainer.fit(self.model, self.datamodule, ckpt_path=resumed, weights_only=True)
        if self.trainer.fast_dev_run:  # type: ignore[attr-defined]
            return
        if best := getattr(self.trainer.checkpoint_callback, "best_model_path", None):
            self.model.restore(SavedModel.read(best))
            print(f"Best checkpoint: {best}")
        self.model.save(destination)
        print(f"Saved the model: {destination}")
        self._show_sample()

    def _show_sample(self) -> None:
        splits: tuple[Split, ...] = ("predict", "test", "val")
        split = next((split for split in splits if split in self.datamodule.sources), "val")
        for example in self.datamodule.examples(split)[:1]:
            print(f"\nDocuments that it was not trained on ({split} example {example.id}):")
            for document in example.documents[:5]:
                print(f"- {textwrap.shorten(printable(document), 300)}")
            print(f"\nIts summary:\n{summary_lines(self.model.summarize_many([example])[0])}")

    def validate(self) -> None:
        self._report(self.trainer.validate(self.model, self.datamodule, verbose=False))

    def test(self) -> None:
        self._report(self.trainer.test(self.model, self.datamodule, verbose=False))

    def _report(self, logged: Sequence[Any]) -> None:
        if not logged:
            raise InputError("There is no validation data. Set data.val, as in --data.val FILE.")
        folder, scores = Path(str(self.trainer.log_dir)), self.model.evaluation.scores()
        losses = {name: value for name, value in logged[0].items() if name.partition("/")[2] not in scores}
        scores |= {f"losses/{name.partition('/')[2]}": value for name, value in losses.items()}
        for plan, summaries in self.model.evaluation.summaries.items():
            write_records(folder / f"predictions.{plan}.jsonl", (summary.to_json() for summary in summaries))
        with replacing(folder / "scores.json") as file:
            json.dump(scores, file, indent=2, ensure_ascii=False)
        print(f"\n{score_table(scores)}\n\nPredictions and scores: {folder}")

    def predict(self) -> None:
        batches: Any = self.trainer.predict(self.model, self.datamodule)
        path = Path(str(self.trainer.log_dir)) / "predictions.jsonl"
        write_records(path, (summary.to_json() for batch in batches for summary in batch))
        print(f"Predictions: {path}")


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value] if value else []
