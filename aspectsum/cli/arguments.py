"""What a command line needs before jsonargparse reads it."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from aspectsum.configs import find_config, load_yaml, with_bases
from aspectsum.models.evaluation import merge_metrics
from aspectsum.specs import to_spec
from aspectsum.storage.formats import with_current_class_paths

_BY_NAME = re.compile(r"--model\.(?:init_args\.)?(losses|metrics)((?:\.[^.]+)*)")
_SHORT_FORMS = {"--references": "--model.metrics.rouge.references", "--plan": "--model.scored_plans"}


def rewrite(arguments: Sequence[str], stored: dict[str, Any] | None) -> list[str]:
    """Put the stored settings first, find recipes and bases, and merge `losses` and `metrics` by name.

    jsonargparse would let each config replace those mappings whole, and takes no `null` for one of their entries.
    """
    rewritten = ["--config", json.dumps(stored)] if stored else []
    merged = _by_name(stored)
    applied: set[Path] = set()
    words = _split(arguments)
    for word in words:
        word = _SHORT_FORMS.get(word, word)
        by_name = _BY_NAME.fullmatch(word)
        if not (by_name or word in ("-c", "--config")) or (value := next(words, None)) is None:
            rewritten.append(word)
        elif by_name:
            change = load_yaml(value)
            for key in reversed([by_name[1], *by_name[2].split(".")[1:]]):
                change = {key: change}
            merged = _merge(merged, change)
        else:
            for path, given in with_bases(find_config(value), applied):
                # jsonargparse knows no `base`. It reads any other file itself, and so names it in its messages.
                config = with_current_class_paths(given)
                if isinstance(config, dict):
                    config.pop("base", None)
                inline = config != given
                rewritten += [word, yaml.safe_dump(config, sort_keys=False) if inline else str(path)]
                merged = _merge(merged, _by_name(config))
    for name, default in merge_metrics({}).items():  # a default metric's settings need no class_path
        if isinstance(metrics := merged.get("metrics"), dict) and isinstance(metrics.get(name), dict):
            metrics[name] = _merge({"class_path": to_spec(default)["class_path"]}, metrics[name])
    return rewritten + [f"--model.{key}={json.dumps(value)}" for key, value in merged.items()]


def top_level(arguments: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """What the config files say of the settings that are needed before jsonargparse runs."""
    found: dict[str, Any] = {}
    for flag, value in itertools.pairwise(_split(arguments)):
        for _, config in with_bases(find_config(value), set()) if flag in ("-c", "--config") else ():
            found |= {name: config[name] for name in names if isinstance(config, dict) and config.get(name)}
    return found


def _split(arguments: Sequence[str]) -> Iterator[str]:
    for word in arguments:
        flag, equals, value = word.partition("=")
        yield from (
            (flag, value) if equals and (flag in ("--config", *_SHORT_FORMS) or _BY_NAME.fullmatch(flag)) else (word,)
        )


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
