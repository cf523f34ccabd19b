"""Text that stays text in a spreadsheet and in Markdown."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from aspectsum.data.tables.writing import staged
from aspectsum.text.strings import printable

Cell = str | float | None

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def write_csv(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    """Text is quoted, so that no other separator cuts it, and the byte order mark tells Excel that it is UTF-8."""
    with staged(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
        )


def literal(text: str) -> str:
    """`text` for Markdown."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. Columns are padded, so that the table reads well in a terminal too."""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
