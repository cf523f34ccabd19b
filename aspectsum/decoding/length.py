"""Keeping the parts of a summary about as long as those of the references."""

from collections.abc import Sequence

import torch
from torch import Tensor

from aspectsum.decoding.constraints import Constraint, Hypotheses

# Finite, since the length limit may leave no choice but to close a part.
_TOO_EARLY = -20.0
# Small enough to go on after a stop that ends no sentence, as in "3.5".
_TOO_LATE = -8.0


class PartLength(Constraint):
    """A part stays open until it has its fewest tokens. Past its most, it ends as soon as `FollowRequest` lets it.

    Args:
        limits: (rows, markers + 1, 2), the fewest and the most tokens of the part that each marker opens, and
            last of a summary without markers.
        names: The words that the network confuses with the markers, or -1. Kept from a marker, it would write one.
    """

    def __init__(self, limits: Tensor, markers: range, end: int, names: Sequence[int] = ()) -> None:
        self.limits, self.markers = limits, markers
        self.closers = torch.tensor([*markers, end], device=limits.device)
        self.names = torch.tensor(sorted({*names} - {-1}), dtype=torch.long, device=limits.device)

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        tokens, length = hypotheses.tokens, hypotheses.length
        first = (length - hypotheses.written)[..., None]  # (rows, 1, 1), the place before the summary
        opened = hypotheses.marker_places(self.markers).amax(dim=-1, keepdim=True)  # (rows, beams, 1)
        column = (tokens.gather(-1, opened) - self.markers.start).where(opened > 0, len(self.markers))
        fewest, most = self.limits[hypotheses.rows].gather(1, column.expand(-1, -1, 2)).split(1, dim=-1)
        so_far, closers = length - opened.maximum(first), log_probs.index_select(-1, self.closers)
        may_close = closers.isfinite().any(dim=-1, keepdim=True)
        log_probs += torch.where((so_far >= most) & may_close, _TOO_LATE, 0.0)
        in_its_place = torch.where((so_far < fewest) & may_close, _TOO_EARLY, 0.0)
        log_probs.index_copy_(-1, self.names, log_probs.index_select(-1, self.names) + in_its_place)
        log_probs.index_copy_(-1, self.closers, closers + torch.where(so_far < fewest, _TOO_EARLY, 0.0))
