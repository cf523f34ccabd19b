"""The config files and flags of one command, and what tells one run from another."""

import hashlib
import inspect
import json
import pydoc
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from aspectsum.configs import find_config, load_yaml, with_bases
from aspectsum.data.tables.sheets import split_sheet
from aspectsum.errors import InputError

# A saved model keeps `model` and `data`, but not these.
_MACHINE = re.compile(r"device|trainer\.(accelerator|devices|enable_progress_bar)")
_FOR_EVALUATION = re.compile(
    r"trust|device|references|plan|(data|model(\.init_args)?\.(decoding|metrics|scored_plans))(\..*)?"
)
_DECODING = re.compile(r"model(\.init_args)?\.decoding\b")
_MAY_BE_A_PATH = re.compile(r"data(\..*)?|model(\.backbone)?|ckpt_path")
_CLASS_PATH = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)\.\w+")


@dataclass(frozen=True)
class Settings:
    """Flags in order, each a name and its value as typed. A config file is the flag `config`."""

    flags: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        flags: list[tuple[str, str]] = []
        for name, value in values.items():
            if isinstance(value, dict) and name in ("model", "model.init_args", "data", "trainer"):
                inner = sorted(value, key=lambda key: key != "class_path")
                flags += cls.of({f"{name}.{key}".removesuffix(".class_path"): value[key] for key in inner}).flags
            else:
                flags.append((name, value if isinstance(value, str) else json.dumps(value, default=str)))
        return cls(tuple(flags))

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Self:
        flags, rest = [], iter(words)
        for word in rest:
            name, equals, attached = word.partition("=")
            if not name.startswith("--") or (value := attached if equals else next(rest, None)) is None:
                raise InputError(f"{word}: after the study's file come flags with values, as in --data.test_sample 9.")
            flags.append((name[2:], value))
        return cls(tuple(flags))

    def __add__(self, other: "Settings") -> "Settings":
        return Settings(self.flags + other.flags)

    def words(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self.flags]

    def values(self) -> dict[str, Any]:
        """The last value of each setting, by a dotted name without `init_args`."""
        return {name: value for layer in self._layers() for name, value in layer.items()}

    def number(self, name: str) -> float | None:
        """A setting's value, if it is given as a number."""
        value = self.values().get(_plain(name))
        return value if isinstance(value, int | float) else None

    def key(self) -> str:
        """It changes with any setting, but not with a file's name, comments or layout."""
        return hashlib.sha256(json.dumps(list(self._layers()), sort_keys=True, default=str).encode()).hexdigest()[:10]

    def machine(self) -> "Settings":
        return Settings.of({name: value for name, value in self.values().items() if _MACHINE.fullmatch(name)})

    def for_evaluation(self) -> "Settings":
        return Settings(tuple(flag for flag in self.flags if _FOR_EVALUATION.fullmatch(flag[0])))

    def usable_by(self, row: "Settings") -> "Settings":
        """Without the decoding flags, where the row's model does not decode."""
        decodes = row.takes("model.decoding")
        return Settings(tuple(flag for flag in self.flags if decodes or not _DECODING.match(flag[0])))

    def modules(self) -> list[str]:
        """Those of the user's own classes. Other dotted names come along, such as a file's, and do no harm."""
        found = (_CLASS_PATH.fullmatch(value) for value in self.values().values() if isinstance(value, str))
        return sorted({match[1] for match in found if match and match[1].partition(".")[0] != "aspectsum"})

    def trusted(self) -> list[str]:
        """What the study itself names, so that its saved models may use it: modules, and a writer's server and key."""
        prefixes = {"base_url": "", "api_key_env": "env:"}
        given = ((name.rpartition(".")[2], value) for name, value in self.values().items() if value)
        return [*self.modules(), *(f"{prefixes[name]}{value}" for name, value in given if name in prefixes)]

    def inputs(self, without: tuple[str, ...] = ()) -> list[Path]:
        """The data, the backbone and the user's code, where they are files or folders here."""
        names = [
            value
            for name, value in self.values().items()
            if _MAY_BE_A_PATH.fullmatch(name) and not name.startswith(without) and isinstance(value, str) and value
        ]
        names += [f"{module.replace('.', '/')}.py" for module in self.modules()]
        return list(filter(Path.exists, dict.fromkeys(split_sheet(Path(name))[0] for name in names)))

    def takes(self, flag: str) -> bool:
        """False if `flag` is a model's setting, and these settings' model is known to have no such thing."""
        section, _, setting = _plain(flag).partition(".")
        model = pydoc.locate(str(self.values().get("model"))) if section == "model" and setting else None
        for base in model.__mro__ if isinstance(model, type) else ():
            signature = inspect.getfullargspec(base.__init__)  # type: ignore[misc]
            if setting.partition(".")[0].rstrip("+") in (*signature.args, *signature.kwonlyargs):
                break
            if not signature.varkw:
                return False
        return True

    def _layers(self) -> Iterator[dict[str, Any]]:
        applied: set[Path] = set()
        for name, text in self.flags:
            if name != "config":
                yield dict(_flatten(name, load_yaml(text)))
                continue
            for path, config in with_bases(find_config(text), applied):
                if not isinstance(config, dict):
                    raise InputError(f"{path} is missing, or is not a YAML file of settings.")
                yield {key: value for key, value in _flatten("", config) if key.partition(".")[0] != "base"}


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if value and isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(f"{name}.{key}", inner)
    else:
        yield _plain(name), value


def _plain(name: str) -> str:
    return ".".join(key for key in name.split(".") if key not in ("", "init_args", "class_path"))
