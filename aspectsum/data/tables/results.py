"""Summaries as a table, with one row for each id and aspect."""

import csv
import datetime
import itertools
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aspectsum.data.example import COUNTS, Example, Summary, by_aspect, join
from aspectsum.data.tables.sheets import RESULT_SHEETS
from aspectsum.data.tables.writing import staged, write_records
from aspectsum.text.strings import whole_characters

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

OUTPUTS = (".csv", ".xlsx", ".parquet", ".jsonl")
#: Gives the summaries, each after its input if that could be read. It is called once for each pass over them.
Results = Callable[[], Iterable[tuple[Example | None, Summary]]]

_ALWAYS = ("id", "aspect", "summary")
_COLUMNS = (*_ALWAYS, *COUNTS, "support", "quotes", "unsupported", "error")
_NUMBER_TYPES = dict.fromkeys(COUNTS, "Int64") | {"support": "Float64"}
_MENTION_COLUMNS = ("id", "aspect", "polarity", "text", "row")
_ROWS_AT_ONCE = 4096
_MOST_TOPICS = 8
# A spreadsheet program would work out a cell that starts like this. A plain number is harmless.
_FORMULA = re.compile(r"^(?![-+]?\d+(?:\.\d+)?\Z)(?=\s*[-+=@])")
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767

_Row = dict[str, Any]


class OtherText:
    """The text of many inputs that is under no aspect. A topic counts by its rank and by its input's amount of it."""

    def __init__(self) -> None:
        self._characters = self._other = 0.0
        self._topics: Counter[str] = Counter()

    def add(self, example: Example | None, summary: Summary) -> None:
        if example and summary.other_share is not None:
            length = sum(map(len, example.given))
            self._characters += length
            self._other += summary.other_share * length
            for rank, topic in enumerate(summary.other_topics, start=1):
                self._topics[topic] += round(summary.other_share * length / rank)

    @property
    def share(self) -> float | None:
        return self._other / self._characters if self._characters else None

    @property
    def topics(self) -> list[str]:
        return [topic for topic, _ in self._topics.most_common(_MOST_TOPICS)]


def to_frame(summaries: Summary | Iterable[Summary], aspects: Sequence[str] = ()) -> "pd.DataFrame":
    """The table that `--output` writes: `id`, `aspect` and `summary`, and the further columns that apply.

    Args:
        aspects: Each gets a row for every summary, even where it was neither requested nor written.
    """
    given = [summaries] if isinstance(summaries, Summary) else summaries
    rows = [row for summary in given for row in _rows(summary, aspects)]
    return _frame(rows, _columns(rows))


def write_results(path: Path, results: Results, aspects: Sequence[str] = ()) -> None:
    """Write a file of one of the OUTPUTS, in bounded memory. An input with no request gets a row for all `aspects`."""
    if (suffix := path.suffix.lower()) == ".jsonl":
        write_predictions(path, (summary for _, summary in results()))
        return

    def rows() -> Iterator[_Row]:
        for example, summary in results():
            yield from _rows(summary, () if example and example.aspects else aspects)

    columns = _columns(rows())
    with staged(path) as draft:
        if suffix == ".xlsx":
            mentions = (row for example, summary in results() if example for row in _mentions(example, summary))
            tables = [(columns, rows()), (list(_MENTION_COLUMNS), mentions)]
            _write_workbook(draft, dict(zip(RESULT_SHEETS, tables, strict=True)))
        else:
            write = _write_csv if suffix == ".csv" else _write_parquet
            write(draft, (_frame(some, columns) for some in _batches(rows())))


def write_predictions(path: Path, summaries: Iterable[Summary]) -> None:
    """JSON Lines with each input's documents, which its citations count in and which make the file training data."""
    write_records(path, (summary.to_json() | {"documents": list(summary.documents)} for summary in summaries))


def is_results_header(header: Sequence[str]) -> bool:
    """Whether `write_results` gave a table its columns. People may add some, and the first three may be anyone's."""
    return set(_ALWAYS) < set(header) & set(_COLUMNS)


def without_apostrophe(cell: Any) -> Any:
    """A cell without the apostrophe that keeps it from being a formula in a CSV file."""
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _rows(summary: Summary, aspects: Sequence[str]) -> Iterator[_Row]:
    """The written aspects and then the absent ones. An input with neither still has a row."""
    id = whole_characters(summary.id)
    if summary.error:
        yield {"id": id, "error": summary.error}
        return
    written = by_aspect(summary.parts)
    for aspect, parts in written.items():
        sources = dict.fromkeys(source for part in parts for source in part.sources) if summary.documents else ()
        yield parts[0].counts | {
            "id": id,
            "aspect": aspect,
            "summary": join(parts),
            "support": min((part.support for part in parts if part.support is not None), default=None),
            "is_written": not all(part.is_quotation for part in parts),
            "quotes": whole_characters("\n".join(source.quote(summary.documents) for source in sources)),
            "unsupported": ", ".join(dict.fromkeys(text for part in parts for text in part.unsupported)),
        }
    unwritten = () if None in written else aspects
    absent = [aspect for aspect in dict.fromkeys([*summary.absent, *unwritten]) if aspect not in written]
    for aspect in absent:
        yield {"id": id, "aspect": aspect, "is_counted": bool(summary.tags)}
    if not written and not absent:
        yield {"id": id}


def _mentions(example: Example, summary: Summary) -> Iterator[_Row]:
    for tag in summary.tags:
        row = example.rows[tag.source.document] if example.rows else tag.source.document + 1
        for aspect in tag.aspects:
            yield {"id": summary.id, "aspect": aspect, "polarity": tag.polarity, "text": tag.text, "row": row}


def _columns(rows: Iterable[_Row]) -> list[str]:
    """Quotations are always supported, so a table of nothing else has no column `support`."""
    used = {name for row in rows for name, value in row.items() if value is not False and value not in (None, "")}
    used -= set() if "is_written" in used else {"support"}
    return [name for name in _COLUMNS if name in used or name in _ALWAYS]


def _cells(row: _Row, columns: Sequence[str]) -> list[str | float | None]:
    """A model that counts has found no mention of an absent aspect."""
    row = dict.fromkeys(COUNTS, 0) | row if row.get("is_counted") else row
    return [row.get(name) if name in _NUMBER_TYPES else row.get(name) or "" for name in columns]


def _frame(rows: Iterable[_Row], columns: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame([_cells(row, columns) for row in rows], columns=columns)
    return frame.astype({name: _NUMBER_TYPES.get(name, str) for name in columns})


def _batches(rows: Iterator[_Row]) -> Iterator[list[_Row]]:
    return iter(lambda: list(itertools.islice(rows, _ROWS_AT_ONCE)), [])


def _write_csv(path: Path, frames: Iterable["pd.DataFrame"]) -> None:
    """Excel needs a byte-order mark to see that it is UTF-8. An apostrophe keeps a cell from being a formula."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for number, frame in enumerate(frames):
            texts = {
                name: frame[name].map(lambda t: _FORMULA.sub("'", t)) for name in frame if name not in _NUMBER_TYPES
            }
            frame.assign(**texts).to_csv(
                file, header=number == 0, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n"
            )


def _write_parquet(path: Path, frames: Iterable["pd.DataFrame"]) -> None:
    import pyarrow.parquet

    tables = (pyarrow.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    for first in itertools.islice(tables, 1):
        with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
            for table in itertools.chain([first], tables):
                writer.write_table(table)


def _write_workbook(path: Path, tables: dict[str, tuple[Sequence[str], Iterable[_Row]]]) -> None:
    """pandas would hold every cell in memory. A table that is too long for a sheet goes on in the next."""
    import xlsxwriter

    cut = 0
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # so that equal results are equal files
            bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
            for title, (columns, rows) in tables.items():
                for count, row in enumerate(rows):
                    page, line = divmod(count, _SHEET_ROWS - 1)
                    if line == 0:
                        sheet = book.add_worksheet(f"{title} {page + 1}" if page else title)
                        for index, name in enumerate(columns):
                            sheet.set_column(index, index, 70 if name in ("summary", "quotes", "text") else 14, wrapped)
                        sheet.write_row(0, 0, columns, bold)
                        sheet.freeze_panes(1, 0)
                    for index, cell in enumerate(_cells(row, columns)):
                        if isinstance(cell, int | float):
                            sheet.write_number(line + 1, index, cell)
                        elif cell:
                            fitted = _fit_cell(cell)
                            cut += len(fitted) != len(cell)
                            sheet.write_string(line + 1, index, fitted)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError
    if cut:
        log.warning(f"Cells cut to Excel's limit of {_CELL_CHARACTERS:,} characters: {cut:,}. Other formats have none.")


def _fit_cell(text: str) -> str:
    """Excel counts an emoji as two characters."""
    units = whole_characters(text).encode("utf-16-le")
    if len(units) <= 2 * _CELL_CHARACTERS:
        return units.decode("utf-16-le")
    return units[: 2 * _CELL_CHARACTERS - 2].decode("utf-16-le", "ignore") + "…"
