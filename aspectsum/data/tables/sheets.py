"""The rows under the header of a CSV file or a workbook, as people save them."""

import csv
import io
import itertools
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from xml.etree.ElementTree import ParseError

from aspectsum.data.limits import MAX_CHARACTERS, listing
from aspectsum.data.tables.files import Numbered, open_bytes
from aspectsum.data.tables.xlsx import check_size, survey
from aspectsum.errors import InputError
from aspectsum.text.strings import lower_key

log = logging.getLogger(__name__)

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
#: Those of a workbook that `summarize` writes.
RESULT_SHEETS = ("Summaries", "Mentions")
#: The header is looked for in this many rows.
HEAD = 50
_STRAY_QUOTE = (
    "a double quote opens a cell that runs over what look like further rows. If it is part of the text, double it "
    "and put the cell in quotes. If the lines are one text, save the table as xlsx."
)

Form = Literal["cells", "columns", "objects", "lines"]
_Cells = tuple[int, Sequence[Any]]


@dataclass
class Rows:
    """The numbered records of a source, with their keys in lower case.

    Attributes:
        unit: What the numbers count, such as "row" or "line". Empty if the source is one record.
        header: The columns' names, where they are known before the records are read.
        form: "cells" are plain. "columns" may hold lists and mappings, and so a whole example. "objects" may too,
            and each has its own keys, as in JSON. "lines" are those of a plain text, under the key "text".
    """

    name: str
    unit: str
    records: Iterator[Numbered]
    header: list[str] | None = None
    form: Form = "objects"

    @classmethod
    def under(cls, header: Sequence[Any], name: str, rows: Iterable[_Cells], form: Form = "cells") -> Self:
        """The records of rows of cells. A header that comes again, as where two files were joined, is none."""
        keys = list(map(lower_key, header))
        records = ((number, dict(zip(keys, cells, strict=False))) for number, cells in rows if cells != header)
        return cls(name, "row", records, keys, form)

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}" if self.unit else self.name

    def filled(self) -> Iterator[Numbered]:
        """The records that are not all blank."""
        return (row for row in self.records if any(cell is not None and str(cell).strip() for cell in row[1].values()))

    def first(self) -> dict[str, Any]:
        """The first record, which stays to be read."""
        head = list(itertools.islice(self.records, 1))
        self.records = itertools.chain(iter(head), self.records)
        return head[0][1] if head else {}


def find_header(head: Sequence[str], names: Collection[str], delimiters: str) -> tuple[int, int, str]:
    """How many of `names` the likeliest header among the lines has, its index, and its delimiter."""
    places = list(itertools.product(range(len(head)), delimiters))
    rows = [next(csv.reader([head[index][:10_000]], delimiter=sign, skipinitialspace=True)) for index, sign in places]
    known, best = _likeliest_header(rows, names)
    return known, *places[best]


def read_delimited(name: str, lines: Iterator[str], start: int, delimiter: str) -> Rows:
    """The rows of a CSV file whose header is the line with the index `start`.

    pandas cannot read these: at a stray quote it either drops text and rows in silence, or fails without the row.
    """
    _report_title(name, [line.replace(delimiter, "").strip('" \n') for line in itertools.islice(lines, start)])
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    header = next(lines)
    spaced = f"{delimiter} " in header
    reader = csv.reader(itertools.chain([header], lines), delimiter=delimiter, skipinitialspace=True, strict=True)

    def rows() -> Iterator[_Cells]:
        number, width = start, 0
        doubtful, needs_quotes = [], False
        try:
            for number, cells in enumerate(reader, start=start + 1):
                width = width or max((n for n, cell in enumerate(cells, start=1) if cell.strip()), default=1)
                if any(map(str.strip, cells[width:])):
                    raise InputError(
                        f"{name}, row {number}: more cells than the header's {width}. "
                        f"Put a text that holds {delimiter!r} in double quotes."
                    )
                verdict = _swallows_rows(cells[:width], width, delimiter, spaced)
                if verdict == "yes":
                    raise InputError(f"{name}, row {number}: {_STRAY_QUOTE}")
                if verdict == "maybe":
                    doubtful.append(str(number))
                elif not needs_quotes:
                    needs_quotes = any(delimiter in cell or "\n" in cell for cell in cells)
                yield number, cells
        except csv.Error as error:
            cause = (
                f"a cell is longer than the limit of {MAX_CHARACTERS:,} characters, or its quotes are never closed"
                if "limit" in str(error)
                else 'a cell that opens with a double quote must end with one, and any inside it be doubled, as in ""'
            )
            raise InputError(f"{name}, row {number + 1}: {cause}.") from None
        if doubtful and not needs_quotes:  # nothing shows that the file's writer knew about quoting
            raise InputError(f"{name}, row {listing(doubtful)}: {_STRAY_QUOTE}")
        if doubtful:
            log.warning(f"{name}, row {listing(doubtful)}: a quoted cell has lines like rows. It is read as one text.")

    cells = rows()
    return Rows.under(next(cells)[1], name, cells)


def _swallows_rows(cells: Sequence[str], width: int, delimiter: str, spaced: bool) -> Literal["yes", "maybe", "no"]:
    """Whether a record of several lines is really several rows, which a stray quote has joined.

    It is if each line is as wide as the table, and all begin or end alike, as with "p1" and "p2". It may be if they
    are exactly as wide. A comma in prose has a space after it, or stands in a number, and does not count.
    """
    if width < 2 or "\n" not in (text := delimiter.join(cells)):
        return "no"
    lines = [line for line in text.split("\n") if line.strip(f"{delimiter} ")]
    if delimiter == "\t":  # programs often write tabs with no quoting, and prose has none
        return "yes" if sum(line.lstrip("\t").count("\t") >= width - 1 for line in lines) > 1 else "no"
    sign, end = re.escape(delimiter), "|$" if width == 2 else ""  # in a wider table, the last cell may be blank
    separator = rf"{sign} ?" if spaced else rf"{sign}(?!\s|(?:(?<=\b\d,)|(?<=\b\d\d,))\d{{3}}\b(?!,){end})"
    rows = [re.split(separator, line) for line in lines]
    if len(rows) < 2 or min(map(len, rows)) < width:
        return "no"
    edges = [edge for edge in (0, -1) if cells[edge] and "\n" not in cells[edge]]
    if any(len({re.sub(r"\d+", "0", row[edge]) for row in rows}) == 1 for edge in edges):
        return "yes"
    # A row whose text holds the delimiter would have had quotes, and those would have ended the cell.
    is_exact = len(rows[0]) == width and all(line.count(delimiter) == width - 1 for line in lines[1:])
    return "maybe" if is_exact else "no"


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """The file and the sheet of `book.xlsx#Sheet`."""
    book, _, sheet = path.name.rpartition("#")
    return (path.with_name(book), sheet) if book.lower().endswith(WORKBOOKS) else (path, None)


def read_workbook(path: Path, sheet: str | None, names: Collection[str]) -> Rows:
    """The rows of the named sheet, or else of the one visible sheet that has any of the columns `names`."""
    import pandas as pd
    from python_calamine import CalamineError, SheetVisibleEnum

    with open_bytes(path) as file:
        content = file.read()
        try:
            check_size(io.BytesIO(content), path)
            book = pd.ExcelFile(io.BytesIO(content), engine="calamine")
            if sheet is None:
                titles = [s.name for s in book.book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
                titles = [title for title in titles if title in book.sheet_names]  # a chart has no cells
            elif not (titles := [title for title in book.sheet_names if lower_key(title) == lower_key(sheet)]):
                raise InputError(f"{path}: there is no sheet {sheet!r}. The sheets are: {', '.join(book.sheet_names)}.")
            surveys = {title: survey(io.BytesIO(content), path, title) for title in titles}
            grids = {title: grid for title in titles if (grid := _cells(book, title, surveys[title].errors))}
        except (CalamineError, LookupError, ParseError) as error:
            raise InputError(f"{path}: not a workbook, or a damaged or locked one ({error}).") from None
    if not grids:
        raise InputError(f"{path}: the workbook is empty, so it holds no examples.")
    headers = {title: _likeliest_header(grid[:HEAD], names) for title, grid in grids.items()}
    title, *others = [title for title, (known, _) in headers.items() if known] or list(grids)[:1]
    if titles == list(RESULT_SHEETS):  # the mentions are no second table to choose from
        others, grids = [], {title: grids[title]}
    if others:
        raise InputError(f"{path}: the sheets {title} and {others[0]} both hold a table. Name one: {path}#{title}.")
    name = f"{path}#{title}" if len(book.sheet_names) > 1 else str(path)
    if cell := surveys[title].unsaved:
        raise InputError(
            f"{name}, cell {cell}: the formula has no saved result. Open the file in a spreadsheet program and save it."
        )
    if unread := [other for other in grids if other != title]:
        log.warning(f"{path}: only the sheet {title} is read, and not {listing(unread)}.")
    grid, start = grids[title], headers[title][1]
    _report_title(name, ["".join(map(str, cells)) for cells in grid[:start]])
    return Rows.under(grid[start], name, enumerate(grid[start + 1 :], start=start + 2))


def _cells(book: Any, title: str, errors: dict[tuple[int, int], str]) -> list[list[Any]]:
    """A sheet's rows, from the first. A cell that is merged over several rows stands in each."""
    import pandas as pd

    frame = pd.read_excel(book, title, header=None, dtype=object, na_filter=False)
    for (row, column), error in errors.items():  # calamine leaves them blank
        frame.iat[row - 1, column - 1] = error
    for (top, left), (bottom, _) in book.book.get_sheet_by_name(title, load_merged_cells=True).merged_cell_ranges:
        frame.iloc[top + 1 : bottom + 1, left : left + 1] = frame.iloc[top : top + 1, left : left + 1].to_numpy()
    return frame.to_numpy().tolist()


def _likeliest_header(rows: Sequence[Sequence[Any]], names: Collection[str]) -> tuple[int, int]:
    """The most of `names` that a row has, and the index of the first such row. A title is narrower than a header."""

    def likeness(cells: Sequence[Any]) -> tuple[int, int]:
        keys = set(map(lower_key, cells)) - {""}
        known = len(keys.intersection(names))
        return known, len(keys) if known else min(len(keys), 2)

    scores = list(map(likeness, rows))
    return max(scores)[0], scores.index(max(scores))


def _report_title(name: str, above: Sequence[str]) -> None:
    if any(map(str.strip, above)):
        log.warning(f"{name}: the header is row {len(above) + 1}. What stands above it is not read.")
