"""Mean stemmed ROUGE F1, from 0 to 100.

Each file is plain text with one summary a line; JSON Lines (.jsonl), as `test` and `predict` write it or as
examples with a `summary`; or a table with a `summary` column. Two files are matched by id, or else by document,
or else in order. Either may be - for standard input.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from aspectsum.cli.options import Parser, add_columns, add_encoding, parse_columns
from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Part
from aspectsum.data.tables.columns import Columns
from aspectsum.data.tables.summaries import pair_summaries, read_summaries
from aspectsum.errors import InputError
from aspectsum.metrics.rouge import ROUGE_HEADINGS, References, RougeTotals
from aspectsum.progress import progress
from aspectsum.text.strings import printable

_FROM_0_TO_1 = "structure reference_structure on_aspect pk window_diff word_accuracy sentence_accuracy support quoted"
_DECIMALS = {"count": 0} | dict.fromkeys(_FROM_0_TO_1.split(), 3)


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("predictions", metavar="PREDICTIONS", type=Path)
    parser.add_argument("references", metavar="REFERENCES", type=Path)
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    parser.add_argument(
        "--references",
        dest="rule",
        choices=get_args(References),
        default="best",
        help="with alternative references, take the best score or their mean (default: best)",
    )
    add_columns(parser, "the references'")
    add_encoding(parser, "the references")
    options = parser.parse_args(arguments)
    scores = score_files(
        options.predictions, options.references, parse_columns(options.column), options.encoding, options.rule
    )
    print(json.dumps(scores, ensure_ascii=False) if options.json else score_table(scores))


def score_files(
    predictions: Path,
    references: Path,
    columns: Columns | None = None,
    encoding: str = "utf-8",
    rule: References = "best",
) -> dict[str, float]:
    entries = read_summaries(predictions), read_summaries(references, columns, encoding)
    pairs = pair_summaries(predictions, entries[0], references, entries[1])
    aspects = Aspects.commonest(part.aspect for _, wanted in pairs for part in wanted.parts if part.aspect)
    totals = RougeTotals(rule, aspects=aspects.names)

    def respelled(parts: Sequence[Part]) -> list[Part]:
        return [replace(part, aspect=aspects.known(part.aspect) or part.aspect) for part in parts]

    for written, wanted in progress(pairs, "Scoring"):
        if not wanted.parts:
            raise InputError(f"{wanted.place}: the reference is empty, but its prediction is not.")
        totals.add(respelled(written.parts), respelled(wanted.parts))
    return totals.means()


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


def _label(row: str, rows: Mapping[str, object]) -> str:
    parent, _, rest = row.partition("/")
    if rest and parent in rows:
        return "  " + printable(rest.replace("per_aspect", "per aspect"))
    return printable(row.replace("/", ": ").replace("_plan", " plan").replace("per_aspect", "per aspect")) or "summary"
