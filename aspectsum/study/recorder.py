"""The metric that a study adds to `test`, to learn each example's scores."""

import copy
import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor

from aspectsum.data.example import Example, Summary
from aspectsum.data.tables.readers import write_examples
from aspectsum.data.tables.writing import replacing
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.controls import cases_of
from aspectsum.metrics.rouge import References, RougeTotals
from aspectsum.metrics.statistics import Values
from aspectsum.metrics.structure import score_structure
from aspectsum.metrics.summaries import WholeSplitMetric, has_replacements, references_of, unchecked
from aspectsum.text.words import count_words


class Recorder(SummaryMetric):
    """Writes `folder`/values.PLAN.json, and gives no score of its own.

    Args:
        examples_folder: Gets the examples under the hash of their content, so that two runs can be paired.
    """

    def __init__(self, folder: str, examples_folder: str) -> None:
        super().__init__(sync_on_compute=False)
        self.folder, self.examples_folder = Path(folder), Path(examples_folder)
        self.summaries: list[Summary] = []
        self.examples: list[Example] = []
        self.references: References = "best"
        self.whole_split_metrics: list[WholeSplitMetric] = []

    def setup(self, aspects: list[str]) -> None:
        self.aspects = aspects

    def follow(self, metrics: Mapping[str, SummaryMetric]) -> None:
        self.references = references_of(metrics)
        self.whole_split_metrics = [copy.deepcopy(m) for m in metrics.values() if isinstance(m, WholeSplitMetric)]
        for metric in self.whole_split_metrics:
            metric.follow(metrics)

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        self.summaries += summaries
        self.examples += examples

    def compute(self) -> dict[str, Tensor]:
        plan = "given_plan" if self.examples[0].aspects else "own_plan"
        examples = [example.replace(aspects=None) for example in self.examples]
        digest = hashlib.sha256()
        for example in examples:
            digest.update(json.dumps(example.to_json()).encode())
        path = self.examples_folder / f"{digest.hexdigest()[:16]}.jsonl"
        if not path.exists():
            write_examples(path, examples)
        with replacing(self.folder / f"values.{plan}.json") as file:
            record = {"examples": path.name, "aspects": self.aspects, "references": self.references}
            json.dump(record | {"values": self._values()}, file)
        return {}

    def _values(self) -> Values:
        values: Values = defaultdict(lambda: [[] for _ in self.examples])
        rouge = RougeTotals(self.references, self.aspects)
        rows = {"": self.summaries}
        if has_replacements(self.summaries):
            rows["unchecked/"] = list(map(unchecked, self.summaries))
        for row, summaries in rows.items():
            for index, (summary, example) in enumerate(zip(summaries, self.examples, strict=True)):
                values[f"{row}words"][index].append(count_words(summary.text))
                for name, scores in rouge.add(summary.parts, example.summary).items():
                    values[row + name][index] = scores
        labelled = [index for index, example in enumerate(self.examples) if example.plan]
        texts, references = [self.summaries[i].text for i in labelled], [self.examples[i].summary for i in labelled]
        for index, score in zip(labelled, score_structure(texts, references), strict=False):
            values["structure"][index].append(score)
        for metric in self.whole_split_metrics:
            values |= metric.values(cases_of(self.summaries, self.examples))
        return values
