"""Which columns of a table hold what, and which of its rows form one example."""

import datetime
import difflib
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from aspectsum.data.example import Example, Part, parse_parts
from aspectsum.data.tables.sheets import Rows
from aspectsum.errors import InputError, located
from aspectsum.text.strings import lower_key

log = logging.getLogger(__name__)

Columns = Mapping[str, str | list[str]]

_ROLES = {"id": ["id"], "document": ["document", "documents"], "aspect": ["aspect"], "summary": ["summary"]}
# No name, or what pandas calls the index that it saved.
_UNNAMED = re.compile(r"|unnamed: \d+|__index_level_\d+__")


class Names:
    """The names to look for in a header: those that `columns` gives, and after them the usual ones."""

    def __init__(self, columns: Columns | None) -> None:
        self.given: dict[str, list[str]] = {}
        # A list of summary columns has one for each aspect.
        self.wide = False
        for name, own in (columns or {}).items():
            role = lower_key(name).replace("documents", "document")
            if role not in _ROLES:
                raise InputError(
                    f"columns has the key {name!r}. Its keys are {', '.join(_ROLES)}, and its values are the "
                    f"table's names for them, as in {{document: {name}}}."
                )
            several = isinstance(own, list | tuple)
            if several and role in ("id", "aspect"):
                raise InputError(f"columns.{role} must be one name, not {own!r}.")
            self.given[role] = list(map(lower_key, own if several else [own]))
            self.wide |= several and role == "summary"
        self.all = {name for names in (*_ROLES.values(), *self.given.values()) for name in names}
        #: The given names that are not the usual ones.
        self.renamed = [name for role, own in self.given.items() for name in own if name not in _ROLES[role]]

    def is_table(self, rows: Rows) -> bool:
        """Whether the records are rows of a table, and not whole examples. The keys decide, and never the values."""
        keys = rows.first().keys()
        if rows.form == "cells":
            return True
        if "documents" in keys and (rows.form == "objects" or keys & {"aspects", "segments"}):
            return False
        return bool(self.renamed or keys & {"document", "aspect"})

    def find(self, role: str, header: Sequence[str], required: bool = False) -> list[str]:
        """The columns that have `role`."""
        given = self.given.get(role, [])
        usual = [name for name in _ROLES[role] if name in header][:1]
        found = given if any(name in header for name in given) else usual
        for name in found or ((given or [role]) if required else []):
            if name not in header:
                raise _no_column(name, role, header)
        return found

    def require_in(self, *tables: "Roles") -> None:
        """Refuse a given name that no table has.

        A table to predict from has no summaries, and maybe no request. It passes if no column could be the one meant.
        """
        header = [name for table in tables for name in table.rows.header or ()]
        unread = [name for name in header if name not in self.all]
        for role, own in self.given.items():
            for name in (name for name in own if name not in header):
                in_use = any(table.summary or getattr(table, role) for table in tables)
                if in_use or difflib.get_close_matches(name, unread):
                    with located(" and ".join(table.rows.name for table in tables)):
                        raise _no_column(name, role, header)


@dataclass
class Group:
    """The rows of one example. Documents and parts are keys, so that what a join has repeated counts once."""

    origin: str
    id: str
    documents: dict[str, None] = field(default_factory=dict)
    parts: dict[tuple[str, str], Part] = field(default_factory=dict)
    request: dict[str, str] = field(default_factory=dict)
    labelled: bool | None = None

    def add(self, parts: Iterable[Part]) -> None:
        for part in parts:
            key = (part.aspect or "").casefold(), part.text
            if key in self.parts or not any(key):
                continue
            self.parts[key] = part
            if part.text:
                if self.labelled is not None and not (self.labelled and part.aspect):
                    raise InputError(
                        "the example has several summaries, and not each has an aspect. "
                        "Fill the aspects in, or name their column with `columns`, as in {aspect: NAME}."
                    )
                self.labelled = part.aspect is not None

    def example(self) -> Example:
        with located(self.origin):
            if not self.documents:
                raise InputError(f"no row with the id {self.id!r} has a document.")
            parts, request = list(self.parts.values()), list(self.request.values()) or None
            return Example(list(self.documents), parts, aspects=request, id=self.id, origin=self.origin)


@dataclass
class Roles:
    """A table, and the columns that have each role. If it is `wide`, each summary column is named for its aspect."""

    rows: Rows
    id: list[str]
    document: list[str]
    aspect: list[str]
    summary: list[str]
    wide: bool

    @classmethod
    def of(cls, rows: Rows, names: Names, *, needs: Sequence[str], joined: bool = False) -> "Roles":
        """Find the columns. Each role in `needs` must have one. A `joined` table has its summaries in another."""
        if rows.header is None:  # a record may leave its blanks out
            records = list(rows.records)
            rows.records, rows.header = iter(records), list({key: None for _, record in records for key in record})
        header = rows.header
        with located(rows.name):
            id = names.find("id", header, "id" in needs or "id" in names.given)
            document = names.find("document", header, "document" in needs)
            summary = names.find("summary", header)
            wide = names.wide and summary == names.given["summary"]
            aspect = [] if wide else names.find("aspect", header, bool(summary) and "aspect" in names.given)
            others = [key for key in header if key not in id + document + aspect + summary]
            others = [key for key in others if not _UNNAMED.fullmatch(key)]
            if "summary" in needs and not summary:
                wide = bool(id and others) and not aspect and not document and "summary" not in names.given
                summary, others = (others if wide else names.find("summary", header, required=True)), []
            if twice := [key for key in id + document + aspect + summary if header.count(key) > 1]:
                raise InputError(f"two columns are named {twice[0]!r}. Rename one.")
        roles = {"id": id, "aspect": aspect or wide or joined, "summary": summary or joined}
        if others and (missing := [role for role, found in roles.items() if not found]):
            log.warning(
                f"{rows.name}: there is no column {' or '.join(map(repr, missing))}, and these are not read: "
                f"{', '.join(others):.300}. If one is meant, name it with `columns`."
            )
        return cls(rows, id, document, aspect, summary, wide)

    def groups(self, known: dict[Any, Group] | None = None) -> dict[Any, Group]:
        """The rows by their id, or else by their documents. With `known`, each row is added to one of those."""
        groups = {} if known is None else known
        by_id: bool | None = None
        # Where only its position tells whose summary a row holds, a blank one must keep its place.
        for number, record in self.rows.filled() if self.id or self.document else self.rows.records:
            try:
                id = _text(record.get(self.id[0])) if self.id else ""
                documents = [text for key in self.document for text in _texts(record.get(key))]
                by_id = bool(id or known) if by_id is None else by_id
                if by_id != bool(id):
                    raise InputError("some rows have an id and some have none. Fill it in on every row.")
                if self.document and not id and not documents:
                    raise InputError("the document is blank. Fill it in on every row, or join the rows by an 'id'.")
                if (group := groups.get(key := id or tuple(documents) or number)) is None:
                    if known is not None:
                        raise InputError(f"no document has the id {id!r}.")
                    group = groups[key] = Group(self.rows.place(number), id or str(len(groups) + 1))
                self._read(record, documents, group)
            except InputError as error:  # as `located` does, at no cost for each row
                raise InputError(f"{self.rows.place(number)}: {error}") from None
        return groups

    def _read(self, record: Mapping[str, Any], documents: list[str], group: Group) -> None:
        for document in documents:
            group.documents[document] = None
        aspect = " ".join(_text(record.get(self.aspect[0])).split()) if self.aspect else ""
        if aspect and not self.summary:
            group.request.setdefault(aspect.casefold(), aspect)
        for key in self.summary:
            cell, label = record.get(key), key if self.wide else aspect
            if not label and isinstance(cell, list | dict):
                group.add(parse_parts(cell, key))
            else:
                first, *alternatives = _texts(cell) or [""]
                group.add([Part(label or None, first, tuple(alternatives))])


def read_table(rows: Rows, names: Names, summaries: Rows | None = None) -> list[Example]:
    """The examples of a table, or of a table of documents and one of summaries that are joined on `id`."""
    needs = ["document"] if summaries is None else ["document", "id"]
    tables = [Roles.of(rows, names, needs=needs, joined=summaries is not None)]
    if summaries is not None:
        tables.append(Roles.of(summaries, names, needs=["id", "summary"]))
    names.require_in(*tables)
    groups = tables[0].groups()
    for table in tables[1:]:
        table.groups(known=groups)
    return [group.example() for group in groups.values()]


def _no_column(name: str, role: str, header: Sequence[str]) -> InputError:
    return InputError(
        f"there is no column {name!r}. The columns are: {', '.join(filter(None, header)):.300}. "
        f"Name yours with `columns`, as in {{{role}: NAME}}."
    )


def _texts(cell: Any) -> list[str]:
    return [text for each in (cell if isinstance(cell, list | tuple) else [cell]) if (text := _text(each))]


def _text(cell: Any) -> str:
    """A cell as a spreadsheet shows it."""
    match cell:
        case str():
            return cell.strip().replace("\r\n", "\n")
        case None:
            return ""
        case bool():
            return str(cell).upper()
        case float():
            return "" if cell != cell else str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
        case datetime.datetime():
            return str(cell).removesuffix(" 00:00:00")
        case list() | dict() | bytes():
            raise InputError(f"a cell must hold text, not {cell!r:.60}.")
    return str(cell)
