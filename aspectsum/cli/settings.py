"""From a command line to a model, a DataModule and a Trainer."""

import argparse
import dataclasses
import logging
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import huggingface_hub.utils
from jsonargparse.typing import PositiveInt
from pytorch_lightning import Trainer
from pytorch_lightning.cli import LightningArgumentParser, LightningCLI, SaveConfigCallback
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from aspectsum.cli.arguments import rewrite, top_level
from aspectsum.cli.options import add_trust
from aspectsum.cli.stored import require_trusted, stored_settings
from aspectsum.data.aspects import Aspects
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.errors import InputError, located
from aspectsum.models.system import System
from aspectsum.specs import to_spec
from aspectsum.storage.loading import usable_device
from aspectsum.storage.saved import SavedModel, locate
from aspectsum.training.defaults import LIKELIHOOD, PATIENCE, FitOptions, TrainerDefaults, choose_epochs
from aspectsum.training.optimization import Optimization

log = logging.getLogger(__name__)

_TRAINER_DEFAULTS = {"devices": 1, "default_root_dir": "runs", "enable_model_summary": False}
_PRECEDENCE = "Settings come from the saved model, then from each --config and flag in order. The last wins."
_NAME_THE_MODEL = "Name the trained model with --ckpt_path: a saved folder, a checkpoint, or zero-shot."
# What jsonargparse writes for a default that is an object, such as SWA's device. Left out, it stays the default.
_NOT_WRITABLE = re.compile(r"""^( *)\w+: ['"]?Unable to serialize instance.*\n(\1 .*\n)*""", re.MULTILINE)
# Lightning's warnings that do not apply to these models, or that a user of the command line cannot act on.
_NOISE = (
    "smaller than the logging interval",
    "sync_dist=True",
    "find_unused_parameters=True",
    "args parameter",
    "dataloader is not resumable",
    "across ranks is zero",
    "available but not used",
    "Unable to serialize instance",
    "`configure_optimizers` returned `None`",
    r'add the following callbacks: \[("(LastCheckpoint|BestCheckpoint|EarlyStopping)[^"]*"|, )*\]',
    "Checkpoint directory .* is not empty",
    "SWA is currently only supported every epoch",
)


class Cli(LightningCLI):
    """Parses the settings and makes the objects, but runs nothing.

    Attributes:
        path: The saved folder or the checkpoint that `model` was restored from.
        folder: Where this run's files go. It is not made yet.
    """

    model: System
    datamodule: AspectDataModule

    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        _quiet_libraries()
        self.command = command
        early = argparse.ArgumentParser(f"aspectsum {command}", add_help=False, allow_abbrev=False)
        _add_model_options(early)
        early.set_defaults(**top_level(arguments, ["ckpt_path", "trust"]))
        self.model_options, rest = early.parse_known_args(arguments)
        name = self.model_options.ckpt_path
        self.path = locate(name) if name and name != "zero-shot" else None
        self.stored: dict[str, Any] | None = {"model": {"class_path": "aspectsum.ZeroShot"}} if name else None
        saved = SavedModel.read(self.path) if self.path else None
        skipped: dict[str, str] = {}
        if saved:
            with located(str(self.path)):
                self.stored = stored_settings(saved, self.model_options.trust, skipped)
        elif command != "fit" and not (name or any(re.match(r"-[ch]$|--(model|config|.*help)", w) for w in rest)):
            raise InputError(_NAME_THE_MODEL)
        super().__init__(
            System,
            AspectDataModule,
            subclass_mode_model=True,
            save_config_callback=_SaveConfig,
            trainer_defaults=_TRAINER_DEFAULTS,
            seed_everything_default=0,
            parser_class=_Parser,
            parser_kwargs={"prog": f"aspectsum {command}", "description": _PRECEDENCE},
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            args=rewrite(rest, self.stored),
            run=False,
        )
        if saved:
            with located(str(self.path)):
                self._report_skipped(skipped)
                saved.restore(self.model)
                self._require_unchanged(saved)
                self._require_own_key(saved)
                self._add_aspects()
        elif command == "fit" and self.config.add_aspects:
            raise InputError("--add_aspects is for a trained model. Name its folder with --ckpt_path.")
        elif command != "fit" and not self.model.is_prepared:
            raise InputError(_NAME_THE_MODEL)

    @property
    def resumes(self) -> bool:
        return self.command == "fit" and self.path is not None and self.path.is_file()

    def _add_aspects(self) -> None:
        """The config of a run that is resumed still names the aspects that its checkpoint has."""
        if self.command != "fit" or not (names := self.config.add_aspects):
            return
        if not self.resumes:
            self.model.add_aspects(names)
        elif not all(map(Aspects(self.model.aspects).known, [names] if isinstance(names, str) else names)):
            raise InputError("a run resumes with the aspects that it had. To add some, start from its saved model.")

    def _require_unchanged(self, saved: SavedModel) -> None:
        """Refuse a setting that could not take effect, since what it decides is restored."""
        stored, now = saved.model["init_args"], to_spec(self.model)["init_args"]
        resumed = [field.name for field in dataclasses.fields(Optimization)] if self.resumes else []
        for name in (*self.model.fixed_settings, *resumed):
            if name in stored and name in now and stored[name] != now[name]:
                way_out = "Train anew" if name in self.model.fixed_settings else "Start from the saved model's folder"
                raise InputError(f"it was trained with model.{name} {stored[name]!r}. {way_out} to change that.")

    def _require_own_key(self, saved: SavedModel) -> None:
        """A writer's settings are merged into the stored ones, so a new address would inherit the old one's key."""
        writers = saved.model["init_args"].get("writer"), to_spec(self.model.writer)
        before, now = (dict[str, Any](writer["init_args"] if writer else {}) for writer in writers)
        key = now.get("api_key_env")
        if key and key == before.get("api_key_env") and now.get("base_url") != before.get("base_url"):
            raise InputError(
                f"its key in {key} is for {before.get('base_url')}. With another address, set model.writer.api_key_env "
                "to null or to another variable."
            )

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
        parser.add_argument("--device", type=str | None, help="cpu, cuda, cuda:1 or mps; by default a GPU, if any")
        if self.command in ("test", "validate"):  # `rewrite` takes them, and this is for --help
            parser.add_argument("--references", choices=["best", "mean"], help="how ROUGE takes several references")
            parser.add_argument("--plan", choices=["both", "given", "own"], help="which plans to write and score")
        if self.command == "fit":
            parser.add_argument(
                "--add_aspects", type=list[str] | str | None, help="teach a saved model these too: NAME or '[A, B]'"
            )
            parser.add_argument("--monitor", default=LIKELIHOOD, help="the logged value that picks the best model")
            parser.add_argument("--mode", choices=["min", "max"], help="which way another --monitor is better")
            parser.add_argument(
                "--patience", type=int | None, default=PATIENCE, help="stop after this many validations without a gain"
            )
            parser.add_argument(
                "--checkpoint_steps", type=PositiveInt, default=1000, help="within an epoch, write last.ckpt this often"
            )

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        if self.path and self.stored:
            with located(str(self.path)):
                require_trusted(parser, self.stored, self.model_options.trust)
        super().parse_arguments(parser, args)
        self.config.ckpt_path, self.config.trust = self.model_options.ckpt_path, self.model_options.trust
        trainer = self.config.trainer
        if self.config.device not in (None, "auto"):
            device = usable_device(self.config.device)
            trainer.accelerator = device.type
            trainer.devices = [device.index] if device.type == "cuda" and device.index is not None else trainer.devices
        if self.command == "fit" and trainer.max_epochs is None:
            trainer.max_epochs = choose_epochs(trainer)

    def instantiate_classes(self) -> None:
        try:
            super().instantiate_classes()
        except (ValueError, ImportError, MisconfigurationException) as error:
            raise InputError(_condense(str(error))) from error

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        config, fit = self.config, None
        if self.command == "fit":
            has_validation = bool(self.datamodule.examples("val"))
            fit = FitOptions(config.monitor, config.mode, config.patience, config.checkpoint_steps, has_validation)
        self.defaults = TrainerDefaults(self.command, self.config_init.trainer, self.model, fit)
        self.folder = self.defaults.folder
        self.save_config_kwargs = {"folder": self.folder}
        return super().instantiate_trainer(**self.defaults.arguments | kwargs)


class _SaveConfig(SaveConfigCallback):
    """Writes config.yaml into the run's folder, whichever logger there is."""

    def __init__(self, parser: LightningArgumentParser, config: Any, folder: Path) -> None:
        super().__init__(parser, config, save_to_log_dir=False)
        self.path = folder / self.config_filename

    def save_config(self, *arguments: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(_NOT_WRITABLE.sub("", self.parser.dump(self.config, skip_none=False)), "utf-8")


class _Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        raise InputError(_condense(message))


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ckpt_path",
        help="a saved folder, a checkpoint, hf:OWNER/NAME or zero-shot. `fit` resumes only a checkpoint",
    )
    add_trust(parser)


def _condense(message: str) -> str:
    """jsonargparse writes lines about every type that it tried. Keep the place and the causes."""
    noise = r"Does not validate against|Subtypes:|Errors:|Given value|Expected a <class 'NoneType'>|Problem with"
    lines = dict.fromkeys(line.strip(" -") for line in message.splitlines())
    return " ".join(line for line in lines if line and not re.match(noise, line))[:600]


def _quiet_libraries() -> None:
    """Keep their real warnings, and the reports that a user has asked for, such as a profiler's."""
    for message in _NOISE:
        warnings.filterwarnings("ignore", f"(?s).*{message}")
    for category in (DeprecationWarning, FutureWarning):
        warnings.filterwarnings("ignore", category=category)
    warnings.filterwarnings("ignore", "(?s).*(JsonargparseDeprecationWarning|deprecated in v4)")
    warnings.formatwarning = lambda message, *arguments, **keywords: f"Warning: {message}\n"
    if not sys.stderr.isatty():
        huggingface_hub.utils.disable_progress_bars()
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for name in ("callbacks", "profilers", "tuner"):
        logging.getLogger(f"pytorch_lightning.{name}").setLevel(logging.INFO)
