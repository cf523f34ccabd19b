"""The settings of a saved model, made safe to hand to jsonargparse."""

import json
import sys
import traceback
from collections.abc import Collection
from typing import Any

from jsonargparse import ArgumentParser

from aspectsum.data.corpus import Table
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.errors import InputError
from aspectsum.specs import find_class, from_spec, require_arguments, to_spec
from aspectsum.storage.loading import allowed, unprepared
from aspectsum.storage.saved import HEADER, SavedModel, blaming

# Settings that are stored as plain mappings, to which jsonargparse adds their class.
_RECORDS = "aspectsum.Decoding", "aspectsum.Extraction"


def stored_settings(saved: SavedModel, trust: Collection[str], skipped: dict[str, str]) -> dict[str, Any]:
    """The sections `model` and `data`. What may not be imported is left out, and goes to `skipped`."""
    model = to_spec(unprepared(saved, trust, skipped))
    with blaming(HEADER if saved.path else "this checkpoint"):
        arguments = from_spec(allowed(saved.data, "data", trust, skipped), trust)
        require_arguments(AspectDataModule, arguments)
        # `columns` and `encoding` describe the files that were given with them, and no later one.
        reading = {"columns": arguments.pop("columns", None), "encoding": arguments.pop("encoding", "utf-8")}
        for split in ("train", "val", "test", "predict"):
            if isinstance(arguments.get(split), str) and reading != {"columns": None, "encoding": "utf-8"}:
                arguments[split] = Table(arguments[split], **reading)
        return {"model": model, "data": AspectDataModule(**arguments).spec()}


def require_trusted(parser: ArgumentParser, stored: dict[str, Any], trust: Collection[str]) -> None:
    """Parse the stored settings alone, with imports turned off, and refuse any class that they come to name.

    jsonargparse may take any text for a class's name, for YAML, or for a file of further settings. Each class that
    the model may use has been imported by now.
    """
    guard = _NoImports()
    sys.meta_path.insert(0, guard)
    try:
        parsed = parser.parse_args(["--config", json.dumps(stored)]).as_dict()
    finally:
        sys.meta_path.remove(guard)
        if guard.refused:
            raise InputError(f"a stored setting is a text that would import {guard.refused[0]!r}, so it is not used.")
    _require_classes([parsed["model"], parsed["data"]], trust)


def _require_classes(value: Any, trust: Collection[str]) -> None:
    if isinstance(value, dict) and value.get("class_path", _RECORDS[0]) not in _RECORDS:
        find_class(str(value["class_path"]), trust)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        _require_classes(inner, trust)


class _NoImports:
    """Stops jsonargparse from importing what a value names. Its own list of denied modules cannot be lifted again."""

    def __init__(self) -> None:
        self.refused: list[str] = []

    def find_spec(self, name: str, *arguments: Any) -> None:
        callers = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe(1)))
        if next(code for code in callers if not code.co_filename.startswith("<frozen")).co_name == "import_object":
            self.refused.append(name)
            raise ImportError(name)
