"""The checkpoints of a run."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins.io import TorchCheckpointIO

from aspectsum.data.files import staged


class WholeCheckpointIO(TorchCheckpointIO):
    """Renames a finished file into place. Lightning's own copies it there when /tmp is on another disk."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None
    ) -> None:
        with staged(path) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)


class BestCheckpoint(ModelCheckpoint):
    """Keeps the best checkpoint. A resumed run has a new folder, and the earlier run's best still competes."""

    _earlier: tuple[str, torch.Tensor] | None = None

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        path, score = state_dict["best_model_path"], state_dict["best_model_score"]
        if score is not None and Path(path).is_file():
            self.best_model_path, self.best_model_score = path, score
            self._earlier = path, score

    def check_monitor_top_k(self, trainer: Any, current: torch.Tensor | None = None) -> bool:
        if self._earlier and current is not None:
            earlier = float(self._earlier[1])
            if not (current < earlier if self.mode == "min" else current > earlier):
                return False
        return super().check_monitor_top_k(trainer, current)
