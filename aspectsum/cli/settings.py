"""From a command line to a model, a DataModule and a Trainer."""

import argparse
import dataclasses
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import torch
from jsonargparse.typing import PositiveInt
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint, ProgressBar, TQDMProgressBar
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI
from pytorch_lightning.loggers import CSVLogger
from pytorch_lightning.plugins import CheckpointIO, Precision
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from aspectsum.cli.arguments import rewrite
from aspectsum.cli.options import add_trust
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.errors import InputError, located
from aspectsum.models.system import System
from aspectsum.specs import from_spec, to_spec
from aspectsum.storage.loading import allowed, unprepared
from aspectsum.storage.saved import SavedModel
from aspectsum.training.checkpoints import (
    BestCheckpoint,
    LastCheckpoint,
    RequireLogged,
    ValidateLastStep,
    WholeCheckpointIO,
)
from aspectsum.training.interrupt import SaveOnInterrupt
from aspectsum.training.optimization import Optimization
from aspectsum.training.processes import is_sharded

log = logging.getLogger(__name__)

_TRAINER_DEFAULTS = {
    "max_epochs": 10,
    "devices": 1,
    "default_root_dir": "runs",
    "enable_model_summary": False,
}
_PRECEDENCE = "Settings come from the saved model, then from each --config and flag in order. The last wins."
_LIKELIHOOD = "val/nll"


def choose_precision(accelerator: Any) -> str:
    """bf16-mixed on a GPU that has it, 16-mixed on an older one, and fp32 on anything else."""
    if accelerator not in ("auto", "gpu", "cuda") or not torch.cuda.is_available():
        return "32-true"
    return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"


class Cli(LightningCLI):
    """Parses the settings and makes the objects, but runs nothing.

    Attributes:
        path: The saved folder or the checkpoint that `model` was restored from.
    """

    model: System
    datamodule: AspectDataModule

    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        self.command = command
        early = argparse.ArgumentParser(f"aspectsum {command}", add_help=False, allow_abbrev=False)
        _add_model_options(early)
        options, rest = early.parse_known_args(arguments)
        self.path: Path | None = options.ckpt_path
        saved = SavedModel.read(self.path) if self.path else None
        skipped: dict[str, str] = {}
        stored = None
        if saved:
            with located(str(self.path)):
                # jsonargparse imports any class that it is given, so it gets only what has been built here.
                model = to_spec(unprepared(saved, options.trust, skipped))
                data = AspectDataModule(**from_spec(allowed(saved.data, "data", options.trust, skipped), options.trust))
            stored = {"model": model, "data": data.spec()}
        elif command != "fit" and not any("help" in word or word == "-h" for word in rest):
            raise InputError("Name the trained model with --ckpt_path: a saved folder or a checkpoint.")
        super().__init__(
            System,
            AspectDataModule,
            subclass_mode_model=True,
            trainer_defaults=_TRAINER_DEFAULTS,
            seed_everything_default=0,
            parser_class=_Parser,
            parser_kwargs={"prog": f"aspectsum {command}", "description": _PRECEDENCE},
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            args=rewrite(rest, stored),
            run=False,
        )
        if saved:
            with located(str(self.path)):
                self._report_skipped(skipped)
                self.model.restore(saved)
                self._require_unchanged(saved)

    def restored(self, saved: SavedModel) -> System:
        """The model with the weights of `saved`. FSDP has taken the trained one apart, so that is made anew."""
        model = type(self.model)(**self.model.init_args) if is_sharded(self.trainer) else self.model
        return model.restore(saved)

    @property
    def resumes(self) -> bool:
        return self.command == "fit" and self.path is not None and self.path.is_file()

    def _require_unchanged(self, saved: SavedModel) -> None:
        """Refuse a setting that could not take effect, since what it decides is restored."""
        stored, now = saved.model["init_args"], to_spec(self.model)["init_args"]
        resumed = [field.name for field in dataclasses.fields(Optimization)] if self.resumes else []
        for name in (*self.model.fixed_settings, *resumed):
            if name in stored and name in now and stored[name] != now[name]:
                way_out = "Train anew" if name in self.model.fixed_settings else "Start from the saved model's folder"
                raise InputError(f"it was trained with model.{name} {stored[name]!r}. {way_out} to change that.")

    def _report_skipped(self, skipped: dict[str, str]) -> None:
        """Unless the caller's own settings have filled its place. Training never goes on without one."""
        filled: dict[str, Any] = {
            "losses": getattr(self.model, "losses", {}),
            "metrics": self.model.metrics,
            "data": self.datamodule.sources,
        }
        for name, reason in skipped.items():
            key, _, entry = name.partition(".")
            if entry not in filled[key] or (key != "data" and entry not in (self.model.init_args.get(key) or {})):
                if self.command == "fit":
                    raise InputError(reason)
                log.warning(f"Skipping {name}: {reason}")

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        _add_model_options(parser)
        if self.command == "fit":
            parser.add_argument("--monitor", default=_LIKELIHOOD, help="the logged value that picks the best model")
            parser.add_argument("--mode", choices=["min", "max"], help="which way another --monitor is better")
            parser.add_argument(
                "--patience",
                type=int | None,
                default=3,
                help="stop after this many validations without a gain",
            )
            parser.add_argument(
                "--checkpoint_steps", type=PositiveInt, default=1000, help="within an epoch, write last.ckpt this often"
            )

    def instantiate_classes(self) -> None:
        try:
            super().instantiate_classes()
        except (ValueError, MisconfigurationException) as error:
            raise InputError(_condense(str(error))) from error

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        settings = self.config_init.trainer
        callbacks, plugins = _as_list(settings.callbacks), _as_list(settings.plugins)
        if self.command == "fit":
            callbacks += self._fit_callbacks(callbacks)
        if settings.enable_progress_bar is not False and not _has(callbacks, ProgressBar):
            callbacks.append(TQDMProgressBar())
        if not _has(plugins, CheckpointIO):
            plugins.append(WholeCheckpointIO())
        if settings.logger in (None, True):
            kwargs["logger"] = CSVLogger(settings.default_root_dir, name=self.command)
        if settings.precision is None and not _has(plugins, Precision):
            kwargs["precision"] = choose_precision(settings.accelerator)
        return super().instantiate_trainer(callbacks=callbacks, plugins=plugins, **kwargs)

    def _fit_callbacks(self, given: list[Callback]) -> list[Callback]:
        monitor, trainer = self.config.monitor, self.config.trainer
        if monitor != _LIKELIHOOD and self.config.mode is None:
            raise InputError(f"Say which way {monitor} is better, with --mode min or --mode max.")
        watched: dict[str, Any] = {"monitor": monitor, "mode": self.config.mode or "min"}
        validated = bool(self.datamodule.examples("val")) and trainer.limit_val_batches != 0
        callbacks: list[Callback] = [RequireLogged(monitor), ValidateLastStep()] if validated else []
        if validated and self.config.patience is not None:
            callbacks.append(EarlyStopping(patience=self.config.patience, check_on_train_epoch_end=False, **watched))
        if trainer.enable_checkpointing is not False and not _has(given, ModelCheckpoint):
            if validated:
                callbacks.append(BestCheckpoint(filename="best", enable_version_counter=False, **watched))
            last = LastCheckpoint(self.config.checkpoint_steps)
            callbacks += [last, SaveOnInterrupt(last)]
        return callbacks


class _Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        raise InputError(_condense(message))


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ckpt_path",
        type=Path,
        help="a saved folder or a checkpoint. `fit` resumes a checkpoint, and starts anew from a folder's weights",
    )
    add_trust(parser)


def _condense(message: str) -> str:
    """jsonargparse writes lines about every type that it tried. Keep the place and the causes."""
    noise = r"Does not validate against|Subtypes:|Errors:|Given value|Expected a <class 'NoneType'>|Problem with"
    lines = dict.fromkeys(line.strip(" -") for line in message.splitlines())
    return " ".join(line for line in lines if line and not re.match(noise, line))[:600]


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value] if value else []


def _has(items: list[Any], kind: type) -> bool:
    return any(isinstance(item, kind) for item in items)
