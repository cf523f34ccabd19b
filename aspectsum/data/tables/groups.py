"""Which rows of a table form one example."""

import hashlib
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from aspectsum.data.example import Part, parse_parts
from aspectsum.data.limits import listing
from aspectsum.data.tables.columns import Roles, cell_text, cell_texts
from aspectsum.data.tables.spool import Spool
from aspectsum.errors import InputError
from aspectsum.text.strings import name_key

log = logging.getLogger(__name__)

# What a spreadsheet shows for a formula that failed, and saves in a CSV file too.
_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)")
# What people type, and programs write, for "there is no summary".
_PLACEHOLDER = re.compile(
    r"[-\u2010-\u2015\u2212_.…?/*]+|<NA>|\\N|\((blank|empty)\)"
    r"|[(\[<]?(#?n\s?[/.]\s?a|nan|null|tb[ad]|todo|no summary|not (applicable|available|mentioned|discussed))\W?"
    f"|{_ERROR.pattern}",
    re.IGNORECASE,
)
# These may be meant, so they stay.
_DOUBTFUL = re.compile(r"\W?(na|none|nil|x|0)\W?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


class _Row(NamedTuple):
    """`number` is the row's in its file, and `position` counts from 1 at the first row under the header."""

    place: str
    number: int
    position: int
    id: str
    documents: list[str]
    aspect: str
    parts: list[Part]
    extra: dict[str, Any]

    @property
    def has_summary(self) -> bool:
        return any(part.text for part in self.parts)


@dataclass
class Group:
    """What the rows of one example hold.

    Attributes:
        id: The one in the table, if any.
        number: What it goes by without an id.
        rows: For each document, its row in the file.
        extra: For each of the table's other columns, and then for `aspect` too, its cells in these rows.
    """

    origin: str
    id: str
    number: int
    documents: list[str]
    rows: list[int]
    parts: list[Part]
    request: list[str]
    extra: dict[str, list[Any]]


def read_groups(table: Roles, summaries: Roles | None = None, *, one_input: bool = False) -> Iterator[Group]:
    """The examples in the order of their first rows. Only one is in memory at a time.

    Rows belong together by their id. Without ids, `one_input` joins them all. Otherwise a document's rows are joined
    if the table has summaries or they hold its requested aspects, and any other row stands alone.
    """
    spool: Spool[tuple[bool, _Row]] = Spool()
    requests: Counter[bytes] = Counter()
    has_summaries = False
    for roles in filter(None, [table, summaries]):
        for row in _rows(roles):
            key, repeat = None, 0
            if row.id or one_input:
                key = _key(row.id)
            elif row.documents and row.aspect:  # the same request a second time is another person's equal review
                requests[request := _key(*row.documents, name_key(row.aspect))] += 1
                key, repeat = _key(*row.documents), requests[request]
            elif row.documents:
                key, repeat = _key(*row.documents), -row.position
            has_summaries |= row.has_summary
            spool.add((roles is summaries, row), key, repeat)
    for count, members in enumerate(spool.groups(join_repeats=has_summaries), start=1):
        is_joined, first = members[0]
        if is_joined:
            raise InputError(f"{first.place}: no document has the id {first.id!r}.")
        yield _group([row for _, row in members], count if has_summaries else first.position, has_summaries)


def _key(*values: str) -> bytes:
    return hashlib.sha256(unicodedata.normalize("NFC", repr(values)).encode()).digest()


def _group(rows: Sequence[_Row], number: int, table_has_summaries: bool) -> Group:
    has_summary = any(row.has_summary for row in rows)
    is_joined = has_summary or (table_has_summaries and not rows[0].id)
    documents: dict[tuple[str, int], int] = {}
    seen: Counter[tuple[str, str]] = Counter()
    request: dict[str, str] = {}
    for row in rows:
        aspect = name_key(row.aspect)
        for text in row.documents:
            # A join repeats a document for each part or aspect. Any other repeat is a document too.
            seen[text, aspect] += 1
            documents.setdefault((text, 1 if is_joined else seen[text, aspect]), row.number)
        if aspect and not (has_summary and row.parts):
            request.setdefault(aspect, row.aspect)
    parts = _distinct_parts(rows)
    texts = [text for text, _ in documents]
    extra: dict[str, list[Any]] = {}
    for key, cell in (pair for row in rows for pair in row.extra.items()):
        extra.setdefault(key, []).append(cell)
    numbers = list(documents.values())
    return Group(rows[0].place, rows[0].id, number, texts, numbers, parts, list(request.values()), extra)


def _distinct_parts(rows: Sequence[_Row]) -> list[Part]:
    parts: dict[tuple[str, str], Part] = {}
    first = None
    for row in rows:
        for part in row.parts:
            key = name_key(part.aspect or ""), part.text
            if key in parts or not any(key):
                continue
            parts[key] = part
            if part.text and first and not (first.aspect and part.aspect):
                raise InputError(
                    f"{row.place}: the example has several summaries, and not each has an aspect. "
                    "Fill the aspects in, or name their column with `columns`, as in {aspect: NAME}."
                )
            first = first or (part if part.text else None)
    return list(parts.values())


def _rows(table: Roles) -> Iterator[_Row]:
    # Where a row goes by its position, a blank one keeps its place, unless it is just a gap in a sheet.
    is_sheet = table.rows.form == "cells" and len(table.rows.header or ()) > 1
    records = table.rows.filled() if table.id or (table.document and is_sheet) else table.rows.records
    places: dict[bool, str] = {}  # the first row with an id, and the first without
    placeholders = _Placeholders()
    position = 0
    for number, record in records:
        if not record and table.document and table.rows.form == "cells":  # an empty line
            continue
        place, position = table.rows.place(number), position + 1
        try:
            id = cell_text(record.get(table.id[0])) if table.id else ""
            documents = [text for key in table.document for text in cell_texts(record.get(key))]
            aspect = " ".join(cell_text(record.get(table.aspect[0])).split()) if table.aspect else ""
            cells = ((key if table.wide else aspect, key, record.get(key)) for key in table.summary)
            parts = [placeholders.clear(part, place) for cell in cells for part in _parts(*cell)]
            extra = {key: record.get(key) for key in table.extra}
            if extra and table.aspect:
                extra["aspect"] = aspect
            row = _Row(place, number, position, id, placeholders.readable(documents, place), aspect, parts, extra)
            if _ERROR.fullmatch(error := id) or (row.has_summary and _ERROR.fullmatch(error := aspect)):
                raise InputError(f"the {'id' if error == id else 'aspect'} is the error {error}. Correct the cell.")
            places.setdefault(bool(id), place)
            if len(places) > 1:
                place = places[False]
                raise InputError("some rows have an id and some have none. Fill it in on every row.")
            if table.document and row.has_summary and not id and not row.documents:
                raise InputError("the document is blank. Fill it in on every row, or join the rows by an 'id'.")
        except InputError as error:  # as `located` does, at no cost for each row
            raise InputError(f"{place}: {error}") from None
        yield row
    placeholders.report()
    if position and _TOTAL.fullmatch(row.id or " ".join(row.documents)):
        log.warning(f"{row.place}: the last row looks like a total, and is read as any other. Delete it if it is one.")


def _parts(aspect: str, column: str, cell: Any) -> list[Part]:
    if not aspect and isinstance(cell, list | dict):
        return parse_parts(cell, column)
    first, *alternatives = cell_texts(cell) or [""]
    return [Part(aspect or None, first, tuple(alternatives))]


class _Placeholders:
    """Takes a summary such as `N/A` or a document such as `#NAME?` for a blank one, and says so once."""

    def __init__(self) -> None:
        self._cleared: dict[str, str] = {}
        self._kept: dict[str, str] = {}
        self._lost: list[str] = []

    def readable(self, documents: list[str], place: str) -> list[str]:
        kept = [text for text in documents if not _ERROR.fullmatch(text)]
        if len(kept) < len(documents):
            self._lost.append(place)
        return kept

    def clear(self, part: Part, place: str) -> Part:
        if _DOUBTFUL.fullmatch(part.text):
            self._kept.setdefault(repr(part.text), place)
        if part.alternatives or not _PLACEHOLDER.fullmatch(part.text):
            return part
        self._cleared.setdefault(repr(part.text), place)
        return Part(part.aspect, "")

    def report(self) -> None:
        if self._lost:
            log.warning(
                f"{self._lost[0]}: the document is an error such as #NAME?, and is taken as blank. A spreadsheet "
                f"program makes one of a text that begins with =, + or -. Rows with such a cell: {len(self._lost):,}."
            )
        outcomes = "is taken as blank.", "is read as text. If it means that there is none, leave the cell blank."
        for places, outcome in zip((self._cleared, self._kept), outcomes, strict=True):
            if places:
                log.warning(f"{next(iter(places.values()))}: a summary such as {listing(list(places))} {outcome}")
