"""Keeping a part open until it is long enough."""

import torch
from torch import Tensor

from aspectsum.decoding.constraints import Constraint, Hypotheses

# Finite, since the length limit may leave no choice but to close a part.
_TOO_EARLY = -20.0


class LeastPartLength(Constraint):
    """Neither a marker nor the end comes before a part has its least number of tokens.

    Args:
        least: (rows, markers + 1), for the part that each marker opens, and last for a summary without markers.
    """

    def __init__(self, least: Tensor, markers: range, end: int) -> None:
        self.least, self.markers = least, markers
        self.closers = torch.tensor([*markers, end], device=least.device)

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        tokens, length = hypotheses.tokens, hypotheses.length
        places = torch.arange(tokens.size(-1), device=tokens.device)
        first = (length - hypotheses.written)[..., None]  # (rows, 1, 1), the place before the summary
        written = (places > first) & (places <= length)
        is_marker = written & (tokens >= self.markers.start) & (tokens < self.markers.stop)
        opened = (places * is_marker).amax(dim=-1, keepdim=True)  # (rows, beams, 1)
        column = (tokens.gather(-1, opened) - self.markers.start).where(opened > 0, len(self.markers))
        least = self.least[hypotheses.rows].gather(1, column[..., 0])[..., None]
        penalty = torch.where(length - opened.maximum(first) < least, _TOO_EARLY, 0.0).to(log_probs.dtype)
        log_probs.index_add_(-1, self.closers, penalty.expand(-1, -1, len(self.closers)))
