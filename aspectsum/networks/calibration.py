"""From the encoder probe's logits to decisions, as validation data teaches them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from aspectsum.specs import Record

# The absence thresholds drop at most this share of the present aspects,
# and must catch this much more of the absent ones.
_MOST_MISSED, _LEAST_GAIN = 0.1, 0.2
_NEWTON_STEPS = 20

#: The weights of the probe's logit and of the lexicon's, and a constant: the probe alone.
PROBE_ALONE = (1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Calibration(Record):
    """How the encoder probe's logits become decisions. It is stored beside the weights, and is not one of them.

    Attributes:
        absence_thresholds: For each aspect, the probability below which it is absent.
        threshold: The probability above which an aspect is detected. The aspects share it, since a validation
            split seldom has enough examples of each to choose one apiece.
        blend: The weights of the probe's logit and of the lexicon's, and a constant.
        probe_threshold: The threshold for the probe alone. None until it has been blended with the lexicon.
    """

    absence_thresholds: Sequence[float]
    threshold: float = 0.5
    blend: Sequence[float] = PROBE_ALONE
    probe_threshold: float | None = None

    @classmethod
    def from_prior(cls, prior: Tensor) -> Self:
        """What serves until validation data says better. `prior` is each aspect's share of the training examples."""
        return cls((prior / 2).tolist())

    @classmethod
    def fit(cls, logits: Tensor, lexical: Tensor, present: Tensor, known: Tensor, prior: Tensor) -> Self:
        """From validation examples. All but `prior` are (examples, aspects)."""
        weights = fit_blend(logits[known], lexical[known], present[known])
        scores = blend(weights, logits, lexical)
        threshold = best_threshold(scores[known], present[known])
        absence = absence_thresholds(scores, present, known, prior.cpu().float() / 2).clamp(max=threshold)
        return cls(absence.tolist(), threshold, weights, best_threshold(logits.sigmoid()[known], present[known]))

    def extended(self, first: int, thresholds: Sequence[float]) -> Self:
        """With these absence thresholds for the aspects from `first` on."""
        return replace(self, absence_thresholds=[*self.absence_thresholds[:first], *thresholds])

    def probabilities(self, logits: Tensor, lexical: Tensor) -> Tensor:
        return blend(self.blend, logits, lexical)


def blend(weights: Sequence[float], logits: Tensor, lexical: Tensor) -> Tensor:
    """The probability that an aspect is present."""
    return (weights[0] * logits + weights[1] * lexical + weights[2]).sigmoid()


def fit_blend(logits: Tensor, lexical: Tensor, present: Tensor) -> list[float]:
    """A logistic regression with a unit Gaussian prior around the probe alone. Each argument is (decisions,)."""
    features = torch.stack([logits, lexical, torch.ones_like(logits)], dim=1).double()
    weights = prior = features.new_tensor(PROBE_ALONE)
    for _ in range(_NEWTON_STEPS):
        predicted = (features @ weights).sigmoid()
        gradient = features.T @ (predicted - present.double()) + weights - prior
        curvature = features.T @ (features * (predicted * (1 - predicted))[:, None]) + torch.eye(len(prior))
        step = torch.linalg.solve(curvature, gradient)
        weights = weights - step / step.norm().clamp(min=1)
    return weights.tolist()


def best_threshold(scores: Tensor, truth: Tensor) -> float:
    """The cut with the highest F1, halfway between the scores on its two sides. Both are (decisions,)."""
    scores, order = scores.sort(descending=True)
    accepted = torch.arange(1, len(scores) + 1, device=scores.device)
    f1 = 2 * truth[order].cumsum(dim=0) / (accepted + truth.sum())
    below = torch.cat([scores[1:], scores.new_zeros(1)])
    best = f1.where(scores > below, 0).argmax()  # no cut runs between equal scores
    return float(scores[best] + below[best]) / 2


def absence_thresholds(scores: Tensor, present: Tensor, known: Tensor, fallback: Tensor) -> Tensor:
    """(aspects,), from (examples, aspects). An aspect that no example has gets its `fallback`.

    Each lies the same distance in logits from the median of its aspect, since one aspect's few lowest scores would
    be a matter of luck. The distance has the least sum of the two error rates, if any gains enough.
    """
    logits = torch.logit(scores, eps=1e-6)
    medians = logits.where(present, torch.nan).nanmedian(dim=0).values
    counted = known & present.any(dim=0)
    distances, order = (logits - medians)[counted].sort()
    truth = present[counted][order]
    missed, caught = (kind.cumsum(dim=0) / kind.sum().clamp(min=1) for kind in (truth, ~truth))
    cuts = (distances[:-1] + distances[1:]) / 2
    gains = (caught - missed)[:-1].where((missed[:-1] <= _MOST_MISSED) & (distances.diff() > 0), 0)
    distance = cuts[gains.argmax()] if (gains > _LEAST_GAIN).any() else -torch.inf
    return (medians + distance).sigmoid().where(present.any(dim=0), fallback)


def constant_prediction(prior: Tensor) -> Tensor:
    """(aspects,) the one answer for all documents that has the best micro-F1, given each aspect's share of them."""
    return prior > (best_threshold(prior, prior) if len(prior) else 0)
