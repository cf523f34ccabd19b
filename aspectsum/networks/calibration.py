"""From the encoder probe's logits to decisions, as validation data teaches them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from aspectsum.specs import Record

# The absence thresholds drop at most these shares of all the present aspects, and of any one aspect.
_MOST_MISSED, _MOST_MISSED_OF_ONE = 0.1, 0.25
# They must catch this much more of the absent aspects than chance would.
_LEAST_GAIN = 0.2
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
        offsets: What each aspect adds to that constant. Without any, they are 0.
        probe_threshold: The threshold for the probe alone. None until it has been blended with the lexicon.
    """

    absence_thresholds: Sequence[float]
    threshold: float = 0.5
    blend: Sequence[float] = PROBE_ALONE
    probe_threshold: float | None = None
    offsets: Sequence[float] = ()

    @classmethod
    def from_prior(cls, prior: Tensor) -> Self:
        """What serves until validation data says better. `prior` is each aspect's share of the training examples."""
        return cls((prior / 2).tolist())

    @classmethod
    def fit(cls, logits: Tensor, lexical: Tensor, present: Tensor, known: Tensor, prior: Tensor) -> Self:
        """From validation examples. All but `prior` are (examples, aspects)."""
        weights, offsets = fit_blend(logits, lexical, present, known)
        scores = cls((), blend=weights, offsets=offsets).probabilities(logits, lexical)
        threshold = best_threshold(scores[known], present[known])
        absence = absence_thresholds(scores, present, known, prior.cpu().float() / 2).clamp(max=threshold)
        probe_threshold = best_threshold(logits.sigmoid()[known], present[known])
        return cls(absence.tolist(), threshold, weights, probe_threshold, offsets)

    def extended(self, first: int, prior: Tensor, threshold: float | None = None) -> Self:
        """With further aspects from `first` on, whose probes start at `prior`, and are absent below `threshold`."""
        added = self.from_prior(prior).absence_thresholds if threshold is None else [threshold] * len(prior)
        thresholds = [*self.absence_thresholds[:first], *added]
        unscaled = (1 - self.blend[0]) * prior.logit(eps=1e-6)
        offsets = [*(self.offsets or [0.0] * first)[:first], *unscaled.tolist()]
        return replace(self, absence_thresholds=thresholds, offsets=offsets)

    def probabilities(self, logits: Tensor, lexical: Tensor) -> Tensor:
        """That each aspect is present."""
        probe_weight, lexical_weight, constant = self.blend
        offsets = logits.new_tensor(self.offsets or 0.0)
        return (probe_weight * logits + lexical_weight * lexical + constant + offsets).sigmoid()


def fit_blend(logits: Tensor, lexical: Tensor, present: Tensor, known: Tensor) -> tuple[list[float], list[float]]:
    """The `blend` and the `offsets`, by logistic regression with a unit Gaussian prior around the probe alone.

    The probe's weight scales only a logit's distance from its aspect's mean. So a briefly trained probe can be
    amplified without making the common aspects certain. Each argument is (examples, aspects).
    """
    means = ((logits * known).sum(dim=0) / known.sum(dim=0).clamp(min=1)).double()
    shared = torch.stack([logits - means, lexical, torch.ones_like(logits)], dim=-1)[known]
    aspects, truth = known.nonzero()[:, 1], present[known].double()
    features = torch.cat([shared, one_hot(aspects, len(means))], dim=1).double()
    weights = prior = features.new_tensor([*PROBE_ALONE, *[0] * len(means)])
    for _ in range(_NEWTON_STEPS):
        predicted = (means[aspects] + features @ weights).sigmoid()
        gradient = features.T @ (predicted - truth) + weights - prior
        curvature = features.T @ (features * (predicted * (1 - predicted))[:, None]) + torch.eye(len(prior))
        step = torch.linalg.solve(curvature, gradient)
        weights = weights - step / step.norm().clamp(min=1)
    blend, constants = weights.split([len(PROBE_ALONE), len(means)])
    return blend.tolist(), (constants + (1 - blend[0]) * means).tolist()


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

    They share the cut with the least sum of the two error rates. That would rule out a rare aspect always, so each
    keeps most of its own examples. A model that knows only which aspects are rare rules out nothing.
    """
    logits, is_seen = torch.logit(scores, eps=1e-6), present.any(dim=0)
    highest = logits.where(present, torch.nan).nanquantile(_MOST_MISSED_OF_ONE, dim=0, interpolation="lower")
    counted, absent = known & is_seen, known & is_seen & ~present
    ranked, order = logits[counted].sort()

    def share_below_each_cut(weights: Tensor) -> Tensor:
        return (weights * (logits < highest))[counted][order].cumsum(dim=0)[:-1] / weights.sum().clamp(min=1)

    missed, caught = share_below_each_cut(present), share_below_each_cut(absent)
    by_chance = share_below_each_cut(present * absent.sum(dim=0) / present.sum(dim=0).clamp(min=1))
    serves = (missed <= _MOST_MISSED) & (caught - by_chance > _LEAST_GAIN) & (ranked.diff() > 0)
    cuts = (ranked[:-1] + ranked[1:]) / 2
    cut = cuts[(caught - missed).where(serves, -1).argmax()] if serves.any() else logits.new_tensor(-torch.inf)
    return highest.minimum(cut).sigmoid().where(is_seen, fallback)


def constant_prediction(prior: Tensor) -> Tensor:
    """(aspects,) the one answer for all documents that has the best micro-F1, given each aspect's share of them."""
    return prior > (best_threshold(prior, prior) if len(prior) else 0)
