"""The checkpoints of a run."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint, ModelCheckpoint, Timer
from pytorch_lightning.plugins.io import TorchCheckpointIO

from aspectsum.data.datamodule import callbacks_of
from aspectsum.data.tables.writing import staged
from aspectsum.errors import InputError


class WholeCheckpointIO(TorchCheckpointIO):
    """Renames a finished file into place. Lightning's own copies it there when /tmp is on another disk."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
        if "://" in str(path):  # a bucket, or another file system of fsspec's
            super().save_checkpoint(checkpoint, path, storage_options)
            return
        with staged(path) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)


class RequireLogged(Callback):
    """Stops with the names to choose from if the monitored value does not exist."""

    def __init__(self, name: str) -> None:
        self.name = name

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer.sanity_checking and self.name not in trainer.callback_metrics:
            raise InputError(f"{self.name} is not logged. Monitor one of: {', '.join(trainer.callback_metrics)}.")


class ValidateLastStep(Callback):
    """Validates when a run ends between two validations, so that its last steps can become the best model."""

    def on_train_batch_end(self, trainer: Trainer, *arguments: Any) -> None:
        last_epoch = trainer.current_epoch + 1 == trainer.max_epochs
        if trainer.global_step == trainer.max_steps or (last_epoch and trainer.is_last_batch):
            trainer.should_stop = True  # Lightning validates before it obeys this
            trainer.check_val_every_n_epoch = 1


class LastCheckpoint(Checkpoint):
    """Writes `path` after each epoch and, within one, after every `steps` optimizer steps and before a stop.

    Attributes:
        saved_step: The step of the latest checkpoint, or 0.
    """

    def __init__(self, path: Path, steps: int) -> None:
        self.path, self.steps = path, steps
        self.saved_step = 0
        self._saved_after_batch = False

    def on_train_batch_end(self, trainer: Trainer, model: Any, outputs: Any, batch: Any, index: int) -> None:
        is_due = trainer.global_step % self.steps == 0 or trainer.should_stop
        self._saved_after_batch = is_due and between_steps(trainer, index)
        if self._saved_after_batch:
            self.save(trainer)
        elif not between_steps(trainer, index) and not trainer.is_last_batch and callbacks_of(trainer, Timer):
            trainer.should_stop = False  # the time limit asks again, once the step is whole

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._saved_after_batch:  # that checkpoint lacks what this validation has found
            self.save(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.saved_step != trainer.global_step:
            self.save(trainer)

    def save(self, trainer: Trainer) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)
        self.saved_step = trainer.global_step


def between_steps(trainer: Trainer, index: int) -> bool:
    """Whether the batch `index` completes an optimizer step, and is not the last of its epoch."""
    return (index + 1) % trainer.accumulate_grad_batches == 0 and not trainer.is_last_batch


class BestCheckpoint(ModelCheckpoint):
    """Keeps the best checkpoint. A resumed run has a new folder, and the earlier run's best still competes."""

    _earlier: tuple[str, torch.Tensor] | None = None

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        path, score = state_dict["best_model_path"], state_dict["best_model_score"]
        if score is not None and Path(path).is_file():
            self.best_model_path, self.best_model_score = path, score
            self._earlier = path, score

    def check_monitor_top_k(self, trainer: Trainer, current: torch.Tensor | None = None) -> bool:
        if self._earlier and current is not None:
            earlier = float(self._earlier[1])
            if not (current < earlier if self.mode == "min" else current > earlier):
                return False
        return super().check_monitor_top_k(trainer, current)
