"""The distance d between a probe's output and its target (SALAS, definition 1)."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

DistanceName = Literal["squared", "symmetric_kl"]

# A target of exactly 0 or 1 is infinitely far from every other Bernoulli distribution.
_MARGIN = 1e-4


def squared(logits: Tensor, target: Tensor) -> Tensor:
    """(p - q)², where p = σ(logits)."""
    return (logits.float().sigmoid() - target).square()


def symmetric_kl(logits: Tensor, target: Tensor) -> Tensor:
    """KL(p‖q) + KL(q‖p) between Bernoulli distributions, which is (p - q)(logit p - logit q)."""
    logits, target = logits.float(), target.float().clamp(_MARGIN, 1 - _MARGIN)
    return (logits.sigmoid() - target) * (logits - torch.logit(target))


DISTANCES: dict[DistanceName, Callable[[Tensor, Tensor], Tensor]] = {
    "squared": squared,
    "symmetric_kl": symmetric_kl,
}
