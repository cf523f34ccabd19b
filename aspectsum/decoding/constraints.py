"""What the search may not write. Each constraint works on all hypotheses at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.specs import Configurable


@dataclass
class Hypotheses:
    """The live hypotheses of a search.

    Attributes:
        tokens: (rows, beams, steps + 1). The start token, then `length` tokens, then filler.
        length: (1,), how many steps have been taken.
        rows: (rows,), each row's index in the batch. Finished rows are dropped as the search goes on.
        written: (rows, 1), how many of the tokens are the summary's: all, unless a request stands before it.
    """

    tokens: Tensor
    length: Tensor
    rows: Tensor
    written: Tensor

    @cached_property
    def places(self) -> Tensor:
        """(rows, 1, steps + 1), each place in `tokens` that holds a token of the summary, and 0 for any other."""
        places = torch.arange(self.tokens.size(-1), device=self.tokens.device)
        return places * ((places > (self.length - self.written)[..., None]) & (places <= self.length))

    def marker_places(self, markers: range) -> Tensor:
        """(rows, beams, steps + 1), the `places` that hold one of `markers`."""
        return self.places * ((self.tokens >= markers.start) & (self.tokens < markers.stop))


class Constraint(Configurable, ABC):
    """Changes the scores of the next token.

    So that the search can run ahead of the device, `__call__` should use tensor operations alone: no `item()`,
    and no `if` on a tensor's value.
    """

    def setup(self, batch: Batch, tokenize: Callable[[str], Tensor]) -> None:
        """Get ready for a batch. `tokenize` gives a text's ids as (rows, tokens), without special tokens.

        They differ between rows where a pointer-generator copies a word that it does not know.
        """

    @abstractmethod
    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        """Change (rows, beams, vocabulary) `log_probs` in place. A token at -inf is never written."""


class Ban(Constraint):
    """None of `tokens`."""

    def __init__(self, tokens: Sequence[int], device: torch.device) -> None:
        self.tokens = torch.tensor(tokens, dtype=torch.long, device=device)

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        log_probs.index_fill_(-1, self.tokens, -torch.inf)


class MinLength(Constraint):
    """No end token before `length` others."""

    def __init__(self, length: int, end: int) -> None:
        self.length = length
        self.end = end

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        log_probs[..., self.end].masked_fill_(hypotheses.written < self.length, -torch.inf)


class NoRepeatNgram(Constraint):
    """No run of `size` tokens twice, unless one of them is `exempt`."""

    def __init__(self, size: int, exempt: range = range(0)) -> None:
        self.size = size
        self.exempt = exempt

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        tokens, size = hypotheses.tokens, self.size
        if tokens.size(-1) < size:
            return
        ngrams = tokens.unfold(-1, size, 1)  # (rows, beams, ngrams, size)
        begun = hypotheses.length + 2 - size  # where the n-gram that the next token completes begins
        current = ngrams.index_select(2, begun.clamp(0, ngrams.size(2) - 1))
        complete = torch.arange(ngrams.size(2), device=tokens.device) < begun
        repeats = (ngrams[..., :-1] == current[..., :-1]).all(dim=-1) & complete
        if self.exempt:
            repeats &= ((ngrams < self.exempt.start) | (ngrams >= self.exempt.stop)).all(dim=-1)
        log_probs.scatter_add_(-1, ngrams[..., -1], torch.where(repeats, -torch.inf, 0.0))


class Forced(Constraint):
    """Each row begins with its `tokens`, at no cost. They are (rows, tokens), and end in at least one -1."""

    def __init__(self, tokens: Tensor) -> None:
        self.tokens = tokens

    def __call__(self, log_probs: Tensor, hypotheses: Hypotheses) -> None:
        due = self.tokens[hypotheses.rows].index_select(1, hypotheses.length.clamp(max=self.tokens.size(1) - 1))
        due = due[..., None].expand(-1, log_probs.size(1), -1)  # (rows, beams, 1)
        log_probs += torch.where(due >= 0, -torch.inf, 0.0)
        log_probs.scatter_(-1, due.clamp(min=0), log_probs[..., :1].where(due < 0, 0))
