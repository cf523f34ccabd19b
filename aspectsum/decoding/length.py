"""Keeping the parts of a summary about as long as those of the references."""

import torch
from torch import Tensor

from aspectsum.decoding.constraints import Constraint, Hypotheses
from aspectsum.decoding.step import Markers

# Finite, since the length limit may leave no choice but to close a part.
_TOO_EARLY = -20.0
# Small enough to go on after a stop that ends no sentence, as in "3.5".
_TOO_LATE = -8.0
# From this log-probability of closing on, the network takes its sentence to be over.
_WANTS_TO_CLOSE, _NO_OPENER = -1.6, -8.0


class PartLength(Constraint):
    """A part stays open until it has its fewest tokens. Past its most, it ends as soon as `FollowRequest` lets it.

    A network that is kept from a marker would write a word that resembles it, such as the aspect's name or a piece
    of that. So where it would have closed a part of sentences, it has to begin a new sentence.

    Args:
        limits: (rows, markers + 1, 2), the fewest and the most tokens of the part that each marker opens, and
            last of a summary without markers.
    """

    def __init__(self, limits: Tensor, markers: Markers | None, end: int) -> None:
        markers = markers or Markers(range(0), limits.new_empty(0), ())
        self.limits, self.markers = limits, markers.tokens
        self.closers, self.names, self.openers = (
            torch.tensor(tokens, dtype=torch.long, device=limits.device)
            for tokens in ([*markers.tokens, end], sorted({*markers.names} - {-1}), markers.openers)
        )
        has_sentences = [marker not in markers.phrases for marker in markers.tokens]
        self.has_sentences = torch.tensor([*has_sentences, False], device=limits.device)

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        tokens, length = hypotheses.tokens, hypotheses.length
        first = (length - hypotheses.written)[..., None]  # (rows, 1, 1), the place before the summary
        opened = hypotheses.marker_places(self.markers).amax(dim=-1, keepdim=True)  # (rows, beams, 1)
        column = (tokens.gather(-1, opened) - self.markers.start).where(opened > 0, len(self.markers))
        fewest, most = self.limits[hypotheses.rows].gather(1, column.expand(-1, -1, 2)).split(1, dim=-1)
        so_far, closers = length - opened.maximum(first), log_probs.index_select(-1, self.closers)
        may_close = closers.isfinite().any(dim=-1, keepdim=True)
        log_probs += torch.where((so_far >= most) & may_close, _TOO_LATE, 0.0)
        is_held = (so_far < fewest) & may_close
        if len(self.openers):
            is_over = self.has_sentences[column] & (closers.logsumexp(dim=-1, keepdim=True) > _WANTS_TO_CLOSE)
            penalties = log_probs.new_full(log_probs.shape[-1:], _NO_OPENER).index_fill_(0, self.openers, 0)
            log_probs.addcmul_((is_held & is_over).to(log_probs.dtype), penalties)
        log_probs.index_copy_(-1, self.names, log_probs.index_select(-1, self.names) + _TOO_EARLY * is_held)
        log_probs.index_copy_(-1, self.closers, closers + torch.where(so_far < fewest, _TOO_EARLY, 0.0))
