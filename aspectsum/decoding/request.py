"""Making a summary follow its request."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from aspectsum.decoding.constraints import Constraint, Hypotheses
from aspectsum.decoding.step import Markers

#: A part is at least its marker and one token of text.
LEAST_PART = 2
# Finite, so that it can be multiplied by 0. That is many times as fast as a mask over the vocabulary.
_AS_GOOD_AS_NEVER = -1e9


class FollowRequest(Constraint):
    """The probability of all the markers and the end goes to the request's next marker, and after the last to the end.

    A summary opens with a marker, and no part is empty. Near the length limit a part is closed, so that each
    one still to come keeps half of an equal share. A row with no request chooses its own markers.

    A marker starts as the embedding of its aspect's name, so a briefly trained network gives it a share of that
    word's probability. Inside a sentence the share goes back to the word, and the part stays open. It also writes
    the word where it means the marker, as in "very clean food The breakfast", so no sentence may begin after the word.

    Args:
        limits: (rows, 1), the most tokens of each row.
        opening: How many of those come before the first marker.
    """

    def __init__(self, markers: Markers, end: int, limits: Tensor, opening: int) -> None:
        self.markers = markers.tokens
        self.closers = torch.tensor([*markers.tokens, end], device=limits.device)
        self.blank, self.stops, self.trailing, self.phrases = (
            torch.tensor(tokens, dtype=torch.long, device=limits.device)
            for tokens in (markers.blank, markers.stops, [*markers.blank, *markers.trailing], markers.phrases)
        )
        self.capitals = torch.tensor(markers.capitals, dtype=torch.long, device=limits.device)
        confused = {name: marker for marker, name in zip(markers.tokens, markers.names, strict=False) if name >= 0}
        self.names, self.named = torch.tensor(
            [[*confused], [*confused.values()]], dtype=torch.long, device=limits.device
        )
        self.absent = None if markers.absent is None else pad(markers.absent, (0, 1))
        self.due = pad(markers.request.where(markers.request >= 0, end), (0, 1), value=end)
        self.parts = (markers.request >= 0).sum(dim=1, keepdim=True)
        self.limits = limits
        self.reserve = ((limits - opening) // (2 * self.parts.clamp(min=1))).clamp(min=LEAST_PART)

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        rows = hypotheses.rows
        opened, filled, in_sentence = self._progress(hypotheses)  # (rows, beams)
        to_come = (self.parts[rows] - opened).clamp(min=0)
        room = self.limits[rows] - hypotheses.written
        spare = room - to_come * self.reserve[rows]
        begins = opened == 0

        closers = log_probs.index_select(-1, self.closers)  # (rows, beams, markers + 1)
        due = self.due[rows].gather(1, opened.clamp(max=self.due.size(1) - 1))
        requested = closers.logsumexp(dim=-1, keepdim=True).where(self.closers == due[..., None], -torch.inf)
        is_end = self.closers == self.closers[-1]
        chosen = closers.where(torch.where(is_end, ~begins[..., None], room[..., None] >= LEAST_PART), -torch.inf)
        if self.absent is not None:
            chosen = chosen.masked_fill(self.absent[rows, None], -torch.inf)
        must_close, must_fill = begins | (filled & (spare <= 0)), ~filled & (spare <= 1)
        may_close = must_close | (filled & ~in_sentence)
        closers = requested.where(self.parts[rows, None] > 0, chosen).where(may_close[..., None], -torch.inf)

        meant_words = log_probs.index_select(-1, self.named).where(in_sentence[..., None], -torch.inf)
        log_probs.index_copy_(-1, self.names, log_probs.index_select(-1, self.names).logaddexp(meant_words))
        after_name = _is_among(hypotheses.tokens.index_select(-1, hypotheses.length), self.names)  # (rows, beams, 1)
        penalties = log_probs.new_zeros(log_probs.size(-1)).index_fill_(0, self.capitals, _AS_GOOD_AS_NEVER)
        log_probs.addcmul_(after_name.to(log_probs.dtype), penalties)
        log_probs += torch.where(must_close, -torch.inf, 0.0)[..., None]
        blank = log_probs.index_select(-1, self.blank).where(~must_fill[..., None], -torch.inf)
        log_probs.index_copy_(-1, self.blank, blank).index_copy_(-1, self.closers, closers)

    def _progress(self, hypotheses: Hypotheses) -> tuple[Tensor, Tensor, Tensor]:
        """How many parts each hypothesis has opened, whether the last has text, and whether it is inside a sentence."""
        tokens, places, markers = hypotheses.tokens, hypotheses.places, hypotheses.marker_places(self.markers)
        last_marker = markers.amax(dim=-1, keepdim=True)
        filled = ((places > last_marker) & ~_is_among(tokens, self.blank)).any(dim=-1)
        latest = tokens.gather(-1, (places * ~_is_among(tokens, self.trailing)).amax(dim=-1, keepdim=True))
        in_sentence = filled & ~_is_among(latest[..., 0], self.stops) & (len(self.stops) > 0)
        in_sentence &= ~_is_among(tokens.gather(-1, last_marker)[..., 0], self.phrases)
        return (markers > 0).sum(dim=-1), filled, in_sentence


def _is_among(tokens: Tensor, among: Tensor) -> Tensor:
    """As `torch.isin`, which may sort, and so wait for the device."""
    return (tokens[..., None] == among).any(dim=-1)
