"""Objects as `class_path` and `init_args`: how settings are stored without pickle."""

import difflib
import importlib
import inspect
import os
import shlex
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Self, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

import aspectsum.local_modules  # noqa: F401 (a worker process finds the user's classes through it)
from aspectsum.errors import InputError

T = TypeVar("T")


class UntrustedError(InputError):
    """A stored setting names a module, an address or a key that the caller has not allowed."""


class Record:
    """A dataclass that is stored as the mapping of its fields."""


class Configurable:
    """Remembers the arguments that it was made with, so that `to_spec` can store it."""

    init_args: dict[str, Any]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        signature = inspect.signature(cls.__init__)
        bound = signature.bind_partial(self, *args, **kwargs)
        bound.apply_defaults()  # so that a later change of a default does not change a stored model
        arguments: dict[str, Any] = {}
        for name, value in list(bound.arguments.items())[1:]:
            kind = signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_KEYWORD:
                arguments |= value
            elif kind is inspect.Parameter.VAR_POSITIONAL:
                arguments |= zip(_inherited_positionals(cls), value, strict=False)
            else:
                arguments[name] = value
        self.__dict__["init_args"] = arguments
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        """A copy gets `init_args` with the rest of its state. torchmetrics would pass `__new__` a name here."""
        return ()

    def needs_trust(self) -> list[str]:
        """What it would send data to or read a secret from. A file may name only those that are in `trust`."""
        return []


def to_spec(value: Any) -> Any:
    """`value` as plain JSON data. Paths become absolute, so that they name the same file from any folder."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Configurable):
        class_path = f"{type(value).__module__}.{type(value).__qualname__}"
        if class_path.startswith("aspectsum."):
            class_path = _public_path(type(value))
        return {"class_path": class_path, "init_args": to_spec(value.init_args)}
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if isinstance(value, Record):
        return to_spec(vars(value))
    if isinstance(value, Mapping):
        return {key: to_spec(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_spec(item) for item in value]
    raise InputError(
        f"A setting of type {type(value).__name__} cannot be stored with the model. "
        "Pass numbers, text, paths, lists or dicts, and make other objects inside the class."
    )


def from_spec(spec: Any, trust: Collection[str] = ()) -> Any:
    """The inverse of `to_spec`. Outside this package, it allows only the modules and addresses in `trust`."""
    if isinstance(spec, list):
        return [from_spec(item, trust) for item in spec]
    if not isinstance(spec, dict):
        return spec
    if "class_path" not in spec:
        return {key: from_spec(item, trust) for key, item in spec.items()}
    cls, arguments = find_class(spec["class_path"], trust), from_spec(spec.get("init_args", {}), trust)
    require_arguments(cls, arguments)
    made = cls(**arguments)
    needed = made.needs_trust()
    if not set(needed) <= {name.rstrip("/") for name in trust}:
        flags = shlex.join(word for name in needed for word in ("--trust", name))
        raise UntrustedError(
            f"its {cls.__name__} would send your text to an address that the file names. "
            f"To allow that, pass trust={needed!r} or {flags}."
        )
    return made


def require_arguments(cls: type, arguments: Mapping[str, Any]) -> None:
    """Refuse a stored argument of the wrong type. Only this package's own annotations are taken at their word."""
    checked: set[str] = set()
    for init in (vars(base)["__init__"] for base in cls.__mro__ if "__init__" in vars(base)):
        parameters = inspect.signature(init).parameters
        if getattr(init, "__module__", "").startswith("aspectsum."):
            for name in parameters.keys() & arguments.keys() - checked:
                try:
                    require_type(name, arguments[name], parameters[name].annotation)
                except TypeError as error:
                    raise InputError(f"the setting {error}.") from None
        checked |= parameters.keys()


def require_type(name: str, value: Any, expected: Any) -> None:
    """Raise a TypeError unless `value`, which was read from JSON, can stand for the type `expected`."""
    if not _fits(value, expected):
        raise TypeError(f"{name} cannot be {value!r:.80}")


def _fits(value: Any, expected: Any) -> bool:
    """As loosely as Python itself: any number stands for another, a list for any collection, and text for a path."""
    kind, inner = get_origin(expected) or expected, get_args(expected)
    if kind in (Union, UnionType):
        return any(_fits(value, option) for option in inner)
    if kind is Literal:
        return value in inner
    if kind is None:
        return value is None
    if kind in (Any, inspect.Parameter.empty) or not isinstance(kind, type):
        return True
    if is_typeddict(kind) or (issubclass(kind, Record) and isinstance(value, dict)):
        fields = get_type_hints(kind)
        complete = isinstance(value, dict) and getattr(kind, "__required_keys__", set()) <= value.keys()
        return complete and all(key in fields and _fits(item, fields[key]) for key, item in value.items())
    if kind in (bool, int, float):
        return isinstance(value, int | float)
    if isinstance(value, str):
        return kind in (str, object) or issubclass(kind, os.PathLike)
    if isinstance(value, dict):
        return issubclass(kind, Mapping) and all(_fits(item, inner[-1] if inner else Any) for item in value.values())
    if isinstance(value, list | tuple):
        item_type = inner[0] if len(inner) == 1 else Any
        is_collection = issubclass(kind, Iterable) and not issubclass(kind, str | Mapping | Configurable)
        return is_collection and all(_fits(item, item_type) for item in value)
    return kind in type(value).__mro__ or (inspect.isabstract(kind) and isinstance(value, kind))


def find_class(class_path: str, trust: Collection[str]) -> type:
    """The Configurable class that `class_path` names, if its module is ours or trusted."""
    module, _, name = class_path.rpartition(".")
    if not any(f"{module}.".startswith(f"{allowed}.") for allowed in ("aspectsum", *trust)):
        raise UntrustedError(
            f"{class_path} is not part of aspectsum, and importing it runs its code. "
            f"To allow that, pass trust=[{module!r}] or --trust {module}."
        )
    try:
        found = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"Cannot import {class_path}: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, Configurable)):
        raise InputError(f"{class_path} is not a model, loss, metric, corpus or other part of aspectsum.")
    return found


def _public_path(cls: type) -> str:
    """The shortest path of one of our classes. Unlike the name of its file, that does not change."""
    names = cls.__module__.split(".")
    public = [f"{names[0]}.{name}" for name in names if name in importlib.import_module(names[0]).__all__]
    modules = [names[0], *public, *(".".join(names[:depth]) for depth in range(2, len(names) + 1))]
    module = next(m for m in modules if getattr(importlib.import_module(m), cls.__name__, None) is cls)
    return f"{module}.{cls.__name__}"


def merge_by_name(key: str, defaults: Mapping[str, T], changes: Mapping[str, T | None]) -> dict[str, T]:
    """`defaults`, with each of `changes` added, replacing one or, if it is None, removing one.

    Removing what is not there is harmless, unless its name looks like a misspelled default of the setting `key`.
    """
    for name in (name for name, change in changes.items() if change is None and name not in defaults):
        if close := difflib.get_close_matches(name, defaults, n=1, cutoff=0.8):
            raise InputError(f"There is no {key}.{name} to remove. Did you mean {close[0]!r}?")
    return {name: value for name, value in {**defaults, **changes}.items() if value is not None}


def defaults_of(cls: type) -> dict[str, Any]:
    """The arguments of `cls` that have a default."""
    parameters = inspect.signature(cls.__init__).parameters.values()  # type: ignore[misc]
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def _inherited_positionals(cls: type) -> list[str]:
    """The names that a subclass's `*args` stand for: those of the nearest base that has none."""
    specs = (inspect.getfullargspec(base.__init__) for base in cls.__mro__)  # type: ignore[misc]
    return next((spec.args[1:] for spec in specs if not spec.varargs), [])
