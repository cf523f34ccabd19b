"""Frozen pretrained models that a step uses, such as a sentence encoder or a sentiment classifier."""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Generic, TypeVar

import safetensors
from torch import nn

from aspectsum import hub
from aspectsum.errors import InputError, first_line
from aspectsum.specs import Configurable, to_spec

T = TypeVar("T")


class HelperModel(ABC, Generic[T]):
    """A pretrained model that is found and opened on first use. A subclass supplies `open`.

    Keep it in an attribute of a model or of a step. A saved folder then holds a copy of its files, and a
    checkpoint its name and revision. Its weights are no part of the state dict.

    Attributes:
        name: Its Hub id or its folder.
        revision: Its commit on the Hub, from its first use on. None for a folder.
        expected_files: See `expected` of `hub.fetch`.
    """

    expected_files: Collection[str] = ()

    def __init__(self, name: str | Path, revision: str | None = None) -> None:
        self.name: str = to_spec(name)
        self.revision = revision
        self._folder: Path | None = None
        self._model: T | None = None

    @abstractmethod
    def open(self, folder: Path) -> T:
        """Read the model from `folder`, onto the CPU, without running any code that its files name."""

    @property
    def is_local(self) -> bool:
        """Whether it is known to have come from a folder. Its name may be a relative path that no longer exists."""
        return self._folder is not None and self.revision is None

    def folder(self) -> Path:
        """Where its files are. They are downloaded if need be, and an InputError says what to fetch if that fails."""
        if self._folder is None or not self._folder.is_dir():
            found = hub.fetch(self.name, self.revision, self.expected_files)
            self._folder, self.revision = found.path.absolute(), found.revision
        return self._folder

    def model(self) -> T:
        """What `open` returned. It no longer depends on the files."""
        if self._model is None:
            folder = self.folder()
            try:
                _require_modules_inside(folder)
                with hub.no_weight_bars():
                    model = self.open(folder)
            except InputError:
                raise
            except Exception as error:  # tokenizers raises plain Exceptions
                place = next(_unreadable_files(folder), folder)
                raise InputError(f"Cannot open the model {self.name!r} from {place}: {first_line(error)}") from error
            _unmap_weights(model)
            self._model = model
        return self._model

    def close(self) -> None:
        """Free its weights. It is opened again when it is next used."""
        self._model = None

    def pin(self, revision: str | None, folder: Path | None = None) -> None:
        """Use the revision that a saved model names, and the copy in `folder` if it holds one."""
        if folder or revision not in (None, self.revision):
            self.revision, self._folder, self._model = revision, folder, None

    def copy_to(self, destination: Path) -> None:
        """Copy the settings, the vocabulary and one copy of the weights to a new folder."""
        folder = self.folder()
        destination.mkdir(parents=True)
        files = [path.relative_to(folder).as_posix() for path in (*folder.glob("*"), *folder.glob("*/*"))]
        small, weights = hub.needed_files(files)
        for file in small + weights:
            (destination / file).parent.mkdir(exist_ok=True)
            shutil.copyfile(folder / file, destination / file)


def helpers_of(model: Configurable) -> list[HelperModel]:
    """The helpers in the attributes of `model` and of its parts, also inside lists and dicts."""
    found: dict[int, Any] = {}
    waiting: list[Any] = [model]
    while waiting:
        value = waiting.pop()
        if isinstance(value, HelperModel | Configurable | dict | list | tuple) and id(value) not in found:
            found[id(value)] = value
            if not isinstance(value, HelperModel):
                inside = vars(value) if isinstance(value, Configurable) else value
                waiting += inside.values() if isinstance(inside, dict) else inside
    return [value for value in found.values() if isinstance(value, HelperModel)]


def _require_modules_inside(folder: Path) -> None:
    """sentence-transformers reads whichever folders its modules.json names."""
    if (file := folder / "modules.json").exists():
        for module in json.loads(file.read_bytes()):
            if not (folder / module["path"]).resolve().is_relative_to(folder.resolve()):
                raise InputError(f"{file} names {module['path']!r:.60}, which is outside its folder.")


def _unreadable_files(folder: Path) -> Iterator[Path]:
    """The libraries' errors seldom say which file is damaged."""
    for path in sorted(folder.rglob("*")):
        try:
            if path.suffix == ".json":
                json.loads(path.read_bytes())
            elif path.suffix == ".safetensors":
                with safetensors.safe_open(path, "pt"):
                    pass
        except (OSError, ValueError, safetensors.SafetensorError):
            yield path


def _unmap_weights(model: object) -> None:
    """transformers leaves weights mapped to their file, so a change to the file would change them."""
    parts = model if isinstance(model, tuple) else [model]
    for module in (part for part in parts if isinstance(part, nn.Module)):
        for tensor in (*module.parameters(), *module.buffers()):
            tensor.data = tensor.data.clone()
