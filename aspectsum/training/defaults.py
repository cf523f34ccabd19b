"""The Trainer of the command line: what it adds to the settings that a user gives. Theirs always rule."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from pytorch_lightning import Callback
from pytorch_lightning.callbacks import (
    EarlyStopping,
    ModelCheckpoint,
    ProgressBar,
    StochasticWeightAveraging,
    TQDMProgressBar,
    WeightAveraging,
)
from pytorch_lightning.loggers import CSVLogger, Logger, TensorBoardLogger
from pytorch_lightning.plugins import CheckpointIO, Precision

from aspectsum.errors import InputError
from aspectsum.training.checkpoints import (
    BestCheckpoint,
    LastCheckpoint,
    RequireLogged,
    ValidateLastStep,
    WholeCheckpointIO,
)
from aspectsum.training.interrupt import StopOnSignal
from aspectsum.training.samples import ProgressLines

T = TypeVar("T")

LIKELIHOOD = "val/nll"
PATIENCE = 3
_EPOCHS = 10


def choose_precision(accelerator: Any, model: Any = None) -> str:
    """bf16-mixed on a GPU that has it, 16-mixed on an older one if the network bears that, and otherwise fp32."""
    if accelerator not in ("auto", "gpu", "cuda") or not torch.cuda.is_available():
        return "32-true"
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return "bf16-mixed"
    return "32-true" if hasattr(model, "overflows_in_fp16") and model.overflows_in_fp16() else "16-mixed"


def choose_epochs(settings: Any) -> int:
    """`max_epochs`, where it is not given. It must not cut short what the other limits ask for."""
    if settings.max_steps != -1:
        return -1
    if settings.min_steps:
        raise InputError("trainer.min_steps needs an end to the run. Give trainer.max_steps or trainer.max_epochs too.")
    return max(_EPOCHS, settings.min_epochs or 0)


@dataclass
class FitOptions:
    """The flags of `fit`, and whether there is data to validate on."""

    monitor: str
    mode: str | None
    patience: int | None
    checkpoint_steps: int
    has_validation: bool


class TrainerDefaults:
    """Completes `settings`, which are the Trainer's arguments.

    Attributes:
        arguments: Those to change.
        folder: This run's own folder.
        best: The callback whose best checkpoint becomes the saved model. Without one, the final weights do.
    """

    def __init__(self, command: str, settings: Any, model: Any, fit: FitOptions | None) -> None:
        if settings.model_registry:
            raise InputError("trainer.model_registry is not supported. Give litmodels' callback in trainer.callbacks.")
        self.settings = settings
        self.callbacks: list[Callback] = _as_list(settings.callbacks)
        self.best: ModelCheckpoint | None = None
        self.last: LastCheckpoint | None = None
        self.arguments: dict[str, Any] = {"callbacks": self.callbacks, "plugins": _as_list(settings.plugins)}
        self._choose_folder(command)
        if not any(isinstance(plugin, CheckpointIO) for plugin in self.arguments["plugins"]):
            self.arguments["plugins"].append(WholeCheckpointIO())
        if settings.precision is None and not _among(self.arguments["plugins"], Precision):
            self.arguments["precision"] = choose_precision(settings.accelerator, model)
        if settings.barebones:
            return
        if fit:
            self._add_fit_callbacks(fit)
        self.callbacks.append(StopOnSignal(self.last))
        if settings.enable_progress_bar is not False and not _among(self.callbacks, ProgressBar):
            self.arguments["enable_progress_bar"] = bool(settings.enable_progress_bar or sys.stdout.isatty())
            if self.arguments["enable_progress_bar"]:
                self.callbacks.append(TQDMProgressBar())
            elif fit:
                self.callbacks.append(ProgressLines(fit.monitor))

    def _choose_folder(self, command: str) -> None:
        """The next ROOT/COMMAND/version_N, unless the user's logger has made a new folder for the run."""
        logger = CSVLogger(self.settings.default_root_dir or ".", name=command)
        self.folder = Path(logger.log_dir)
        given: list[Logger] = _as_list(self.settings.logger)
        if self.settings.logger in (None, True) and not self.settings.barebones:
            self.arguments["logger"] = logger
        elif given and isinstance(first := given[0], CSVLogger | TensorBoardLogger):
            is_new = "://" not in first.log_dir and not Path(first.log_dir, "config.yaml").exists()
            self.folder = Path(first.log_dir) if is_new else self.folder
        elif not given:
            for callback in _among(self.callbacks, ModelCheckpoint):
                callback.dirpath = callback.dirpath or self.folder / "checkpoints"

    def _add_fit_callbacks(self, fit: FitOptions) -> None:
        if fit.monitor != LIKELIHOOD and fit.mode is None:
            raise InputError(f"Say which way {fit.monitor} is better, with --mode min or --mode max.")
        watched: dict[str, Any] = {"monitor": fit.monitor, "mode": fit.mode or "min"}
        validates = fit.has_validation and self.settings.limit_val_batches != 0
        # An average is what the user wants saved, and it is complete only when the run ends.
        averages = bool(_among(self.callbacks, WeightAveraging, StochasticWeightAveraging))
        self.best = next((each for each in _among(self.callbacks, ModelCheckpoint) if each.monitor), None)
        if validates:
            self.callbacks += [RequireLogged(fit.monitor), ValidateLastStep()]
            ends_itself = _among(self.callbacks, EarlyStopping) or (averages and fit.patience == PATIENCE)
            if fit.patience is not None and not ends_itself:
                self.callbacks.append(EarlyStopping(patience=fit.patience, check_on_train_epoch_end=False, **watched))
        if self.settings.enable_checkpointing is False or self.settings.fast_dev_run:
            return
        folder = self.folder / "checkpoints"
        if validates and not (self.best or averages):
            self.best = BestCheckpoint(folder, "best", enable_version_counter=False, **watched)
            self.callbacks.insert(0, self.best)  # from spawned processes, Lightning brings back the first one's path
        self.last = LastCheckpoint(folder / "last.ckpt", fit.checkpoint_steps)
        self.callbacks.append(self.last)
        if _among(self.callbacks, StochasticWeightAveraging):  # no checkpoint's weights are its average
            self.best = None


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value] if value else []


def _among(items: list[Any], *kinds: type[T]) -> list[T]:
    return [item for item in items if isinstance(item, kinds)]
