"""Mean stemmed ROUGE F1, from 0 to 100.

Each file is plain text with one summary a line; JSON Lines (.jsonl), as `test` and `predict` write it or as
examples with a `summary`; or a table with a `summary` column. Two files are matched by id, or else by document,
or else in order. Either may be - for standard input.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

from aspectsum.cli.options import Parser, add_columns, add_encoding, parse_columns
from aspectsum.cli.score_table import score_table
from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Part
from aspectsum.data.tables.columns import Columns
from aspectsum.data.tables.summaries import pair_summaries, read_summaries
from aspectsum.errors import InputError
from aspectsum.metrics.classifiers import aspect_accuracy
from aspectsum.metrics.controls import Case, control_values, mean_scores
from aspectsum.metrics.rouge import References, RougeTotals
from aspectsum.progress import progress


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
    parser.add_argument(
        "--controls",
        choices=["given", "own"],
        help="also score a fixed text, the wrong input and aspect accuracy. Say whether the summaries were written "
        "for the references' aspects (given), or with no request (own)",
    )
    add_columns(parser, "the references'")
    add_encoding(parser, "the references")
    options = parser.parse_args(arguments)
    columns = parse_columns(options.column)
    scores = score_files(
        options.predictions, options.references, columns, options.encoding, options.rule, options.controls
    )
    print(json.dumps(scores, ensure_ascii=False) if options.json else score_table(scores))


def score_files(
    predictions: Path,
    references: Path,
    columns: Columns | None = None,
    encoding: str = "utf-8",
    rule: References = "best",
    controls: Literal["given", "own"] | None = None,
) -> dict[str, float]:
    entries = read_summaries(predictions), read_summaries(references, columns, encoding)
    pairs = pair_summaries(predictions, entries[0], references, entries[1])
    aspects = Aspects.commonest(part.aspect for _, wanted in pairs for part in wanted.parts if part.aspect)
    totals = RougeTotals(rule, aspects=aspects.names)

    def respelled(parts: Sequence[Part]) -> list[Part]:
        return [replace(part, aspect=aspects.known(part.aspect) or part.aspect) for part in parts]

    cases = []
    for written, wanted in progress(pairs, "Scoring"):
        if not wanted.parts:
            raise InputError(f"{wanted.place}: the reference is empty, but its prediction is not.")
        prediction, reference = respelled(written.parts), respelled(wanted.parts)
        totals.add(prediction, reference)
        if controls:
            request = [part.aspect for part in reference if part.aspect and controls == "given"]
            cases.append(Case.of(prediction, reference, request, wanted.documents))
    return totals.means() | (mean_scores(control_values(cases, rule) | aspect_accuracy(cases)) if cases else {})
