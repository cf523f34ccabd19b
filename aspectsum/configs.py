"""Finding and reading config files: packaged recipes, and the files that one names as its `base`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from aspectsum.errors import InputError

_RECIPES = {path.stem: str(path) for path in (Path(__file__).parent / "recipes").glob("*.yaml")}


class _Loader(yaml.SafeLoader):
    """Reads 1e-5 as a number, as jsonargparse does."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789")


def find_config(name: str, folder: Path = Path()) -> Path:
    """A packaged recipe, or else a file relative to `folder`."""
    return folder / _RECIPES.get(name, name)


def with_bases(path: Path, applied: set[Path], heirs: tuple[Path, ...] = ()) -> Iterator[tuple[Path, Any]]:
    """The files that `path` stands on, and then itself, each with its content.

    A base that is in `applied` is left out, since it would undo the files that have built on it.
    """
    config = load_yaml(path.read_bytes()) if os.path.isfile(path) else None  # noqa: PTH113 (inline YAML is too long)
    bases = config.get("base") if isinstance(config, dict) else None
    for name in bases if isinstance(bases, list) else [] if bases is None else [bases]:
        if not isinstance(name, str):
            raise InputError(f"{path}: base must be a file's name or a list of them, not {name!r:.60}.")
        base, chain = find_config(name, path.parent), (*heirs, path)
        if not base.is_file():
            raise InputError(f"{path}: its base {base} is not a file. A base is relative to the file that names it.")
        if any(map(base.samefile, chain)):
            raise InputError(f"These files are each other's base: {' -> '.join(map(str, (*chain, base)))}.")
        if base.resolve() not in applied:
            yield from with_bases(base, applied, chain)
    if config is not None:
        applied.add(path.resolve())
    yield path, config


def load_yaml(text: str | bytes, strict: bool = False) -> Any:
    """Unless `strict`, what is not YAML stays text, and jsonargparse names the mistake."""
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        if strict:
            raise InputError(f"not YAML: {' '.join(str(error).split())}") from None
        return str(text)
