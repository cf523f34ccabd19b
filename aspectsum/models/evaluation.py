"""Scoring a model on examples with references."""

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch

from aspectsum.data.example import Example, Summary
from aspectsum.errors import InputError
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.detection import Detection
from aspectsum.metrics.summaries import Length, Rouge

if TYPE_CHECKING:
    from aspectsum.models.summarizer import Summarizer


def merge_metrics(changes: Mapping[str, SummaryMetric | None]) -> dict[str, SummaryMetric]:
    """The default metrics, with `changes` added, replacing or, where None, removed by name."""
    defaults = {"rouge": Rouge(), "length": Length()}
    for name, metric in changes.items():
        if not isinstance(metric, SummaryMetric) and (metric is not None or name not in defaults):
            raise InputError(f"metrics.{name} must be a SummaryMetric: the defaults are {', '.join(defaults)}.")
    return {name: metric for name, metric in (defaults | dict(changes)).items() if metric is not None}


class Evaluation:
    """One run over a split.

    Every example is summarized twice: with the reference's labels as the request ("given_plan"), and with
    no request ("own_plan"). The first is told much of the answer, so the two are never mixed.

    Attributes:
        summaries: What the model wrote for each plan, in input order.
    """

    def __init__(self, model: "Summarizer") -> None:
        self.model = model
        self.summaries: dict[str, list[Summary]] = {}
        self._metrics: dict[str, list[SummaryMetric]] = {}
        self._detection: dict[str, Detection] = {}

    def update(self, given: Sequence[Example]) -> None:
        inference = self.model.inference()
        examples = [self.model.encoder.aspects.respell(example) for example in given]
        labelled = [example for example in examples if example.plan]
        if labelled and self.model.facts.takes_requests:
            asked = [example.replace(aspects=example.plan) for example in labelled]
            self._score("given_plan", inference.summarize(asked, absent="write"), labelled)
        unasked = [example.replace(aspects=None) for example in examples]
        self._score("own_plan", inference.summarize(unasked, absent="write"), examples)
        if labelled and inference.can_detect:
            probabilities = inference.detect([example.replace(aspects=None) for example in labelled])
            self._score_detection(probabilities, labelled)

    def scores(self) -> dict[str, float]:
        """By names such as "own_plan/rouge1", "own_plan/battery/rouge1" and "detection/probe/micro_f1"."""
        rows: dict[str, Sequence[SummaryMetric | Detection]] = {**self._metrics}
        rows |= {f"detection/{name}": [metric] for name, metric in self._detection.items()}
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

    def _score_detection(self, probabilities: torch.Tensor, examples: Sequence[Example]) -> None:
        labels = np.array([self.model.encoder.document_aspects(example) for example in examples])
        present, known = torch.from_numpy(labels).unbind(dim=1)
        predictions = {
            "probe": probabilities > self.model.probes.thresholds.cpu(),
            "constant": self.model.probes.constant_prediction().cpu().expand_as(present),
        }
        for name, predicted in predictions.items():
            self._detection.setdefault(name, Detection(present.size(1))).update(predicted, present, known)
