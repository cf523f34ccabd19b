"""BART's decoding step, on transformers' own modules and weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import dropout, scaled_dot_product_attention

from aspectsum.decoding import Step


def embed(stack: Any, tokens: Tensor, positions: Tensor) -> Tensor:
    """What the first layer of BART's encoder or decoder reads. transformers' own takes no positions."""
    table = stack.embed_positions
    states = stack.embed_tokens(tokens) + table.weight.index_select(0, positions + table.offset)
    return dropout(stack.layernorm_embedding(states), stack.dropout, stack.training)


class BartStep(Step):
    """Each row's beams share one copy of the source's keys and values, and one cache that is never reordered.

    The cache has a slot for every position and beam. A hypothesis attends to the slots that its ancestors
    wrote, so when beams change places only that small mask moves.
    """

    static = True

    def __init__(
        self,
        decoder: Any,
        head: Callable[[Tensor], Tensor],
        memory: Tensor,
        source_mask: Tensor,
        beams: int,
        length: int,
    ) -> None:
        """`head` turns states into log-probabilities, and `length` is the most steps."""
        self.decoder = decoder
        self.head = head
        self.heads = decoder.config.decoder_attention_heads
        rows, _, hidden = memory.shape
        self.source = [  # for each layer, keys and values of (rows, heads, source, head size)
            [self._split(project(memory)).contiguous() for project in (cross.k_proj, cross.v_proj)]
            for cross in (layer.encoder_attn for layer in self.decoder.layers)
        ]
        shape = rows, self.heads, length, beams, hidden // self.heads
        self.cache = [[memory.new_zeros(shape), memory.new_zeros(shape)] for _ in self.decoder.layers]
        # Masks are added to the attention scores: 0 where a hypothesis may look, and -inf elsewhere.
        self.source_mask = source_mask[:, None, None].to(memory.dtype).log()
        self.ancestry = memory.new_full((rows, beams, length, beams), -torch.inf)
        self.current_slot = torch.eye(beams, dtype=memory.dtype, device=memory.device).log()[:, None]

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        ancestry = self.ancestry[:, :, :horizon]
        ancestry.copy_(ancestry.gather(1, origins[..., None, None].expand_as(ancestry)))
        ancestry.index_copy_(2, position, self.current_slot.expand(len(tokens), -1, -1, -1))
        visible = ancestry.flatten(2)[:, None]  # (rows, 1, beams, horizon × beams)

        states = embed(self.decoder, tokens, position)  # (rows, beams, hidden)
        for layer, cache, source in zip(self.decoder.layers, self.cache, self.source, strict=True):
            for slots, project in zip(cache, (layer.self_attn.k_proj, layer.self_attn.v_proj), strict=True):
                slots.index_copy_(2, position, self._split(project(states))[:, :, None])
            written = [slots[:, :, :horizon].flatten(2, 3) for slots in cache]
            states = layer.self_attn_layer_norm(states + self._attend(layer.self_attn, states, written, visible))
            context = self._attend(layer.encoder_attn, states, source, self.source_mask)
            states = layer.encoder_attn_layer_norm(states + context)
            states = layer.final_layer_norm(states + layer.fc2(layer.activation_fn(layer.fc1(states))))
        return self.head(states)

    def keep(self, rows: Tensor) -> None:
        self.source_mask, self.ancestry = self.source_mask[rows], self.ancestry[rows]
        for pair in (*self.source, *self.cache):  # one at a time, so that the old and the new never both exist
            pair[:] = [tensor.index_select(0, rows) for tensor in pair]

    def _attend(self, attention: Any, states: Tensor, keys_and_values: list[Tensor], mask: Tensor) -> Tensor:
        """The beams are the queries of one attention problem."""
        keys, values = keys_and_values
        context = scaled_dot_product_attention(self._split(attention.q_proj(states)), keys, values, mask)
        return attention.out_proj(context.transpose(1, 2).flatten(2))

    def _split(self, states: Tensor) -> Tensor:
        """From (rows, length, hidden) to (rows, heads, length, head size)."""
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2)
