"""The saved form of a model: JSON and tensors, in a folder or inside a Lightning checkpoint."""

import json
import logging
import pickle
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import torch
from torch import Tensor, nn

from aspectsum.data.tables.files import PathLike
from aspectsum.data.tables.writing import free_name, staged
from aspectsum.errors import InputError, located
from aspectsum.storage.formats import FORMAT, migrate, require_known

log = logging.getLogger(__name__)

CHECKPOINT_KEY = "aspectsum"
_HEADER = "aspectsum.json"
_WEIGHTS = "weights.safetensors"


@dataclass
class SavedModel:
    """Everything that a model is made of.

    Attributes:
        model: Its `class_path` and `init_args`.
        data: The settings of the DataModule that it was trained with.
        statistics: What it took from the training data, beside its weights.
        calibration: What it took from the validation data.
        assets: The JSON documents that its family builds the codec and the network from.
        weights: Its state dict. Tied weights share their memory.
    """

    model: dict[str, Any]
    data: dict[str, Any]
    statistics: dict[str, Any]
    calibration: dict[str, Any]
    assets: dict[str, str]
    weights: dict[str, Tensor]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Open a folder or a checkpoint. No code that it names is run."""
        path = Path(path)
        with located(str(path)):
            if not path.exists():
                raise InputError("no such file or folder.")
            try:
                if path.is_dir():
                    return cls._read_folder(path)
                return cls.from_checkpoint(torch.load(path, map_location="cpu", weights_only=True))
            except InputError:
                raise
            except (
                *(pickle.UnpicklingError, safetensors.SafetensorError),
                *(EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError),
            ) as error:
                raise InputError(
                    f"this is damaged, or is not a model saved by aspectsum ({type(error).__name__})."
                ) from error

    @classmethod
    def from_checkpoint(cls, checkpoint: Mapping[str, Any]) -> Self:
        if CHECKPOINT_KEY not in checkpoint:
            raise InputError("this checkpoint was not saved by aspectsum.")
        return cls._migrated(checkpoint[CHECKPOINT_KEY], checkpoint["state_dict"])

    @classmethod
    def _migrated(cls, header: dict[str, Any], weights: Mapping[str, Tensor]) -> Self:
        header, weights = migrate(header, weights)
        return cls(
            header["model"], header["data"], header["statistics"], header["calibration"], header["assets"], weights
        )

    @classmethod
    def _read_folder(cls, folder: Path) -> Self:
        if not (folder / _HEADER).exists():
            hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / _HEADER).exists() else ""
            raise InputError(f"this folder has no {_HEADER}, so it is not a saved model.{hint}")
        header = json.loads((folder / _HEADER).read_bytes())
        require_known(header)
        assets = {name: (folder / f"{Path(name).name}.json").read_text("utf-8") for name in header["assets"]}
        weights = safetensors.torch.load_file(folder / _WEIGHTS)
        weights |= {name: weights[original] for name, original in header["tied"].items()}
        return cls._migrated(header | {"assets": assets}, weights)

    def header(self) -> dict[str, Any]:
        """All but the weights."""
        return {
            "format": FORMAT,
            "model": self.model,
            "data": self.data,
            "statistics": self.statistics,
            "calibration": self.calibration,
            "assets": self.assets,
        }

    def write(self, folder: PathLike) -> None:
        """Make `folder` appear whole. A model that is already there moves to `folder.1`, `folder.2`, and so on."""
        folder = Path(folder).resolve()
        require_model_folder(folder)
        with staged(folder) as draft:
            draft.mkdir()
            self._fill(draft)
            if (folder / _HEADER).exists():
                log.info(f"The earlier model is now {folder.rename(free_name(folder))}.")

    def _fill(self, folder: Path) -> None:
        tied = _tied(self.weights)
        distinct = {name: tensor.cpu().contiguous() for name, tensor in self.weights.items() if name not in tied}
        safetensors.torch.save_file(distinct, folder / _WEIGHTS)
        for name, text in self.assets.items():
            (folder / f"{name}.json").write_text(text, "utf-8")
        header = self.header() | {"assets": list(self.assets), "tied": tied}
        (folder / _HEADER).write_text(json.dumps(header, indent=2, ensure_ascii=False), "utf-8")
        shutil.copymode(folder / _HEADER, folder / _WEIGHTS)  # safetensors makes it readable by its owner alone


def require_model_folder(folder: Path) -> None:
    """Refuse a place to save to that holds anything but a model."""
    if folder.exists() and not (folder / _HEADER).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds something other than a model. Save to a new or an empty folder.")


def assign_weights(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Make `weights` the module's own, without a copy, and tied exactly as they were when saved."""
    parameters = dict(module.named_parameters(remove_duplicate=False))
    state = {name: nn.Parameter(tensor) if name in parameters else tensor for name, tensor in weights.items()}
    state |= {name: state[original] for name, original in _tied(weights).items()}
    try:
        module.load_state_dict(state, assign=True)
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()
        raise InputError(f"The saved weights do not fit the model's settings: {cause:.200}") from error


def _tied(weights: Mapping[str, Tensor]) -> dict[str, str]:
    """For each tensor that is another name for an earlier one, that one's name."""
    first: dict[tuple[int, torch.Size], str] = {}
    originals = {name: first.setdefault((t.data_ptr(), t.shape), name) for name, t in weights.items() if t.numel()}
    return {name: original for name, original in originals.items() if name != original}
