"""From the encoder probe's logits to decisions, as validation data teaches them."""

from collections.abc import Sequence

import torch
from torch import Tensor

# At most this share of the validation examples' aspects falls below the floors.
_FLOOR_MISS_RATE = 0.05
_NEWTON_STEPS = 20

#: The weights of the probe's logit and of the lexicon's, and a constant: the probe alone.
PROBE_ALONE = (1.0, 0.0, 0.0)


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


def floors(scores: Tensor, present: Tensor, fallback: Tensor) -> Tensor:
    """(aspects,), from (examples, aspects). An aspect that no example has gets its `fallback`.

    Each lies the same distance in logits below the median of its aspect, since one aspect's few lowest scores
    would be a matter of luck.
    """
    logits = torch.logit(scores, eps=1e-6).where(present, torch.nan)
    medians = logits.nanmedian(dim=0).values
    distance = (logits - medians).nanquantile(_FLOOR_MISS_RATE, interpolation="lower")
    return (medians + distance).sigmoid().where(present.any(dim=0), fallback)


def constant_prediction(prior: Tensor) -> Tensor:
    """(aspects,) the one answer for all documents that has the best micro-F1, given each aspect's share of them."""
    return prior > (best_threshold(prior, prior) if len(prior) else 0)
