"""The progress bar of long work."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")

_STYLE: dict[str, Any] = {"leave": False, "delay": 1, "dynamic_ncols": True}
_HIDDEN = ContextVar("hidden", default=False)


def progress(items: Iterable[T], description: str) -> Iterable[T]:
    """`items`, with a bar that shows once the work has taken a second, if stderr is a terminal."""
    return tqdm(items, description, disable=_HIDDEN.get() or None, **_STYLE)


def counter(description: str, total: int, initial: int = 0, shown: bool = True) -> "tqdm[Any]":
    """The same bar, to be advanced by its `update`."""
    return tqdm(desc=description, total=total, initial=initial, disable=_HIDDEN.get() or not shown or None, **_STYLE)


def print_above_bars(lines: Iterable[str]) -> None:
    """On a terminal, a line that is printed while a bar shows would be joined to it."""
    with tqdm.external_write_mode() if sys.stdout.isatty() else nullcontext():
        for line in lines:
            print(line)
        sys.stdout.flush()


@contextmanager
def no_bars() -> Iterator[None]:
    """For the steps of work that has a bar of its own."""
    token = _HIDDEN.set(True)
    try:
        yield
    finally:
        _HIDDEN.reset(token)
