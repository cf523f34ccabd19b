"""Scores and summaries for a terminal."""

from collections.abc import Mapping

from aspectsum.data.example import Summary
from aspectsum.metrics.rouge import ROUGE_HEADINGS
from aspectsum.text.strings import printable

_FROM_0_TO_1 = "structure reference_structure on_aspect pk window_diff word_accuracy sentence_accuracy"
_DECIMALS = {"count": 0} | dict.fromkeys(_FROM_0_TO_1.split(), 3)


def score_table(scores: Mapping[str, float]) -> str:
    """A table of scores named "row/column". A row that shares no column with those above starts a section."""
    rows: dict[str, dict[str, str]] = {}
    for name, value in scores.items():
        row, _, column = name.rpartition("/")
        rows.setdefault(row, {})[column] = f"{value:.{_DECIMALS.get(column, 2)}f}"
    sections: list[tuple[dict[str, None], list[str]]] = []
    for row, cells in rows.items():
        if not sections or sections[-1][0].keys().isdisjoint(cells):
            sections.append(({}, []))
        sections[-1][0].update(dict.fromkeys(cells))
        sections[-1][1].append(row)
    labels = {row: _label(row, rows) for row in rows}
    margin = max(map(len, labels.values()), default=0)
    lines = []
    for columns, members in sections:
        headings = {column: ROUGE_HEADINGS.get(column, column.replace("_", " ")) for column in columns}
        for label, cells in [("", headings), *((labels[row], rows[row]) for row in members)]:
            padded = (cells.get(column, "").rjust(max(len(heading), 6)) for column, heading in headings.items())
            lines.append("  ".join([label.ljust(margin), *padded]).rstrip())
        lines.append("")
    return "\n".join(lines).rstrip()


def summary_lines(summary: Summary) -> str:
    return "\n".join(summary.lines())


def _label(row: str, rows: Mapping[str, object]) -> str:
    parent, _, rest = row.partition("/")
    if rest and parent in rows:
        return "  " + printable(rest.replace("per_aspect", "per aspect"))
    return printable(row.replace("/", ": ").replace("_plan", " plan").replace("per_aspect", "per aspect")) or "summary"
