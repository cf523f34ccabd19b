"""The saved form of a model: JSON and tensors, in a folder or inside a Lightning checkpoint."""

import errno
import json
import logging
import re
import shutil
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NotRequired, Self, TypedDict

import safetensors.torch
import torch
from torch import Tensor

from aspectsum import hub
from aspectsum.data.tables.files import PathLike
from aspectsum.data.tables.writing import free_name, is_empty_folder, staged
from aspectsum.errors import InputError, first_line, located
from aspectsum.helpers import HelperModel, helpers_of
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.specs import Record, require_type
from aspectsum.storage.card import model_card
from aspectsum.storage.formats import FORMAT, migrate, require_known
from aspectsum.storage.local_paths import local_paths, renamed, stand_ins, without_origins
from aspectsum.storage.weights import WeightsError, tied_names

log = logging.getLogger(__name__)

CHECKPOINT_KEY = "aspectsum"
HEADER = "aspectsum.json"
_WEIGHTS = "weights.safetensors"
_HELPERS = "helpers"
_CARD = "README.md"
# transformers' configuration has fields that people change by hand. Any other asset belongs with the weights.
_EDITABLE = {"backbone"}
# Why a folder that is a mounted volume, or the working directory on Windows, cannot be renamed.
_IMMOVABLE = {errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EROFS}
# It stands for a ZeroShot with the default settings, unless a model was saved under that name.
_ZERO_SHOT = Path("zero-shot")
# What a header may call a file or a folder. It has no separator, drive or leading dot, so it stays inside.
_PLAIN_NAME = re.compile(r"\w[\w.-]*")


class _Spec(TypedDict):
    class_path: str
    init_args: dict[str, Any]


class _Helper(TypedDict):
    revision: str | None
    folder: NotRequired[str]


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
        helpers: For the name of each helper model, its `revision` and, in a saved folder, its `folder`.
        path: The folder that it was read from.
        verified: The assets that are known to be as they were written.
        needs_trust: The addresses and variables that its settings name, for the model card.
        stand_ins: What each of its local paths is called, if it is to be written without them.
    """

    model: dict[str, Any]
    data: dict[str, Any]
    statistics: dict[str, Any]
    calibration: dict[str, Any]
    assets: dict[str, str]
    weights: dict[str, Tensor]
    helpers: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None
    verified: Collection[str] = ()
    needs_trust: Sequence[str] = ()
    stand_ins: Mapping[str, str] | None = None

    # Reading

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Open a folder or a checkpoint. No code that it names is run, and no file stays open or mapped."""
        path = locate(path)
        if path == _ZERO_SHOT and not (path / HEADER).exists():
            return cls({"class_path": "aspectsum.ZeroShot", "init_args": {}}, {}, {"aspects": []}, {}, {}, {})
        with located(str(path)):
            if not path.exists():
                raise InputError("no such file or folder.")
            if path.is_dir():
                return cls._read_folder(path)
            try:
                checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            except Exception as error:  # a damaged pickle can raise any error. Its text would advise unsafe loading
                cause = error.strerror if isinstance(error, PermissionError) else type(error).__name__
                raise InputError(f"this is damaged, or is not a model saved by aspectsum ({cause}).") from error
            return cls.from_checkpoint(checkpoint)

    @classmethod
    def from_checkpoint(cls, checkpoint: Mapping[str, Any]) -> Self:
        if not isinstance(checkpoint, Mapping) or CHECKPOINT_KEY not in checkpoint:
            raise InputError("this checkpoint was not saved by aspectsum.")
        with blaming("this checkpoint"):
            return cls._migrated(checkpoint[CHECKPOINT_KEY], checkpoint["state_dict"])

    @classmethod
    def _read_folder(cls, folder: Path) -> Self:
        if not (folder / HEADER).exists():
            hint = f" Did you mean {folder / 'model'}?" if (folder / "model" / HEADER).exists() else ""
            raise InputError(f"this folder has no {HEADER}, so it is not a saved model.{hint}")
        with blaming(HEADER):
            header = json.loads((folder / HEADER).read_bytes())
            require_known(header)
            require_type("assets", header["assets"], list[str])
            require_type("checksums", checksums := header.get("checksums", {}), dict[str, int])
            files = {name: folder / f"{_plain(name)}.json" for name in header["assets"]}
        assets, verified = {}, set()
        for name, file in files.items():
            with blaming(file.name):
                json.loads(text := file.read_text("utf-8-sig"))
                assets[name] = text
                if checksums.get(name) == _checksum(text):
                    verified.add(name)
                elif name in checksums and name not in _EDITABLE:
                    raise ValueError("it has changed since the model was saved")
        with blaming(_WEIGHTS):
            weights = safetensors.torch.load_file(folder / _WEIGHTS, backend="pread")
        with blaming(HEADER):
            weights |= {name: weights[original] for name, original in header["tied"].items()}
            saved = cls._migrated(header | {"assets": assets}, weights)
        return replace(saved, path=folder.absolute(), verified=verified)

    @classmethod
    def _migrated(cls, header: dict[str, Any], weights: Mapping[str, Tensor]) -> Self:
        header, weights = migrate(header, weights)
        types = {"model": _Spec, "data": dict, "statistics": TrainingStatistics, "calibration": dict}
        types |= {"assets": dict[str, str], "helpers": dict[str, _Helper]}
        header = {"helpers": {}} | header
        for key, expected in types.items():
            require_type(key, header[key], expected)
        for helper in header["helpers"].values():
            for name in filter(None, helper.values()):
                _plain(name)
        return cls(**{key: header[key] for key in types}, weights=weights)

    # Restoring

    def restore(self, model: Any) -> Any:
        """Give `model` what this one has learned, and its helpers. An error names the file that is at fault."""
        unverified = [f"{name}.json" for name in self.assets if name not in self.verified]
        suspects = " or ".join([*unverified, HEADER]) if self.path else "this checkpoint"
        try:
            with blaming(suspects):
                model.restore(self)
                if isinstance(calibration := getattr(model, "calibration", None), Record):
                    require_type("calibration", self.calibration, type(calibration))
        except WeightsError as error:
            raise InputError(f"{error} Check {_WEIGHTS} and {suspects}." if self.path else str(error)) from error
        for helper in helpers_of(model):
            if stored := self.helpers.get(helper.name):
                helper.pin(stored["revision"], self.helper_folder(helper))
        return model

    def helper_folder(self, helper: HelperModel) -> Path | None:
        """Where the saved folder holds a copy of `helper`."""
        name = self.helpers.get(helper.name, {}).get("folder")
        return folder if name and self.path and (folder := self.path / _HELPERS / name).is_dir() else None

    # Writing

    def header(self, helpers: Sequence[HelperModel] = ()) -> dict[str, Any]:
        """All but the weights."""
        return {
            "format": FORMAT,
            "model": self.model,
            "data": self.data,
            "statistics": self.statistics,
            "calibration": self.calibration,
            "assets": self.assets,
            "helpers": {helper.name: {"revision": helper.revision} for helper in helpers},
        }

    def without_local_paths(self, helpers: Sequence[HelperModel]) -> Self:
        """Without the data that lies on this machine, and with a stand-in for every other path."""
        names = stand_ins(self.model, [helper.name for helper in helpers if helper.is_local])
        data = {key: value for key, value in self.data.items() if not any(local_paths({key: value}))}
        assets = {name: without_origins(text) for name, text in self.assets.items()}
        return replace(self, model=renamed(self.model, names), data=data, assets=assets, stand_ins=names)

    def write(self, folder: PathLike, helpers: Sequence[HelperModel] = ()) -> None:
        """Make `folder` appear whole. A model that is already there moves to `folder.1`, `folder.2`, and so on."""
        if str(folder).startswith("hf:"):
            raise InputError(
                f"Nothing is uploaded from here. Save to a folder, and run `hf upload` on it, not {folder}."
            )
        folder = Path(folder).resolve()
        require_model_folder(folder)
        try:
            with staged(folder) as draft:
                self._fill(draft, helpers)
                if (folder / HEADER).exists():
                    log.info(f"The earlier model is now {folder.rename(free_name(folder))}.")
        except InputError as error:
            if getattr(error.__cause__, "errno", None) not in _IMMOVABLE or not (folder / HEADER).exists():
                raise
            self._replace_contents(folder, helpers)

    def _replace_contents(self, folder: Path, helpers: Sequence[HelperModel]) -> None:
        """The earlier model stays inside the volume, as `earlier.1`, since anything beside a volume may be lost."""
        kept = re.compile(r"lost\+found|earlier\.\d+")
        entries = [entry for entry in folder.iterdir() if not kept.fullmatch(entry.name)]
        new, earlier = free_name(folder / "new"), free_name(folder / "earlier")
        with staged(new) as draft:
            self._fill(draft, helpers)
        earlier.mkdir()
        # The header leaves first and arrives last, so the folder never passes for a mixture of the two.
        for entry in sorted(entries, key=lambda entry: entry.name != HEADER):
            entry.rename(earlier / entry.name)
        for entry in sorted(new.iterdir(), key=lambda entry: entry.name == HEADER):
            entry.rename(folder / entry.name)
        new.rmdir()
        log.info(f"The earlier model is now {earlier}.")

    def _fill(self, folder: Path, helpers: Sequence[HelperModel]) -> None:
        folder.mkdir()
        tied = tied_names(self.weights)
        distinct = {name: tensor.cpu().contiguous() for name, tensor in self.weights.items() if name not in tied}
        safetensors.torch.save_file(distinct, folder / _WEIGHTS)
        for name, text in self.assets.items():
            (folder / f"{_plain(name)}.json").write_bytes(text.encode())
        copies = _copy(helpers, folder, self.stand_ins or {})
        header = self.header() | {"assets": list(self.assets), "tied": tied, "helpers": copies}
        header["checksums"] = {name: _checksum(text) for name, text in self.assets.items()}
        with_paths = []
        for file in sorted(folder.rglob("*.json")):
            # transformers notes in these where it found a model.
            if file.stem == "backbone" or "config" in file.stem:
                cleaned = without_origins(text := file.read_text("utf-8-sig", "replace"))
                if cleaned != text and self.stand_ins is None:
                    with_paths.append(file.relative_to(folder).as_posix())
                elif cleaned != text:
                    file.write_bytes(cleaned.encode())
        (folder / _CARD).write_bytes(model_card(header, self.needs_trust, bool(distinct), with_paths).encode())
        (folder / HEADER).write_bytes(json.dumps(header, indent=2, ensure_ascii=False).encode())
        shutil.copymode(folder / HEADER, folder / _WEIGHTS)  # safetensors makes it readable by its owner alone


def locate(path: PathLike) -> Path:
    """Where a model lies on this machine. One on the Hub is downloaded."""
    with located(str(path)):
        return hub.fetch_saved(str(path), HEADER) if str(path).startswith("hf:") else Path(path)


def require_model_folder(folder: Path) -> None:
    """Refuse a place to save to that holds anything but a model."""
    if folder.exists() and not (folder / HEADER).exists() and not is_empty_folder(folder):
        raise InputError(f"{folder} holds something other than a model. Save to a new or an empty folder.")


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Turn any error but an InputError into one that names `file`. Its readers raise errors of many classes."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror or first_line(error)}") from error
    except Exception as error:
        raise InputError(f"{file} is damaged ({first_line(error)}). Copy or save the model again.") from error


def _copy(helpers: Sequence[HelperModel], folder: Path, names: Mapping[str, str]) -> dict[str, _Helper]:
    """Copy each helper model into the saved `folder`. One that cannot be found does not cost the trained model."""
    stored: dict[str, _Helper] = {}
    for number, helper in enumerate({helper.name: helper for helper in helpers}.values(), start=1):
        key = names.get(helper.name, helper.name)
        name = f"{number}-{'-'.join(re.findall('[A-Za-z0-9]+', Path(key).name))}"
        try:
            helper.copy_to(folder / _HELPERS / name)
            stored[key] = {"revision": helper.revision, "folder": name}
        except InputError as error:
            log.warning(f"The saved model only names {helper.name!r}, and holds no copy of it. {error}")
            stored[key] = {"revision": helper.revision}
    return stored


def _plain(name: str) -> str:
    if not _PLAIN_NAME.fullmatch(name):
        raise ValueError(f"{name!r:.60} is not a plain name")
    return name


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
