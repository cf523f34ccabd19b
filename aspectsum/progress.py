"""The progress bar of long work."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

T = TypeVar("T")


def progress(items: Iterable[T] | None, description: str, total: int | None = None) -> "tqdm[T]":
    """A bar on stderr that shows only once the work has taken a second, and is gone afterwards."""
    return tqdm(items, description, total, leave=False, delay=1, dynamic_ncols=True)  # type: ignore[arg-type]
