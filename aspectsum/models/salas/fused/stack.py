"""A transformer's encoder or decoder, with the fewest operations that inference needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

Function = Callable[[Tensor], Tensor]
#: From a layer's number and the (tokens, ·) projections of its attention to the (tokens, ·) context.
Attend = Callable[[int, Tensor], Tensor]


@dataclass
class Heads:
    """How many heads have queries, and how many have keys and values. Several of the first may share one of those."""

    queries: int
    keys: int
    size: int
    scale: float

    def split(self, projections: Tensor, rows: int) -> Tensor:
        """From (rows × tokens, heads × size) to (rows, heads, tokens, size)."""
        return projections.view(rows, projections.size(0) // rows, -1, self.size).transpose(1, 2)

    def attend(self, queries: Tensor, keys_and_values: Tensor, mask: Tensor | None, causal: bool = False) -> Tensor:
        """(rows × tokens, heads × size), from two tensors of (rows, heads, tokens, size).

        Unless it is `causal`, query heads that share their keys are stacked, so that those are read once. The mask
        is added to the scores, and has a line for each of the stacked queries.
        """
        rows, heads, tokens, size = queries.shape
        keys, values = keys_and_values.chunk(2, 1)
        shared = heads != self.keys
        if shared and not causal:
            stacked = queries.reshape(rows, self.keys, -1, size)
            context = scaled_dot_product_attention(stacked, keys, values, mask, scale=self.scale).reshape(queries.shape)
        else:
            context = scaled_dot_product_attention(
                queries, keys, values, mask, is_causal=causal, scale=self.scale, enable_gqa=shared
            )
        return context.transpose(1, 2).reshape(rows * tokens, -1)


@dataclass
class Sublayer:
    """Attention or a feed-forward network. `project` is one matrix: queries, keys and values, or gate and input."""

    norm: Function
    project: Function
    output: Function


@dataclass
class Layer:
    """`project_source` gives the keys and values that `cross_attention` reads, from an encoder's states."""

    attention: Sublayer
    feed_forward: Sublayer
    cross_attention: Sublayer | None = None
    project_source: Function | None = None


@dataclass
class Stack:
    """Runs on (tokens, hidden). Which tokens see each other is up to the caller's attention.

    Attributes:
        embed: From (tokens,) ids and positions to states.
        final_norm: None if each sublayer normalizes its result, and not its input.
        rotary: From (tokens,) positions to the (tokens, head size) cosines and sines of rotary embeddings.
        distance_bias: From a length n to (heads, 2n - 1), what attention adds for a key at 1 - n to n - 1 from a query.
    """

    embed: Callable[[Tensor, Tensor], Tensor]
    layers: Sequence[Layer]
    heads: Heads
    activation: Function
    final_norm: Function | None = None
    rotary: Callable[[Tensor], Sequence[Tensor]] | None = None
    distance_bias: Callable[[int], Tensor] | None = None

    def __call__(
        self, tokens: Tensor, positions: Tensor, attend: Attend, attend_source: Attend | None = None
    ) -> Tensor:
        states = self.embed(tokens, positions)
        if self.rotary:
            attend = self._rotated(attend, *self.rotary(positions))
        for number, layer in enumerate(self.layers):
            states = self._add(layer.attention, states, partial(attend, number))
            if layer.cross_attention and attend_source:
                states = self._add(layer.cross_attention, states, partial(attend_source, number))
            states = self._add(layer.feed_forward, states, self.activation)
        return self.final_norm(states) if self.final_norm else states

    def _add(self, sublayer: Sublayer, states: Tensor, mix: Function) -> Tensor:
        if self.final_norm:
            return sublayer.output(mix(sublayer.project(sublayer.norm(states)))).add_(states)
        return sublayer.norm(sublayer.output(mix(sublayer.project(states))).add_(states))

    def _rotated(self, attend: Attend, cosines: Tensor, sines: Tensor) -> Attend:
        """`attend`, after turning each pair (x, y) of a query or key to (x cos - y sin, y cos + x sin) (RoFormer)."""
        heads, halves = self.heads, (len(cosines), 1, 2, -1)
        cosines, (first, second) = cosines.view(halves), sines.view(halves).chunk(2, 2)
        sines = torch.cat([-first, second], dim=2)

        def rotate_and_attend(number: int, projections: Tensor) -> Tensor:
            pairs = projections.view(len(cosines), -1, 2, heads.size // 2).narrow(1, 0, heads.queries + heads.keys)
            swapped = pairs.flip(2)
            pairs.mul_(cosines).addcmul_(swapped, sines)
            return attend(number, projections)

        return rotate_and_attend
