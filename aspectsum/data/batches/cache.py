"""Corpora that are too large to hold in memory, in the memory-mapped cache of `datasets`.

There are two tables, each built once: the examples, keyed by the content of their files, and their encodings,
keyed also by the encoder. A table appears only when it is complete.
"""

import dataclasses
import functools
import hashlib
import importlib.metadata
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, overload

import numpy as np

from aspectsum.data.batches.batch import Encoded
from aspectsum.data.batches.targets import Encoder, Item, Lengths, Targets, measure
from aspectsum.data.example import Example
from aspectsum.data.splitting import ExampleMetadata, metadata_of
from aspectsum.data.tables.files import digest_of
from aspectsum.errors import InputError
from aspectsum.progress import progress

_FIELDS = [field.name for field in dataclasses.fields(Encoded) if field.name != "text"]


@dataclass
class StoredExamples(Sequence[Example]):
    """Some rows of a table of examples. Each is parsed when it is asked for."""

    table: Any
    key: str
    rows: Sequence[int]
    metadata: Sequence[ExampleMetadata]

    @classmethod
    def open(cls, files: Sequence[Path], settings: object, examples: Iterator[Example]) -> Self:
        """A table of `examples`, which are drawn only if the `files` or the `settings` are new."""
        key = _key(settings, *(digest_of(file).hex() for file in files))
        records = map(_store, progress(examples, "Reading"))
        table = _table(key, {"example": "large_binary", "size": "int64", "outline": "string"}, records)
        parsed = json.loads(f"[{','.join(table['outline'].to_pylist())}]")
        metadata = [
            ExampleMetadata(tuple(d), tuple(plan), tuple(absent), tuple(request), has)
            for d, plan, absent, request, has in parsed
        ]
        return cls(table, key, range(len(metadata)), metadata)

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> list[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | list[Example]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        packed, size = (self.table[name][self.rows[index]].as_py() for name in ("example", "size"))
        record, origin = json.loads(_compression().decompress(packed, size, asbytes=True))
        return Example(**record, origin=origin)

    def encoded(self, encoder: Encoder) -> Targets:
        key = _key(self.key, encoder.fingerprint, hashlib.sha256(np.array(self.rows).tobytes()).hexdigest())
        records = (_pack(encoder.items(example)) for example in progress(self, "Encoding"))
        table = _table(key, {"numbers": "large_binary", "layout": "string", "sizes": "binary"}, records)
        sizes = table["sizes"].to_pylist()
        counts = np.array(list(map(len, sizes))) // (4 * len(Lengths._fields))
        columns = np.frombuffer(b"".join(sizes), dtype=np.int32).reshape(counts.sum(), -1).T
        return Targets(_StoredItems(table, counts.cumsum(), self, encoder), Lengths(*columns))


def metadata(examples: Sequence[Example]) -> Sequence[ExampleMetadata]:
    return examples.metadata if isinstance(examples, StoredExamples) else list(map(metadata_of, examples))


def select(examples: Sequence[Example], indices: Sequence[int]) -> Sequence[Example]:
    """Those at `indices`. Stored ones stay on disk."""
    if not isinstance(examples, StoredExamples):
        return [examples[index] for index in indices]
    rows, kept = [examples.rows[index] for index in indices], [examples.metadata[index] for index in indices]
    return dataclasses.replace(examples, rows=rows, metadata=kept)


def with_summaries(examples: Sequence[Example]) -> Sequence[Example]:
    stored = isinstance(examples, StoredExamples)
    kept = (each.has_summary for each in metadata(examples)) if stored else (example.summary for example in examples)
    return select(examples, [index for index, keep in enumerate(kept) if keep])


@dataclass
class _StoredItems(Sequence[Item]):
    """A row of the table has all the items of one example. `ends` counts the items up to each."""

    table: Any
    ends: np.ndarray
    examples: Sequence[Example]
    encoder: Encoder

    def __len__(self) -> int:
        return int(self.ends[-1])

    def __getitem__(self, index: Any) -> Any:
        row = int(np.searchsorted(self.ends, index, side="right"))
        numbers = np.frombuffer(self.table["numbers"][row].as_py(), dtype=np.int32)
        from_last = int(index - self.ends[row])
        item = json.loads(self.table["layout"][row].as_py())[from_last]

        def fetch(place: Any) -> Any:
            return place if isinstance(place, int) else numbers[place[0] : place[1]].astype(place[2])

        def text(reference: int) -> Any:
            return _StoredText(lambda: self.encoder.items(self.examples[row])[from_last][reference].text)

        return [
            dataclasses.replace(Encoded(*map(fetch, places)), text=text(reference))
            for reference, places in enumerate(item)
        ]


class _StoredText:
    """Stands for a row's `RowText`. The table has only numbers, so the example is encoded again if a loss asks."""

    def __init__(self, find: Callable[[], Any]) -> None:
        self._find = functools.cache(find)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Lightning and `copy` look for such names on everything in a batch
            raise AttributeError(name)
        return getattr(self._find(), name)


def _store(example: Example) -> dict[str, Any]:
    """Compressed, since the pages that a pass over the table touches count as the process's memory."""
    text = json.dumps([example.to_json() | {"documents": example.given}, example.origin]).encode()
    packed = _compression().compress(text, asbytes=True)
    return {"example": packed, "size": len(text), "outline": json.dumps(metadata_of(example))}


@functools.cache
def _compression() -> Any:
    import pyarrow

    return pyarrow.Codec("zstd")


def _pack(items: Sequence[Item]) -> dict[str, Any]:
    """The arrays end to end, and where each lies. One that several items share, as the source is, is stored once."""
    arrays: list[np.ndarray] = []
    places: dict[int, tuple[int, int, str]] = {}

    def place(value: int | np.ndarray) -> int | tuple[int, int, str]:
        if not isinstance(value, np.ndarray):
            return value
        if id(value) not in places:
            start = places[id(arrays[-1])][1] if arrays else 0
            places[id(value)] = start, start + len(value), value.dtype.char
            arrays.append(value)
        return places[id(value)]

    layout = [[[place(getattr(row, name)) for name in _FIELDS] for row in item] for item in items]
    return {
        "numbers": np.concatenate(arrays, dtype=np.int32).tobytes(),
        "layout": json.dumps(layout),
        "sizes": np.array(list(map(measure, items)), dtype=np.int32).tobytes(),
    }


def _table(key: str, columns: dict[str, str], records: Iterator[dict[str, Any]]) -> Any:
    """The memory-mapped Arrow table of `records`, which are not drawn if it exists."""
    import datasets

    features = datasets.Features({name: datasets.Value(kind) for name, kind in columns.items()})
    try:
        return datasets.Dataset.from_generator(lambda: records, features, fingerprint=key).data.table
    except datasets.exceptions.DatasetGenerationError as error:
        if isinstance(error.__cause__, InputError | OSError):
            raise error.__cause__ from None
        raise


def _key(*parts: object) -> str:
    return hashlib.sha256(repr((importlib.metadata.version("aspectsum"), parts)).encode()).hexdigest()[:32]
