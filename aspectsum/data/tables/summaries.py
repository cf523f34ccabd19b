"""The summaries of a file, without the need for documents, and which of two files' belong together."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from aspectsum.data.example import Example, Part, parse_parts
from aspectsum.data.tables.columns import Columns, Names, Roles
from aspectsum.data.tables.groups import read_groups
from aspectsum.data.tables.predictions import as_table, holds_predictions
from aspectsum.data.tables.readers import record_id
from aspectsum.data.tables.sheets import Rows
from aspectsum.data.tables.sources import open_rows
from aspectsum.errors import InputError, located


@dataclass
class Entry:
    """One summary of a file.

    Attributes:
        id: The one that the file gives it.
        default_id: That of an example without one. A prediction for it carries this.
    """

    place: str
    parts: list[Part]
    id: str | None = None
    default_id: str | None = None
    documents: tuple[str, ...] = ()

    def key(self, by_documents: bool) -> tuple[str, ...] | str:
        """What it is matched by. One system may have composed the accents, and another not."""
        if by_documents:
            return tuple(unicodedata.normalize("NFC", text) for text in self.documents)
        return unicodedata.normalize("NFC", self.id or self.default_id or "")


Pairs = list[tuple[Entry, Entry]]


def read_summaries(path: Path, columns: Columns | None = None, encoding: str | None = None) -> list[Entry]:
    """From plain text with one a line, from a table, from whole examples, or from predictions."""
    names = Names(columns)
    rows = open_rows(path, names.all, encoding, each_line=True)
    if rows.form == "lines":
        return [Entry(rows.place(number), _filled([Part(None, line["text"].strip())])) for number, line in rows.records]
    keys = rows.first().keys()
    predictions = rows.form != "cells" and keys & {"parts", "text"} and "summary" not in keys and not names.renamed
    if names.is_table(rows) and not predictions:
        return list(_of_table(as_table(rows) if holds_predictions(rows) else rows, names))
    if names.renamed:
        raise InputError(f"{path}: its records have 'documents', so they are whole examples and take no other names.")
    return list(_of_records(rows))


def pair_summaries(predictions: Path, written: list[Entry], references: Path, wanted: list[Entry]) -> Pairs:
    """By the files' own ids, or else by their documents, by the ids that examples get, or in order."""
    both = [*written, *wanted]
    by_documents = all(entry.documents for entry in both) and not all(entry.id for entry in both)
    keys = [[entry.key(by_documents) for entry in entries] for entries in (written, wanted)]
    if keys[0] != keys[1] and written and wanted and all(map(all, keys)):
        filled = [(key, entry) for key, entry in zip(keys[1], wanted, strict=True) if entry.parts]
        return _by_key(predictions, list(zip(keys[0], written, strict=True)), references, filled)
    # A blank line at the end is an empty prediction only if there is a reference for it.
    while wanted and not wanted[-1].parts:
        wanted.pop()
    while len(written) > len(wanted) and not written[-1].parts:
        written.pop()
    if len(written) != len(wanted) or not wanted:
        raise InputError(f"{predictions} has {len(written)} summaries, but {references} has {len(wanted)}.")
    return [(one, other) for one, other in zip(written, wanted, strict=True) if one.parts or other.parts]


_Keyed = Sequence[tuple[Hashable, Entry]]


def _by_key(predictions: Path, written: _Keyed, references: Path, wanted: _Keyed) -> Pairs:
    for entries, other_path, others in (written, references, wanted), (wanted, predictions, written):
        counts, known = Counter(key for key, _ in entries), dict(others)
        for key, entry in entries:
            name = "this document" if isinstance(key, tuple) else f"the id {key!r}"
            if counts[key] > 1:
                raise InputError(f"{entry.place}: {name} occurs more than once.")
            if key not in known:
                raise InputError(f"{entry.place}: {other_path} has no summary with {name}.")
    by_key = dict(wanted)
    return [(entry, by_key[key]) for key, entry in written]


def _of_table(rows: Rows, names: Names) -> Iterator[Entry]:
    roles = Roles.of(rows, names, needs=["summary"])
    names.require_in(roles)
    for group in read_groups(roles):
        default_id = str(group.number) if group.documents else None
        yield Entry(group.origin, _filled(group.parts), group.id or None, default_id, tuple(group.documents))


def _of_records(rows: Rows) -> Iterator[Entry]:
    for number, record in rows.records:
        with located(place := rows.place(number)):
            key = next((key for key in ("parts", "summary", "text") if key in record), None)
            if key is None and "documents" not in record:
                raise InputError(f"there is no 'summary' or 'text'. The keys are: {', '.join(record) or 'none'}.")
            parts = _filled(parse_parts(record.get(key or "summary"), key or "summary"))
            documents = Example(record["documents"]).documents if record.get("documents") and key != "parts" else ()
        yield Entry(place, parts, record_id(record), str(number) if "documents" in record else None, documents)


def _filled(parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if part.text]
