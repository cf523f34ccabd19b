"""What an evaluation has left in its folder."""

import functools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aspectsum.data.example import Example, Part, by_aspect, join, parse_parts, references
from aspectsum.data.tables.files import read_records
from aspectsum.data.tables.writing import replacing
from aspectsum.metrics.rouge import NAMES, References, score_text
from aspectsum.metrics.statistics import Sample, Values


class Result:
    """One model's scores in one evaluation."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @functools.cached_property
    def scores(self) -> dict[str, float]:
        scores = read_json(next(self.folder.glob("*/*/scores.json")))
        best = self.recorded.get("best_aspect", {}).get("values", {})
        return scores | {f"best_aspect/{name}": float(np.mean(values)) for name, values in best.items()}

    @functools.cached_property
    def recorded(self) -> dict[str, dict[str, Any]]:
        """What the Recorder wrote for each plan."""
        return {path.name.split(".")[1]: read_json(path) for path in sorted(self.folder.glob("values.*.json"))}

    @property
    def has_summaries(self) -> bool:
        """A model that only segments writes none."""
        return bool(self.recorded)

    def predictions(self) -> tuple[str, list[list[Part]]]:
        """With the plan given or, if the model takes no request, with its own; and which of the two."""
        path = min(self.folder.glob("*/*/predictions.*_plan.jsonl"), key=lambda path: "given" not in path.name)
        return path.name.split(".")[1], [parse_parts(record["parts"], "parts") for _, record in read_records(path)]

    def by_example(self, score: str) -> tuple[str, Sample] | None:
        """The examples' file and their values, if `score` is their mean. A user's own metric may have its name."""
        plan, _, name = score.partition("/")
        if (values := self.recorded.get(plan, {}).get("values", {}).get(name)) is None:
            return None
        sample = Sample.of(values)
        agrees = math.isclose(sample.mean, self.scores[score], abs_tol=1e-6)
        return (self.recorded[plan]["examples"], sample) if agrees else None


def combine(results: Sequence[Result], score: str) -> tuple[str | None, Sample]:
    """A score over seeds: example by example, with the examples' file, where all were scored on the same ones."""
    found = [values for result in results if (values := result.by_example(score))]
    if len(found) == len(results) and len({examples for examples, _ in found}) == 1:
        return found[0][0], Sample(np.concatenate([sample.values for _, sample in found]), found[0][1].counts)
    return None, Sample(np.array([[result.scores[score]] for result in results], dtype=float), np.ones(1))


def under_every_aspect(examples: Sequence[Example], aspects: Sequence[str]) -> Iterator[Example]:
    """Examples whose plan has all the aspects, so that `test` writes each."""
    for example in examples:
        yield Example(example.documents, dict.fromkeys(aspects, join(example.summary)), id=example.id)


def best_aspect(
    predictions: Sequence[Sequence[Part]], examples: Sequence[Example], several: References = "best"
) -> Values:
    """For each example, the ROUGE of the aspect with the best ROUGE-1 (Frermann and Klementiev, section 5.3)."""
    best = []
    for parts, example in zip(predictions, examples, strict=True):
        texts = [join(group) for group in by_aspect(parts).values()] or [""]
        best.append(max(score_text(text, map(join, references(example.summary)), several) for text in texts))
    return {name: [[scores[index]] for scores in best] for index, name in enumerate(NAMES)}


def read_json(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as file:
        json.dump(content, file)
