"""Costs for content words that a summary has already, or that its source lacks."""

from collections.abc import Mapping

import torch
from torch import Tensor

from aspectsum.decoding.constraints import Constraint, Hypotheses
from aspectsum.text.content import is_content_word, without_ending

# A token of this many letters is a piece of too many words to say anything.
_SHORT_PIECE = 2


def content_roots(token_texts: Mapping[int, str]) -> Tensor:
    """For each token id, a number that the forms of one content word share, or 0. The last stands for all later ids."""
    roots, numbers = [0] * (max(token_texts, default=0) + 2), dict[str, int]()
    for token, text in token_texts.items():
        if len(word := text.strip().lower()) > _SHORT_PIECE and word.isalpha() and is_content_word(word):
            roots[token] = numbers.setdefault(without_ending(word), len(numbers) + 1)
    return torch.tensor(roots)


class RepeatPenalty(Constraint):
    """A content word loses `cost` for each time that the summary has its token already."""

    def __init__(self, roots: Tensor, cost: float) -> None:
        self.changes = (roots > 0).float() * -cost

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        changes = self.changes[hypotheses.tokens.clamp(max=len(self.changes) - 1)]
        log_probs.scatter_add_(-1, hypotheses.tokens, changes * (hypotheses.places > 0))


class NoveltyPenalty(Constraint):
    """A content word loses `cost` unless its row of `source`, which is padded with -1, has a form of it."""

    def __init__(self, roots: Tensor, source: Tensor, cost: float) -> None:
        is_new = torch.ones(len(source), len(roots), dtype=torch.bool, device=roots.device)
        is_new.scatter_(1, roots[source.clamp(max=len(roots) - 1)], False)[:, 0] = False
        self.changes = is_new[:, None, roots[:-1]].float() * -cost  # (rows, 1, tokens)

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        log_probs[..., : self.changes.size(-1)] += self.changes[hypotheses.rows]
