"""Scoring a model on examples with references."""

import copy
import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from torchmetrics import Metric

from aspectsum.data.example import Example, Part, Summary
from aspectsum.data.text import sentences
from aspectsum.errors import InputError, refuse_misspelling
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.detection import Detection
from aspectsum.metrics.segmentation import Segmentation
from aspectsum.metrics.summaries import Focus, Length, Rouge
from aspectsum.models.inference import Inference
from aspectsum.models.segmentation import score_words

if TYPE_CHECKING:
    from aspectsum.models.summarizer import Summarizer


def merge_metrics(changes: Mapping[str, SummaryMetric | None]) -> dict[str, SummaryMetric]:
    """The default metrics, with `changes` added, replacing or, where None, removed by name."""
    defaults = {"rouge": Rouge(), "length": Length(), "focus": Focus()}
    for name, metric in changes.items():
        if metric is None:
            refuse_misspelling("metrics", name, defaults)
        elif not isinstance(metric, SummaryMetric):
            raise InputError(f"metrics.{name} must be a SummaryMetric or None, not {metric!r:.60}.")
    return {name: metric for name, metric in (defaults | dict(changes)).items() if metric is not None}


class Evaluation:
    """One run over a split.

    Every example is summarized twice: with the reference's labels as the request ("given_plan"), and with
    no request ("own_plan"). The first is told much of the answer, so the two are never mixed.

    Attributes:
        summaries: What the model wrote for each plan, in input order.
        cuts: For each example, the tokens of its documents that did not fit.
    """

    def __init__(self, model: "Summarizer") -> None:
        self.model = model
        self.summaries: dict[str, list[Summary]] = {}
        self.cuts: list[int] = []
        self._metrics: dict[str, list[SummaryMetric]] = {}
        self._detection: dict[str, Detection] = {}
        self._segmentation: dict[str, Segmentation] = {}

    def update(self, given: Sequence[Example]) -> None:
        inference = self.model.inference()
        inference.report_cuts = False  # they are counted once, below
        examples = [self.model.encoder.aspects.respell(example) for example in given]
        self.cuts += [self.model.encoder.codec.read(example.documents).cut for example in examples]
        labelled = [example for example in examples if example.plan]
        if labelled and self.model.facts.takes_requests:
            asked = [example.replace(aspects=example.plan) for example in labelled]
            self._score("given_plan", inference.summarize(asked, absent="write"), asked)
        unasked = [example.replace(aspects=None) for example in examples]
        self._score("own_plan", inference.summarize(unasked, absent="write"), unasked)
        if labelled and inference.can_detect:
            self._score_detection(inference, labelled)
        if inference.can_segment:
            self._score_segmentation(inference, [e for e in examples if len(_segment_aspects(e)) > 1])

    def scores(self) -> dict[str, float]:
        """By names such as "own_plan/rouge1", "own_plan/battery/rouge1" and "detection/probe/micro_f1"."""
        rows: dict[str, Sequence[Metric]] = {**self._metrics}
        rows |= {f"detection/{name}": [metric] for name, metric in self._detection.items()}
        rows |= {f"segmentation/{name}": [metric] for name, metric in self._segmentation.items()}
        return {
            f"{row}/{name}": float(value)
            for row, metrics in rows.items()
            for metric in metrics
            for name, value in metric.compute().items()
        }

    def _score(self, plan: str, summaries: list[Summary], examples: Sequence[Example]) -> None:
        if plan not in self._metrics:
            self._metrics[plan] = copy.deepcopy(list(self.model.metrics.values()))
            for metric in self._metrics[plan]:
                metric.setup(self.model.aspects)
        self.summaries.setdefault(plan, []).extend(summaries)
        for metric in self._metrics[plan]:
            metric.update(summaries, examples)

    def _score_detection(self, inference: Inference, examples: Sequence[Example]) -> None:
        detected = inference.detect([example.replace(aspects=None) for example in examples]) > inference.thresholds
        present, known = self.model.encoder.labels(examples)
        predictions = {
            "probe" if inference.has_probe else "segments": detected,
            "constant": self.model.probes.constant_prediction().cpu().expand_as(present),
        }
        for name, predicted in predictions.items():
            self._detection.setdefault(name, Detection(present.size(1))).update(predicted, present, known)

    def _score_segmentation(self, inference: Inference, examples: Sequence[Example]) -> None:
        """A segment without an aspect is read, but not scored."""
        golds = [[Part(part.aspect, each) for part in e.segments for each in sentences(part.text)] for e in examples]
        texts = score_words(inference, [[part.text for part in gold] for gold in golds], self.model.aspects)
        for example, gold, text in zip(examples, golds, texts, strict=True):
            scored = [part.aspect is not None for part in gold]
            for name, among in (("present", _segment_aspects(example)), ("all", self.model.aspects)):
                words = [[among[index] for index in labels] for labels in text.word_labels(among)]
                columns: tuple[list, ...] = text.sentence_labels(among), words, [part.aspect for part in gold]
                metric = self._segmentation.setdefault(name, Segmentation())
                metric.update(*(list(itertools.compress(column, scored)) for column in columns))


def _segment_aspects(example: Example) -> list[str]:
    """Sorted, since the order in the text would be a hint where scores tie."""
    return sorted({part.aspect for part in example.segments if part.aspect})
