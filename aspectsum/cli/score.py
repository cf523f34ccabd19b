"""Mean stemmed ROUGE F1, from 0 to 100.

Each file is plain text with one summary a line; JSON Lines (.jsonl), as `test` and `predict` write it or as
examples with a `summary`; or a table with a `summary` column. Two files are matched by id, or else by document,
or else in order.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from aspectsum.cli.options import Parser, add_encoding
from aspectsum.cli.printing import score_table
from aspectsum.data.aspects import Aspects
from aspectsum.data.tables.columns import Columns
from aspectsum.data.tables.summaries import pair_summaries, read_summaries
from aspectsum.errors import InputError
from aspectsum.metrics.rouge import RougeTotals
from aspectsum.progress import progress


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("predictions", metavar="PREDICTIONS", type=Path)
    parser.add_argument("references", metavar="REFERENCES", type=Path)
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="the references' own name for id, document, aspect or summary; may be repeated",
    )
    add_encoding(parser, "the references")
    options = parser.parse_args(arguments)
    scores = score_files(options.predictions, options.references, _columns(options.column), options.encoding)
    print(json.dumps(scores, ensure_ascii=False) if options.json else score_table(scores))


def _columns(pairs: Sequence[str]) -> Columns:
    """A role that is named several times has several columns."""
    columns: dict[str, list[str]] = {}
    for role, equals, name in (pair.partition("=") for pair in pairs):
        if not equals:
            raise InputError(f"--column takes ROLE=NAME, as in summary={role}.")
        columns.setdefault(role, []).append(name)
    return {role: names if len(names) > 1 else names[0] for role, names in columns.items()}


def score_files(
    predictions: Path, references: Path, columns: Columns | None = None, encoding: str = "utf-8"
) -> dict[str, float]:
    entries = read_summaries(predictions), read_summaries(references, columns, encoding)
    pairs = pair_summaries(predictions, entries[0], references, entries[1])
    aspects = Aspects.commonest(part.aspect for _, wanted in pairs for part in wanted.parts if part.aspect)
    totals = RougeTotals(aspects=aspects.names)
    for written, wanted in progress(pairs, "Scoring"):
        if not wanted.parts:
            raise InputError(f"{wanted.place}: the reference is empty, but its prediction is not.")
        totals.add(written.parts, wanted.parts)
    return totals.means()
