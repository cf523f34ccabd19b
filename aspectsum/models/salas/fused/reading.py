"""Running a stack over whole sources: as an encoder, or as a decoder that has none."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from aspectsum.models.salas.fused.stack import Stack
from aspectsum.models.salas.packing import Layout

# On a CPU, sequences are read in groups of about this many tokens: enough for the kernels, and few for the cache.
_CPU_GROUP = 384


def encode(stack: Stack, tokens: Tensor, lengths: Sequence[int]) -> Tensor:
    """On a CPU, (tokens, hidden) from sequences that are laid end to end."""
    heads, longest = stack.heads, max(lengths)
    bias = stack.distance_bias(longest).unfold(1, longest, 1).flip(1)[None] if stack.distance_bias else None

    def attend_within(projections: Tensor) -> Tensor:
        length = len(projections)
        queries, keys_and_values = heads.split(projections, 1).tensor_split([heads.queries], 1)
        return heads.attend(queries, keys_and_values, None if bias is None else bias[..., :length, :length])

    def read(group: Tensor, layout: Layout) -> Tensor:
        def attend(number: int, projections: Tensor) -> Tensor:
            return _joined(list(map(attend_within, projections.split(layout.lengths))))

        return stack(group, layout.positions, attend)

    return _joined([read(*group) for group in _groups(tokens, lengths)])


def read_causally(stack: Stack, tokens: Tensor, lengths: Sequence[int]) -> Tensor:
    """For each token of sources that are laid end to end, its final state and then each layer's keys and values."""
    heads = stack.heads

    def attend_causally(projections: Tensor, rows: int = 1) -> Tensor:
        queries, keys_and_values = heads.split(projections, rows).tensor_split([heads.queries], 1)
        return heads.attend(queries, keys_and_values, None, causal=True)

    def read(group: Tensor, layout: Layout) -> Tensor:
        kept = []

        def attend(number: int, projections: Tensor) -> Tensor:
            kept.append(projections[:, heads.queries * heads.size :].clone())
            if projections.is_cpu:
                return _joined(list(map(attend_causally, projections.split(layout.lengths))))
            rows = len(layout.lengths)
            return layout.pack(attend_causally(layout.pad(projections).flatten(0, 1), rows).unflatten(0, (rows, -1)))

        return torch.cat([stack(group, layout.positions, attend), *kept], dim=1)

    return _joined([read(*group) for group in _groups(tokens, lengths)])


def _groups(tokens: Tensor, lengths: Sequence[int]) -> Iterator[tuple[Tensor, Layout]]:
    """A GPU takes all the sequences at once."""
    groups: list[list[int]] = [[]]
    for length in lengths:
        if tokens.is_cpu and groups[-1] and sum(groups[-1]) + length > _CPU_GROUP:
            groups.append([])
        groups[-1].append(length)
    return zip(tokens.split(list(map(sum, groups))), (Layout(group, tokens.device) for group in groups), strict=True)


def _joined(pieces: list[Tensor]) -> Tensor:
    return torch.cat(pieces) if len(pieces) > 1 else pieces[0]
