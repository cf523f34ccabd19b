"""Additive attention scores, e_ti = vᵀ tanh(keys_i + queries_t) (Frermann and Klementiev, eq. 1).

They are computed through tanh(x) = 2σ(2x) - 1, since PyTorch's σ can be nine times as fast as its tanh on a CPU.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from aspectsum.models.pointer.vocabulary import START

# Elements of (target, source, attention) at a time: what a CPU's cache holds, or enough to keep a GPU busy.
_CPU_BLOCK, _GPU_BLOCK = 1 << 17, 1 << 26


def additive_scores(keys: Tensor, queries: Tensor, v: Tensor) -> Tensor:
    """(batch, queries, source), from (batch, 1 or queries, source, attention) and (batch, queries, attention)."""
    return torch.add(2 * queries[:, :, None], keys, alpha=2).sigmoid_() @ (2 * v) - v.sum()


def blockwise_scores(keys: Tensor, queries: Tensor, v: Tensor, lengths: Sequence[tuple[int, int]]) -> Tensor:
    """The same for a whole target, without ever holding batch × target × source × attention.

    Args:
        keys: (batch, source, attention)
        lengths: Each row's source and target length. The scores of padding mean nothing.
    """
    with torch.autocast(keys.device.type, enabled=False):
        return _Blockwise.apply(2 * keys.float(), 2 * queries.float(), 2 * v.float(), lengths) - v.sum()


class _Blockwise(torch.autograd.Function):
    """vᵀ σ(keys + queries). The backward pass computes each block again: that beats reading it from memory."""

    @staticmethod
    def forward(context: Any, keys: Tensor, queries: Tensor, v: Tensor, lengths: Sequence[tuple[int, int]]) -> Tensor:
        context.save_for_backward(keys, queries, v)
        context.lengths = lengths
        scores = keys.new_zeros(len(keys), queries.size(1), keys.size(1))
        for rows, steps, words, hidden in _blocks(keys, queries, lengths):
            scores[rows, steps, words] = hidden @ v
        return scores

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        keys, queries, v = context.saved_tensors
        to_keys, to_queries, to_v = map(torch.zeros_like, (keys, queries, v))
        for rows, steps, words, hidden in _blocks(keys, queries, context.lengths):
            upstream = gradient[rows, steps, words]
            to_v += upstream.flatten() @ hidden.flatten(0, 2)
            inner = torch.ops.aten.sigmoid_backward(upstream[..., None], hidden, grad_input=hidden)
            to_keys[rows, words] += inner.sum(dim=1)
            to_queries[rows, steps] += inner.sum(dim=2)
        return to_keys * v, to_queries * v, to_v, None


def _blocks(
    keys: Tensor, queries: Tensor, lengths: Sequence[tuple[int, int]]
) -> Iterator[tuple[slice, slice, slice, Tensor]]:
    """Some rows, steps and words, and σ(keys + queries) for them.

    A CPU takes one row at a time and skips its padding. A GPU waits on kernel launches, so it takes all rows.
    """
    groups = [(slice(row, row + 1), source, target) for row, (source, target) in enumerate(lengths)]
    block = _CPU_BLOCK
    if not _by_row(keys):
        groups, block = [(slice(None), keys.size(1), queries.size(1))], _GPU_BLOCK // len(keys)
    for rows, source, target in groups:
        stride = max(1, block // (target * keys.size(2)))
        for first in range(0, source, stride):
            steps, words = slice(target), slice(first, min(first + stride, source))
            yield rows, steps, words, (keys[rows, None, words] + queries[rows, steps, None]).sigmoid_()


def _by_row(keys: Tensor) -> bool:
    return keys.is_cpu


class Continuation(nn.Module):
    """A bonus for the source words that would continue what has just been written. It is not in the papers.

    Additive attention is slow to learn that two words are the same, and copying a phrase takes that at every
    step. Word i gets a bonus for each of the last few written words that, in a row, also stand before it. The
    decoder's state sets the bonuses, so that it can choose to go elsewhere.

    Training withholds the bonus at half of the steps. Otherwise attention would have to find the aspect's text
    only where a sentence begins, which is too seldom to learn it from.
    """

    WORDS = 3
    WITHHELD = 0.5

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.bonuses = nn.Linear(hidden_size, self.WORDS)
        nn.init.constant_(self.bonuses.bias, 3.0)

    def forward(self, source_before: Tensor, written: Tensor, hidden: Tensor) -> Tensor:
        """(batch, steps, source), from `words_before` the source and the target, and (batch, steps, hidden)."""
        bonuses = self.bonuses(hidden)
        if self.training:
            bonuses = bonuses * (torch.rand_like(bonuses[..., :1]) >= self.WITHHELD)
        matches = (
            source_before[:, None, :, back] == written[:, :, None, back] for back in range(-1, -self.WORDS - 1, -1)
        )
        in_a_row = torch.stack(list(itertools.accumulate(matches, torch.logical_and)), dim=2)
        return (bonuses[:, :, None] @ in_a_row.to(bonuses.dtype))[:, :, 0]


def words_before(ids: Tensor) -> Tensor:
    """(batch, length, 3): the words before each position, the nearest last. START stands before the first."""
    return pad(ids, (Continuation.WORDS, 0), value=START).unfold(1, Continuation.WORDS, 1)[:, :-1]
