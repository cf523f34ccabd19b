"""What a command line needs before jsonargparse reads it."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from aspectsum.errors import InputError

_RECIPES = {path.stem: str(path) for path in (Path(__file__).parent / "recipes").glob("*.yaml")}
_BY_NAME = re.compile(r"--model\.(?:init_args\.)?(losses|metrics)((?:\.[^.]+)*)")


class _Loader(yaml.SafeLoader):
    """Reads 1e-5 as a number, as jsonargparse does."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789")


def rewrite(arguments: Sequence[str], stored: dict[str, Any] | None) -> list[str]:
    """Put the stored settings first, find recipes and bases, and merge `losses` and `metrics` by name.

    jsonargparse would let each config replace those mappings whole, and takes no `null` for one of their entries.
    """
    rewritten = ["--config", json.dumps(stored)] if stored else []
    merged = _by_name(stored)
    applied: set[Path] = set()
    words = _split(arguments)
    for word in words:
        by_name = _BY_NAME.fullmatch(word)
        if not (by_name or word in ("-c", "--config")) or (value := next(words, None)) is None:
            rewritten.append(word)
        elif by_name:
            change = load_yaml(value)
            for key in reversed([by_name[1], *by_name[2].split(".")[1:]]):
                change = {key: change}
            merged = _merge(merged, change)
        else:
            for path, config in with_bases(find_config(value), applied):
                # jsonargparse knows no `base`. It reads any other file itself, and so names it in its messages.
                inline = isinstance(config, dict) and "base" in config
                if inline:
                    del config["base"]
                rewritten += [word, yaml.safe_dump(config, sort_keys=False) if inline else str(path)]
                merged = _merge(merged, _by_name(config))
    return rewritten + [f"--model.{key}={json.dumps(value)}" for key, value in merged.items()]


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


def _split(arguments: Sequence[str]) -> Iterator[str]:
    for word in arguments:
        flag, equals, value = word.partition("=")
        yield from (flag, value) if equals and (flag == "--config" or _BY_NAME.fullmatch(flag)) else (word,)


def _by_name(config: Any) -> dict[str, Any]:
    for key in ("model", "init_args"):
        config = config.get(key, config) if isinstance(config, dict) else None
    return {key: config[key] for key in ("losses", "metrics") if isinstance(config, dict) and config.get(key)}


def _merge(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and "class_path" in old:
        if isinstance(new, int | float):
            new = {"weight": new}
        if isinstance(new, dict) and not new.keys() & {"class_path", "init_args"}:
            new = {"init_args": new}
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    if new.get("class_path", old.get("class_path")) != old.get("class_path"):
        return new
    return old | {key: _merge(old.get(key), value) for key, value in new.items()}
