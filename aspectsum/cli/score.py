"""Mean stemmed ROUGE F1, from 0 to 100.

Each file is plain text with one summary a line, or JSON Lines (.jsonl): the predictions that `test` and
`predict` write, or examples with a `summary`. Two JSON Lines files with ids are matched by id.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aspectsum.cli.options import Parser
from aspectsum.cli.tables import score_table
from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Part, parse_parts
from aspectsum.data.files import read_lines, read_records
from aspectsum.errors import InputError, located
from aspectsum.metrics.rouge import NAMES, report, score_parts
from aspectsum.progress import progress


@dataclass
class _Entry:
    line: int
    id: str | None
    parts: list[Part]


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("predictions", metavar="PREDICTIONS", type=Path)
    parser.add_argument("references", metavar="REFERENCES", type=Path)
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    options = parser.parse_args(arguments)
    scores = score_files(options.predictions, options.references)
    print(json.dumps(scores, ensure_ascii=False) if options.json else score_table(scores))


def score_files(predictions: Path, references: Path) -> dict[str, float]:
    pairs = _pair(predictions, references)
    aspects = Aspects.commonest(part.aspect for _, wanted in pairs for part in wanted.parts if part.aspect)
    sums = {aspect: np.zeros(len(NAMES) + 1) for aspect in [None, *aspects.names]}
    for written, wanted in progress(pairs, "Scoring"):
        if not wanted.parts:
            raise InputError(f"{references}, line {wanted.line}: the reference is empty, but its prediction is not.")
        for aspect, scores in score_parts(written.parts, wanted.parts):
            sums[aspect and aspects.spell(aspect)] += (*scores, 1)
    return report(sums)


def _pair(predictions: Path, references: Path) -> list[tuple[_Entry, _Entry]]:
    written, wanted = _read(predictions), _read(references)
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


def _pair_by_id(
    predictions: Path, written: list[_Entry], references: Path, wanted: list[_Entry]
) -> list[tuple[_Entry, _Entry]]:
    wanted = [entry for entry in wanted if entry.parts]
    for path, entries, other_path, others in (
        (predictions, written, references, wanted),
        (references, wanted, predictions, written),
    ):
        counts, known = Counter(entry.id for entry in entries), {entry.id for entry in others}
        for entry in entries:
            if counts[entry.id] > 1:
                raise InputError(f"{path}, line {entry.line}: the id {entry.id!r} occurs more than once.")
            if entry.id not in known:
                raise InputError(f"{path}, line {entry.line}: {other_path} has no summary with the id {entry.id!r}.")
    by_id = {entry.id: entry for entry in wanted}
    return [(entry, by_id[entry.id]) for entry in written]


def _read(path: Path) -> list[_Entry]:
    if path.suffix.lower() not in (".jsonl", ".ndjson", ".json"):
        lines = enumerate(map(str.strip, read_lines(path)), start=1)
        return [_Entry(number, None, [Part(None, line)] if line else []) for number, line in lines]
    entries = []
    for number, record in read_records(path):
        with located(f"{path}, line {number}"):
            key = next((key for key in ("parts", "summary", "text") if key in record), None)
            if key is None and "documents" not in record:
                raise InputError(f"there is no 'summary' or 'text'. The keys are: {', '.join(record) or 'none'}.")
            parts = [part for part in parse_parts(record.get(key or "summary"), key or "summary") if part.text]
        # An example's id defaults to its line number, and its prediction carries that.
        id = record.get("id") if record.get("id") not in (None, "") else number if "documents" in record else None
        entries.append(_Entry(number, None if id is None else str(id), parts))
    return entries
