"""The progress bar of long work."""

from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")

_STYLE: dict[str, Any] = {"leave": False, "delay": 1, "dynamic_ncols": True}


def progress(items: Iterable[T], description: str) -> Iterable[T]:
    """`items`, with a bar on stderr that shows once the work has taken a second, and is gone afterwards."""
    return tqdm(items, description, **_STYLE)


def counter(description: str, total: int) -> "tqdm[Any]":
    """The same bar, to be advanced by its `update`."""
    return tqdm(desc=description, total=total, **_STYLE)
