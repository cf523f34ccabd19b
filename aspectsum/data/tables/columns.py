"""Which columns of a table hold what."""

import datetime
import difflib
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aspectsum.data.limits import listing
from aspectsum.data.tables.files import Numbered
from aspectsum.data.tables.sheets import Rows
from aspectsum.data.tables.spool import Spool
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
        for name, theirs in (columns or {}).items():
            role = lower_key(name).replace("documents", "document")
            if role not in _ROLES:
                raise InputError(
                    f"columns has the key {name!r}. Its keys are {', '.join(_ROLES)}, and its values are the "
                    f"table's names for them, as in {{document: {name}}}."
                )
            several = isinstance(theirs, list | tuple)
            if several and role in ("id", "aspect"):
                raise InputError(f"columns.{role} must be one name, not {theirs!r}.")
            self.given[role] = list(map(lower_key, theirs if several else [theirs]))
            self.wide |= several and role == "summary"
        self.all = {name for names in (*_ROLES.values(), *self.given.values()) for name in names}
        #: The given names that are not the usual ones.
        self.renamed = [name for role, names in self.given.items() for name in names if name not in _ROLES[role]]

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
        if role == "document":
            usual += [name for name in header if _is_numbered(name, role)]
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
        for role, names in self.given.items():
            for name in (name for name in names if name not in header):
                in_use = any(table.summary or getattr(table, role) for table in tables)
                if in_use or difflib.get_close_matches(name, unread):
                    with located(" and ".join(table.rows.name for table in tables)):
                        raise _no_column(name, role, header)


@dataclass
class Roles:
    """A table, and the columns that have each role. If it is `wide`, each summary column is named for its aspect."""

    rows: Rows
    id: list[str]
    document: list[str]
    aspect: list[str]
    summary: list[str]
    wide: bool
    extra: list[str]

    @classmethod
    def of(cls, rows: Rows, names: Names, *, needs: Sequence[str], joined: bool = False, warn: bool = True) -> "Roles":
        """Find the columns.

        Args:
            needs: The roles that must have one.
            joined: The table has its summaries in another.
            warn: Name the unread columns if a role has none.
        """
        if rows.header is None:  # a record may leave its blanks out
            records: Spool[Numbered] = Spool()
            keys: dict[str, None] = {}
            for numbered in rows.records:
                records.add(numbered)
                keys |= dict.fromkeys(numbered[1])
            rows.records, rows.header = iter(records), list(keys)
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
        read = id + document + aspect + summary
        if siblings := [key for key in others if any(_is_numbered(key, name) or key == f"{name}s" for name in read)]:
            log.warning(
                f"{rows.name}: these columns are not read: {listing(siblings)}. `columns` takes lists of names."
            )
        roles = {"id": id, "aspect": aspect or wide or joined, "summary": summary or joined}
        if warn and others and (missing := [role for role, found in roles.items() if not found]):
            log.warning(
                f"{rows.name}: there is no column {' or '.join(map(repr, missing))}, and these are not read: "
                f"{', '.join(others):.300}. If one is meant, name it with `columns`."
            )
        return cls(rows, id, document, aspect, summary, wide, others)


def _is_numbered(column: str, name: str) -> bool:
    """Whether `column` is `name` with a number, as in `document 2`."""
    return bool(re.fullmatch(rf"{re.escape(name)}s?[\W_]*\d+\)?", column))


def _no_column(name: str, role: str, header: Sequence[str]) -> InputError:
    return InputError(
        f"there is no column {name!r}. The columns are: {', '.join(filter(None, header)):.300}. "
        f"Name yours with `columns`, as in {{{role}: NAME}}, or with --column {role}=NAME."
    )


def cell_texts(cell: Any) -> list[str]:
    """Those of a cell that may hold a list, without the blank ones."""
    return [text for each in (cell if isinstance(cell, list | tuple) else [cell]) if (text := cell_text(each))]


def cell_text(cell: Any) -> str:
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
