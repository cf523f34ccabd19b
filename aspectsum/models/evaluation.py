"""Scoring a model on examples with references."""

import copy
import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import torch
from pytorch_lightning import Trainer
from torchmetrics import Metric

from aspectsum.data.example import Example, Part, Summary
from aspectsum.errors import InputError
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.detection import Absence, Detection
from aspectsum.metrics.segmentation import Segmentation
from aspectsum.metrics.structure import Structure
from aspectsum.metrics.summaries import (
    AspectAccuracy,
    Controls,
    Focus,
    Length,
    Rouge,
    Support,
    has_replacements,
    unchecked,
)
from aspectsum.networks.calibration import constant_prediction
from aspectsum.networks.example_encoder import Omitted, aspect_labels
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.pipeline.steps import Scorer
from aspectsum.specs import merge_by_name
from aspectsum.text.sentences import sentences
from aspectsum.training.processes import gather, share_out

log = logging.getLogger(__name__)

ScoredPlans = Literal["both", "given", "own"]


def merge_metrics(changes: Mapping[str, SummaryMetric | None]) -> dict[str, SummaryMetric]:
    """The default metrics, with `changes` added, replacing or, where None, removed by name."""
    defaults: dict[str, SummaryMetric] = {
        "rouge": Rouge(),
        "length": Length(),
        "controls": Controls(),
        "aspect_accuracy": AspectAccuracy(),
        "structure": Structure(),
        "focus": Focus(),
        "support": Support(),
    }
    for name, metric in changes.items():
        if not isinstance(metric, SummaryMetric | None):
            raise InputError(f"metrics.{name} must be a SummaryMetric or None, not {metric!r:.60}.")
    return merge_by_name("metrics", defaults, changes)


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

    Args:
        prior: Each aspect's share of the training examples, if the model was trained.
        plans: Which of the two to write. An example that cannot be given a plan gets the model's own in any case.

    Attributes:
        summaries: What the model wrote for each plan, in input order.
        cuts: For each example, the tokens of its documents that did not fit.
    """

    def __init__(
        self,
        metrics: Mapping[str, SummaryMetric],
        omitted: Omitted,
        prior: torch.Tensor | None,
        trainer: Trainer | None,
        plans: ScoredPlans = "both",
    ) -> None:
        self.metrics, self.omitted, self.prior, self.trainer, self.plans = metrics, omitted, prior, trainer, plans
        self.summaries: dict[str, list[Summary]] = {}
        self.cuts: list[int] = []
        self._rows: dict[str, Sequence[Metric]] = {}
        self._unchecked: dict[str, Sequence[Metric]] = {}

    def update(self, pipeline: Pipeline, given: Sequence[Example]) -> None:
        examples = list(map(pipeline.aspects.respell, given))
        labelled = [example for example in examples if example.plan]
        if pipeline.writer:
            gives_plans = self.plans != "own" and not pipeline.request_refusal
            if gives_plans and labelled:
                self._score("given_plan", pipeline, [example.replace(aspects=example.plan) for example in labelled])
            if rest := [e for e in examples if not (self.plans == "given" and gives_plans and e.plan)]:
                self._score("own_plan", pipeline, [example.replace(aspects=None) for example in rest])
        scorer = pipeline.scorer
        if labelled and scorer and scorer.name:
            self._score_detection(pipeline, scorer.name, labelled)
        cuts = {key: cut for gathered in gather(pipeline.cuts, self.trainer) for key, cut in gathered.items()}
        self.cuts += [cuts.get(example.documents, 0) for example in examples]
        if scorer and scorer.scores_sentences and (segmented := [e for e in examples if len(_segment_aspects(e)) > 1]):
            self._score_segmentation(scorer, pipeline.aspects.names, segmented)

    def scores(self) -> dict[str, float]:
        """By names such as "own_plan/rouge1", "own_plan/battery/rouge1" and "detection/probe/micro_f1"."""
        scores: dict[str, float] = {}
        for row, metrics in self._rows.items():
            scores |= {f"{row}/{name}": value for name, value in _computed(metrics).items()}
            for name, value in _computed(self._unchecked.get(row, ())).items():
                if name.rpartition("/")[0] in ("", "per_aspect"):
                    scores[f"{row}/unchecked/{name}"] = value
        return scores

    def _update(self, row: str, make_metrics: Callable[[], Sequence[Metric]], *values: object) -> None:
        if row not in self._rows:
            self._rows[row] = make_metrics()
        for metric in self._rows[row]:
            metric.update(*values)

    def _score(self, plan: str, pipeline: Pipeline, examples: Sequence[Example]) -> None:
        def make_metrics() -> list[SummaryMetric]:
            metrics = copy.deepcopy(list(self.metrics.values()))
            for metric in metrics:
                metric.setup(list(pipeline.aspects.names))
                metric.follow(self.metrics)
            return metrics

        summaries = share_out(lambda share: pipeline.summarize(share, "write"), examples, self.trainer)
        if error := next((summary.error for summary in summaries if summary.error), None):
            raise InputError(f"An input has no summary, so the scores would be wrong. {error}")
        self.summaries.setdefault(plan, []).extend(summaries)
        if plan not in self._unchecked and has_replacements(summaries):
            # Until now the two rows were the same, so the second starts as a copy of the first.
            so_far = self._rows.get(plan) or make_metrics()
            self._unchecked[plan] = copy.deepcopy([m for m in so_far if isinstance(m, Rouge | Length | Focus)])
        self._update(plan, make_metrics, summaries, examples)
        for metric in self._unchecked.get(plan, ()):
            metric.update(list(map(unchecked, summaries)), examples)

    def _score_detection(self, pipeline: Pipeline, name: str, examples: Sequence[Example]) -> None:
        aspects = pipeline.aspects.names

        def decide(share: Sequence[Example]) -> list[dict[str, list[str]]]:
            """For each example and row of the table, the aspects that are chosen."""
            rows = [presence.found_by | {name: presence.found} for presence in pipeline.detect(share)]
            for row, absent in zip(rows, pipeline.absent(share) or (), strict=False):
                row["absence"] = absent
            return rows

        decisions = share_out(decide, examples, self.trainer)
        chosen = {row: torch.tensor([[a in each[row] for a in aspects] for each in decisions]) for row in decisions[0]}
        absent = chosen.pop("absence", None)
        labels = aspect_labels(examples, pipeline.aspects, self.omitted)
        if self.prior is not None:
            chosen["constant"] = constant_prediction(self.prior).expand_as(labels[0])
        for row, found in chosen.items():
            self._update(f"detection/{row}", lambda: [Detection(len(aspects))], found, *labels)
        if absent is not None:
            self._update("absence", lambda: [Absence()], absent, *labels)

    def _score_segmentation(self, scorer: Scorer, aspects: list[str], examples: Sequence[Example]) -> None:
        """A segment without an aspect is read, but not scored."""
        golds = list(map(_gold, examples))
        texts = share_out(lambda share: scorer.score_labelled(share, aspects), golds, self.trainer)
        for example, parts, text in zip(examples, golds, texts, strict=True):
            gold = [part.aspect for part in parts]
            for name, among in (("present", _segment_aspects(example)), ("all", aspects)):
                words = [[among[index] for index in labels] for labels in text.word_labels(among)]
                columns: tuple[list, ...] = text.sentence_labels(among), words, gold
                scored = (list(itertools.compress(column, gold)) for column in columns)
                self._update(f"segmentation/{name}", lambda: [Segmentation()], *scored)


def _computed(metrics: Sequence[Metric]) -> dict[str, float]:
    for metric in metrics:
        metric.distributed_available_fn = lambda: False  # each process has seen every example
    return {name: float(value) for metric in metrics for name, value in metric.compute().items()}


def _gold(example: Example) -> list[Part]:
    return [Part(part.aspect, sentence) for part in example.segments for sentence in sentences(part.text)]


def _segment_aspects(example: Example) -> list[str]:
    """Sorted, since the order in the text would be a hint where scores tie."""
    return sorted({part.aspect for part in example.segments if part.aspect})
