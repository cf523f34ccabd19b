"""A list that does not have to fit into memory."""

import itertools
import operator
import pickle
import sqlite3
import weakref
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from aspectsum.errors import InputError

T = TypeVar("T")

_GROUPED = """
    SELECT first, item
    FROM (SELECT rowid AS place, min(rowid) OVER (PARTITION BY key, repeat * ?) AS first FROM items) AS places
    JOIN items ON items.rowid = place ORDER BY first, place
"""


class Spool(Generic[T]):
    """Items in the order of their adding. Past a few megabytes they move to a file that ends with the process."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE items (key, repeat, item)")
        self._count = 0
        weakref.finalize(self, self._database.close)

    def add(self, item: T, key: bytes | None = None, repeat: int = 0) -> None:
        """Items with one `key` and `repeat` are a group. Without a key, the item is a group by itself."""
        self._count += 1
        self._execute("INSERT INTO items VALUES (?, ?, ?)", key or self._count, repeat, pickle.dumps(item))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        for (item,) in self._execute("SELECT item FROM items ORDER BY rowid"):
            yield pickle.loads(item)

    def groups(self, join_repeats: bool) -> Iterator[list[T]]:
        """In the order of their first items. With `join_repeats`, the key alone makes a group."""
        for _, members in itertools.groupby(self._execute(_GROUPED, not join_repeats), operator.itemgetter(0)):
            yield [pickle.loads(item) for _, item in members]

    def _execute(self, statement: str, *values: Any) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot write a temporary file: {error}. Set TMPDIR to a folder with room.") from None
