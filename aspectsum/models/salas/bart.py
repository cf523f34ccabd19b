"""BART's decoding step, on transformers' own modules and weights."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from aspectsum.decoding import Step


class BartStep(Step):
    """Each row's beams share one copy of the source's keys and values, and one cache that is never reordered.

    The cache has a slot for every position and beam. A hypothesis attends to the slots that its ancestors
    wrote, so when beams change places only that small mask moves.
    """

    static = True

    def __init__(self, model: Any, memory: Tensor, source_mask: Tensor, beams: int, max_tokens: int) -> None:
        self.model = model
        self.decoder = model.get_decoder()
        self.heads = model.config.decoder_attention_heads
        rows, _, hidden = memory.shape
        self.source = [  # for each layer, keys and values of (rows, heads, source, head size)
            [self._split(project(memory)).contiguous() for project in (cross.k_proj, cross.v_proj)]
            for cross in (layer.encoder_attn for layer in self.decoder.layers)
        ]
        shape = rows, self.heads, max_tokens, beams, hidden // self.heads
        self.cache = [[memory.new_zeros(shape), memory.new_zeros(shape)] for _ in self.decoder.layers]
        # Masks are added to the attention scores: 0 where a hypothesis may look, and -inf elsewhere.
        self.source_mask = source_mask[:, None, None].to(memory.dtype).log()
        self.ancestry = memory.new_full((rows, beams, max_tokens, beams), -torch.inf)
        self.own_slot = torch.eye(beams, dtype=memory.dtype, device=memory.device).log()[:, None]

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        ancestry = self.ancestry[:, :, :horizon]
        ancestry.copy_(ancestry.gather(1, origins[..., None, None].expand_as(ancestry)))
        ancestry.index_copy_(2, position, self.own_slot.expand(len(tokens), -1, -1, -1))
        visible = ancestry.flatten(2)[:, None]  # (rows, 1, beams, horizon × beams)

        positions = self.decoder.embed_positions
        states = self.decoder.embed_tokens(tokens) + positions.weight.index_select(0, position + positions.offset)
        states = self.decoder.layernorm_embedding(states)  # (rows, beams, hidden)
        for layer, cache, source in zip(self.decoder.layers, self.cache, self.source, strict=True):
            for slots, project in zip(cache, (layer.self_attn.k_proj, layer.self_attn.v_proj), strict=True):
                slots.index_copy_(2, position, self._split(project(states))[:, :, None])
            written = [slots[:, :, :horizon].flatten(2, 3) for slots in cache]
            states = layer.self_attn_layer_norm(states + self._attend(layer.self_attn, states, written, visible))
            context = self._attend(layer.encoder_attn, states, source, self.source_mask)
            states = layer.encoder_attn_layer_norm(states + context)
            states = layer.final_layer_norm(states + layer.fc2(layer.activation_fn(layer.fc1(states))))
        return self.model.lm_head(states).add_(self.model.final_logits_bias).log_softmax(-1, dtype=torch.float32)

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
