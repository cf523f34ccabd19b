"""A blinded sheet of summaries for people to rate (Frermann and Klementiev, section 5.4), and its key."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

from aspectsum.data.example import Part, by_aspect, join
from aspectsum.data.tables.readers import read_examples
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.study.cells import Cell, write_csv
from aspectsum.study.design import Row
from aspectsum.study.runs import Runs
from aspectsum.text.sentences import sentences
from aspectsum.text.strings import printable

log = logging.getLogger(__name__)


def write_sheet(
    path: Path,
    runs: Runs,
    rows: Sequence[Row],
    seeds: Sequence[int] | None,
    evaluation: str | None,
    count: int,
    aspects: int,
) -> None:
    """A task is one system's summaries of one example: one for each of `aspects` aspects or, with 0, the whole."""
    evaluation = evaluation or next(iter(runs.study.evaluations))
    require_one_of(runs.study.evaluations, evaluation=evaluation)
    require_at_least(1, examples=count)
    require_at_least(0, aspects=aspects)
    key_path = path.with_suffix(".key.csv")
    for each in filter(Path.exists, (path, key_path)):
        raise InputError(f"{each} exists, and ratings may depend on it. Name a new file.")
    rows = [row for row in rows if evaluation in row.evaluations]
    written, files = {}, set()
    for row in rows:
        if not (result := runs.result(row, min(seeds or row.seeds), evaluation)):
            raise InputError(f"{row.name} is not finished. Run the study first, or name other rows with --only.")
        if not result.has_summaries:
            log.info(f"{row.name} writes no summaries, so it is not on the sheet.")
            continue
        plan, written[row.name] = result.predictions()
        files.add(result.recorded[plan]["examples"])
    if not (rows := [row for row in rows if row.name in written]):
        raise InputError(f"None of these rows has summaries in the evaluation {evaluation}. Name others with --only.")
    if len(files) != 1:
        raise InputError("A sheet needs rows that were scored on the same examples. Name them with --only.")
    examples = read_examples(runs.examples_folder / files.pop())
    eligible = [index for index, example in enumerate(examples) if len(set(example.plan)) >= aspects]
    if not eligible:
        raise InputError(f"No example has {aspects} aspects. Lower --aspects.")

    generator = random.Random(0)
    tasks = []
    for index in generator.sample(eligible, min(count, len(eligible))):
        asked = generator.sample(sorted(set(examples[index].plan)), aspects)
        for row in rows:
            parts = _shown(written[row.name][index], asked)
            tasks.append((examples[index], row, generator.sample(parts, len(parts))))
    generator.shuffle(tasks)

    ratings = [*(["aspect"] if aspects else []), "fluency (0-2)", "informativeness (0-2)"]
    sheet: list[list[Cell]] = [["item", "task", "document", "summary", *ratings]]
    key: list[list[Cell]] = [["item", "task", "row", "seed", "example", "aspect"]]
    for task, (example, row, parts) in enumerate(tasks, start=1):
        for part in parts:
            sheet.append([len(sheet), task, "\n\n".join(example.documents), part.text, *[None] * len(ratings)])
            key.append([len(key), task, row.name, min(seeds or row.seeds), example.id, part.aspect])
    write_csv(key_path, key)
    write_csv(path, sheet)
    lines = [f"{len(sheet) - 1} summaries to rate: {path}", f"The key, which raters must not see: {key_path}"]
    if aspects:
        lines.append(f"The aspects to choose from: {', '.join(sorted({a for e in examples for a in e.plan}))}")
    print(*map(printable, lines), sep="\n")


def _shown(parts: Sequence[Part], asked: Sequence[str]) -> list[Part]:
    """A summary without labels is divided among the aspects, as the paper does with lead-2."""
    if not asked:
        return [Part(None, join(parts))]
    groups = by_aspect(parts)
    if None not in groups:
        return [Part(aspect, join(groups.get(aspect, ()))) for aspect in asked]
    split = sentences(join(parts))
    cuts = [len(split) * number // len(asked) for number in range(len(asked) + 1)]
    return [Part(None, " ".join(split[cuts[number] : cuts[number + 1]])) for number in range(len(asked))]
