"""The checkpoints of a run."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint, Timer
from pytorch_lightning.plugins.io import TorchCheckpointIO

from aspectsum.data.tables.writing import staged
from aspectsum.errors import InputError


class WholeCheckpointIO(TorchCheckpointIO):
    """Renames a finished file into place. Lightning's own copies it there when /tmp is on another disk."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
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


class LastCheckpoint(ModelCheckpoint):
    """Writes last.ckpt after each epoch and, within one, after every `steps` optimizer steps and before a stop."""

    def __init__(self, steps: int) -> None:
        super().__init__(filename="last", enable_version_counter=False, save_on_train_epoch_end=True)
        self.steps = steps

    def on_train_batch_end(self, trainer: Trainer, *arguments: Any, **keywords: Any) -> None:
        if trainer.fit_loop._should_accumulate() and any(isinstance(each, Timer) for each in trainer.callbacks):  # type: ignore[attr-defined]
            trainer.should_stop = False  # the time limit asks again, once the step is whole
        elif (trainer.global_step % self.steps == 0 or trainer.should_stop) and between_steps(trainer):
            self.save(trainer)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """A checkpoint of this very step lacks what the validation has found."""
        if self._last_global_step_saved == trainer.global_step > 0 and between_steps(trainer):
            self._last_global_step_saved = -1
            self.save(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.save(trainer)

    def save(self, trainer: Trainer) -> None:
        if not self._should_skip_saving_checkpoint(trainer):
            self._save_topk_checkpoint(trainer, self._monitor_candidates(trainer))


def between_steps(trainer: Trainer) -> bool:
    """Whether the batch that has just ended completes an optimizer step, and is not the last of its epoch."""
    return not trainer.fit_loop._should_accumulate() and not trainer.is_last_batch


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
