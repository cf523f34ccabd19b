"""Finding the paths of this machine in a saved model, and taking them out."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

_PATH_START = re.compile(r"([/\\]|~\w*[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\]|file:)[^\n]+")
# The settings that hold the user's words, whatever those look like.
_WORDS = ("aspects", "columns", "instruction")
# The fields in which transformers notes where it found a model's files.
_ORIGIN = re.compile(r"_?name_or_path|\w+_(file|dir|path)")


def _is_local_path(value: object) -> bool:
    """A relative path looks like a Hub id, so it counts only if it exists."""
    if not isinstance(value, str):
        return False
    return bool(_PATH_START.fullmatch(value) or (re.search(r"\w[/\\]", value) and os.path.exists(value)))  # noqa: PTH110


def local_paths(settings: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """Each path in stored settings, after its setting's name, such as `data.train`."""
    if isinstance(settings, dict | list):
        for key, value in settings.items() if isinstance(settings, dict) else enumerate(settings):
            if key not in _WORDS:
                yield from local_paths(value, place if key == "init_args" else f"{place}.{key}".lstrip("."))
    elif _is_local_path(settings):
        yield place, settings


def is_published(name: object) -> bool:
    """Whether a model's name may be a Hub id, and is neither a path nor a stand-in for one."""
    return isinstance(name, str) and not _is_local_path(name) and not name.startswith("<")


def stand_ins(settings: Any, known: Collection[str]) -> dict[str, str]:
    """A new name for each path, and for those in `known`. It is no Hub id, so nothing is downloaded in its place."""
    paths = dict.fromkeys([*(path for _, path in local_paths(settings)), *known])
    taken = max(map(int, re.findall(r"<local path (\d+)>", json.dumps(settings))), default=0)
    return {path: f"<local path {number}>" for number, path in enumerate(paths, start=taken + 1)}


def renamed(settings: Any, names: Mapping[str, str]) -> Any:
    if isinstance(settings, dict):
        return {key: value if key in _WORDS else renamed(value, names) for key, value in settings.items()}
    if isinstance(settings, list):
        return [renamed(value, names) for value in settings]
    return names.get(settings, settings)


def without_origins(document: str) -> str:
    """A JSON document of transformers' without the paths that it was read from. One that has none is not changed."""
    removed = []

    def clean(fields: dict[str, Any]) -> dict[str, Any]:
        paths = [key for key, value in fields.items() if _is_local_path(value) and _ORIGIN.fullmatch(key)]
        removed.extend(paths)
        return {key: value for key, value in fields.items() if key not in paths}

    try:
        cleaned = json.loads(document, object_hook=clean)
    except ValueError:  # a damaged helper must not cost the trained model
        return document
    return json.dumps(cleaned, indent=2) if removed else document
