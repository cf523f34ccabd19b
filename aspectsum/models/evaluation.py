"""Scoring a model on examples with references."""

import copy
import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import torch
from torchmetrics import Metric

from aspectsum.data.example import Example, Part, Summary
from aspectsum.errors import InputError, refuse_misspelling
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.detection import Absence, Detection
from aspectsum.metrics.segmentation import Segmentation
from aspectsum.metrics.structure import Structure
from aspectsum.metrics.summaries import Focus, Length, Rouge
from aspectsum.models.inference import Inference
from aspectsum.networks.example_encoder import aspect_labels
from aspectsum.text.sentences import sentences
from aspectsum.training.processes import gather, share_out

if TYPE_CHECKING:
    from aspectsum.models.system import System

log = logging.getLogger(__name__)

T = TypeVar("T")


def merge_metrics(changes: Mapping[str, SummaryMetric | None]) -> dict[str, SummaryMetric]:
    """The default metrics, with `changes` added, replacing or, where None, removed by name."""
    defaults = {"rouge": Rouge(), "length": Length(), "structure": Structure(), "focus": Focus()}
    for name, metric in changes.items():
        if metric is None:
            refuse_misspelling("metrics", name, defaults)
        elif not isinstance(metric, SummaryMetric):
            raise InputError(f"metrics.{name} must be a SummaryMetric or None, not {metric!r:.60}.")
    return {name: metric for name, metric in (defaults | dict(changes)).items() if metric is not None}


def warn_of_cuts(cuts: Sequence[int]) -> None:
    """`cuts` has each input's tokens that did not fit."""
    if count := sum(map(bool, cuts)):
        log.warning(f"{count} of {len(cuts)} inputs are cut to max_source_tokens, by {sum(cuts)} tokens.")


class Evaluation:
    """One run over a split.

    Every example is summarized twice: with the reference's labels as the request ("given_plan"), and with
    no request ("own_plan"). The first is told much of the answer, so the two are never mixed.

    Several processes share the model's work, and then each scores all of it. So no example counts twice,
    and a metric need not know of them.

    Attributes:
        summaries: What the model wrote for each plan, in input order.
        cuts: For each example, the tokens of its documents that did not fit.
    """

    def __init__(self, model: "System") -> None:
        self.model = model
        self.summaries: dict[str, list[Summary]] = {}
        self.cuts: list[int] = []
        self._rows: dict[str, Sequence[Metric]] = {}

    def update(self, given: Sequence[Example]) -> None:
        inference = self.model.inference()
        examples = list(map(inference.aspects.respell, given))
        labelled = [example for example in examples if example.plan]
        if inference.can_write or self.model.extraction:
            if labelled and inference.takes_requests:
                self._score("given_plan", inference, [example.replace(aspects=example.plan) for example in labelled])
            self._score("own_plan", inference, [example.replace(aspects=None) for example in examples])
        if labelled and inference.detector:
            self._score_detection(inference, labelled)
        cuts = {key: cut for own in gather(inference.cuts, self.model._trainer) for key, cut in own.items()}
        self.cuts += [cuts.get(example.documents, 0) for example in examples]
        if inference.can_segment and (segmented := [e for e in examples if len(_segment_aspects(e)) > 1]):
            self._score_segmentation(inference, segmented)

    def scores(self) -> dict[str, float]:
        """By names such as "own_plan/rouge1", "own_plan/battery/rouge1" and "detection/probe/micro_f1"."""
        return {
            f"{row}/{name}": float(value)
            for row, metrics in self._rows.items()
            for metric in metrics
            for name, value in metric.compute().items()
        }

    def _update(self, row: str, fresh: Sequence[Metric], *values: object) -> None:
        """Update the metrics of `row`, which are the `fresh` ones the first time."""
        for metric in self._rows.setdefault(row, fresh):
            metric.distributed_available_fn = lambda: False
            metric.update(*values)

    def _shared(self, work: Callable[[Sequence[Example]], Sequence[T]], examples: Sequence[Example]) -> list[T]:
        return share_out(work, examples, self.model._trainer)

    def _summary_metrics(self) -> list[SummaryMetric]:
        metrics = copy.deepcopy(list(self.model.metrics.values()))
        for metric in metrics:
            metric.setup(self.model.aspects)
        return metrics

    def _score(self, plan: str, inference: Inference, examples: Sequence[Example]) -> None:
        summaries = self._shared(lambda own: inference.summarize(own, "write", self.model.extraction), examples)
        self.summaries.setdefault(plan, []).extend(summaries)
        self._update(plan, self._summary_metrics(), summaries, examples)

    def _score_detection(self, inference: Inference, examples: Sequence[Example]) -> None:
        def decide(own: Sequence[Example]) -> list[dict[str, list[bool]]]:
            scores = inference.detect(own)
            found = inference.detections(own, scores) | {"constant": inference.constant.expand_as(scores)}
            rows = {f"detection/{name}": row for name, row in found.items()}
            rows |= {"absence": inference.missing(scores)} if inference.can_rule_out else {}
            return [{name: row[index].tolist() for name, row in rows.items()} for index in range(len(own))]

        decisions = self._shared(decide, examples)
        present, known = aspect_labels(examples, inference.aspects, self.model.omitted_aspects)
        for row in decisions[0]:
            metric = Absence() if row == "absence" else Detection(present.size(1))
            self._update(row, [metric], torch.tensor([own[row] for own in decisions]), present, known)

    def _score_segmentation(self, inference: Inference, examples: Sequence[Example]) -> None:
        """A segment without an aspect is read, but not scored."""
        golds = list(map(_gold, examples))
        texts = share_out(inference.score_segments, golds, self.model._trainer)
        for example, parts, text in zip(examples, golds, texts, strict=True):
            gold = [part.aspect for part in parts]
            for name, among in (("present", _segment_aspects(example)), ("all", self.model.aspects)):
                words = [[among[index] for index in labels] for labels in text.word_labels(among)]
                columns: tuple[list, ...] = text.sentence_labels(among), words, gold
                scored = (list(itertools.compress(column, gold)) for column in columns)
                self._update(f"segmentation/{name}", [Segmentation()], *scored)


def _gold(example: Example) -> list[Part]:
    return [Part(part.aspect, sentence) for part in example.segments for sentence in sentences(part.text)]


def _segment_aspects(example: Example) -> list[str]:
    """Sorted, since the order in the text would be a hint where scores tie."""
    return sorted({part.aspect for part in example.segments if part.aspect})
