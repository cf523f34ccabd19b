"""Mean stemmed ROUGE F1, from 0 to 100.

Each file is plain text with one summary a line; JSON Lines (.jsonl), as `test` and `predict` write it or as
examples with a `summary`; or a table with a `summary` column. Two files with ids are matched by id.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aspectsum.cli.options import Parser, add_encoding
from aspectsum.cli.tables import score_table
from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Part, parse_parts
from aspectsum.data.files import read_lines, suffix_of
from aspectsum.data.sheets import split_sheet
from aspectsum.data.sources import STRUCTURED, open_rows
from aspectsum.data.tables import Columns, Names, Roles
from aspectsum.errors import InputError, located
from aspectsum.metrics.rouge import NAMES, report, score_parts
from aspectsum.progress import progress


@dataclass
class _Entry:
    place: str
    id: str | None
    parts: list[Part]


_Pairs = list[tuple[_Entry, _Entry]]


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
    entries = _read(predictions, Names(None), None), _read(references, Names(columns), encoding)
    pairs = _pair(predictions, entries[0], references, entries[1])
    aspects = Aspects.commonest(part.aspect for _, wanted in pairs for part in wanted.parts if part.aspect)
    sums = {aspect: np.zeros(len(NAMES) + 1) for aspect in [None, *aspects.names]}
    for written, wanted in progress(pairs, "Scoring"):
        if not wanted.parts:
            raise InputError(f"{wanted.place}: the reference is empty, but its prediction is not.")
        for aspect, scores in score_parts(written.parts, wanted.parts):
            sums[aspect and aspects.spell(aspect)] += (*scores, 1)
    return report(sums)


def _pair(predictions: Path, written: list[_Entry], references: Path, wanted: list[_Entry]) -> _Pairs:
    ids = [entry.id for entry in written], [entry.id for entry in wanted]
    if ids[0] != ids[1] and written and wanted and None not in ids[0] and None not in ids[1]:
        return _pair_by_id(predictions, written, references, wanted)
    # A blank line at the end is an empty prediction only if there is a reference for it.
    while wanted and not wanted[-1].parts:
        wanted.pop()
    while len(written) > len(wanted) and not written[-1].parts:
        written.pop()
    if len(written) != len(wanted) or not wanted:
        raise InputError(f"{predictions} has {len(written)} summaries, but {references} has {len(wanted)}.")
    return [(one, other) for one, other in zip(written, wanted, strict=True) if one.parts or other.parts]


def _pair_by_id(predictions: Path, written: list[_Entry], references: Path, wanted: list[_Entry]) -> _Pairs:
    wanted = [entry for entry in wanted if entry.parts]
    for entries, other_path, others in (written, references, wanted), (wanted, predictions, written):
        counts, known = Counter(entry.id for entry in entries), {entry.id for entry in others}
        for entry in entries:
            if counts[entry.id] > 1:
                raise InputError(f"{entry.place}: the id {entry.id!r} occurs more than once.")
            if entry.id not in known:
                raise InputError(f"{entry.place}: {other_path} has no summary with the id {entry.id!r}.")
    by_id = {entry.id: entry for entry in wanted}
    return [(entry, by_id[entry.id]) for entry in written]


def _read(path: Path, names: Names, encoding: str | None) -> list[_Entry]:
    if not str(path).startswith("hf:") and suffix_of(split_sheet(path)[0]) not in STRUCTURED:
        lines = enumerate(map(str.strip, read_lines(path, encoding)), start=1)
        return [_Entry(f"{path}, line {number}", None, [Part(None, line)] if line else []) for number, line in lines]
    rows = open_rows(path, names.all, encoding)
    if not rows.nested or names.is_row(rows.first()) or {"document", "aspect"} <= rows.first().keys():
        layout = Roles.of(rows, names, needs=["summary"])
        return [
            _Entry(group.origin, group.id if layout.id or layout.document else None, _filled(group.parts.values()))
            for group in layout.groups().values()
        ]
    entries = []
    for number, record in rows.records:
        with located(rows.place(number)):
            key = next((key for key in ("parts", "summary", "text") if key in record), None)
            if key is None and "documents" not in record:
                raise InputError(f"there is no 'summary' or 'text'. The keys are: {', '.join(record) or 'none'}.")
            parts = _filled(parse_parts(record.get(key or "summary"), key or "summary"))
        # An example's id defaults to its line number, and its prediction carries that.
        id = record.get("id") if record.get("id") not in (None, "") else number if "documents" in record else None
        entries.append(_Entry(rows.place(number), None if id is None else str(id), parts))
    return entries


def _filled(parts: Iterable[Part]) -> list[Part]:
    return [part for part in parts if part.text]
