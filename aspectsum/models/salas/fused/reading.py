"""Running a stack over whole sources: as an encoder, or as a decoder that has none."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from aspectsum.devices import large_zeros
from aspectsum.models.salas.forward.packing import Layout
from aspectsum.models.salas.fused.stack import Stack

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


def read_causally(stack: Stack, tokens: Tensor, sources: Layout, start: Tensor) -> Tensor:
    """(sources, longest, ·) from (tokens,): each token's final state, and then each layer's keys and values.

    Args:
        start: (tokens, ·), the same for tokens that stand before every source. The result begins with them.
    """
    heads, shared = stack.heads, len(start)
    size, layers = 2 * heads.keys * heads.size, len(stack.layers)
    widths = [start.size(1) - layers * size, *[size] * layers]
    memory = large_zeros(start, len(sources.lengths), shared + max(sources.lengths), start.size(1))
    memory[:, :shared] = start
    states, *kept = memory.flatten(0, 1).split(widths, 1)
    earlier = [pad(each, (heads.queries * heads.size, 0)) for each in start.split(widths, 1)[1:]]  # with idle queries

    def attend_causally(number: int, projections: Tensor) -> Tensor:
        """From and to (rows, tokens, ·)."""
        rows = len(projections)
        whole = torch.cat([earlier[number].expand(rows, -1, -1), projections], dim=1).flatten(0, 1)
        queries, keys_and_values = heads.split(whole, rows).tensor_split([heads.queries], 1)
        return heads.attend(queries, keys_and_values, None, causal=True).unflatten(0, (rows, -1))[:, shared:]

    def read(group: Tensor, layout: Layout, places: Tensor) -> None:
        def attend(number: int, projections: Tensor) -> Tensor:
            kept[number].index_copy_(0, places, projections[:, -size:])
            if projections.is_cpu:
                return _joined([attend_causally(number, each[None])[0] for each in projections.split(layout.lengths)])
            return layout.pack(attend_causally(number, layout.pad(projections)))

        states.index_copy_(0, places, stack(group, shared + layout.positions, attend))

    unread = sources.pack(torch.arange(len(states), device=tokens.device).view(len(memory), -1)[:, shared:])
    for group, layout in _groups(tokens, sources.lengths):
        read(group, layout, unread[: len(group)])
        unread = unread[len(group) :]
    return memory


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
