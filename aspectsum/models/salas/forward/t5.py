"""T5 with no padding."""

from typing import Any

from torch import Tensor
from transformers import PreTrainedModel

from aspectsum.models.salas.codec import SubwordCodec
from aspectsum.models.salas.forward.packed import PackedBackbone
from aspectsum.models.salas.forward.packing import PACKED_ATTENTION, Kernel, Layout, Packing


class T5Backbone(PackedBackbone):
    """T5, its version 1.1 and Flan-T5."""

    def __init__(self, model: PreTrainedModel, codec: SubwordCodec, kernel: Kernel) -> None:
        super().__init__(model, codec, kernel)
        for stack in (self.model.encoder, self.model.decoder):
            stack.config._attn_implementation = PACKED_ATTENTION

    def encode_windows(self, tokens: Tensor, windows: Layout) -> Tensor:
        return _run(self.model.encoder, tokens, None, self.packing(windows, windows))

    def run_decoder(self, tokens: Tensor, memory: Tensor, packing: Packing) -> Tensor:
        return _run(self.model.decoder, tokens, memory, packing)

    def head_inputs(self, states: Tensor) -> Tensor:
        return states * self.hidden_size**-0.5 if self.config.scale_decoder_outputs else states


def _run(stack: Any, tokens: Tensor, memory: Tensor | None, packing: Packing) -> Tensor:
    states = stack.dropout(stack.embed_tokens(tokens))[None]
    no_bias = states.new_empty(0)  # given None, a block would make one for all pairs of the packed tokens
    for block in stack.block:
        states = block(states, None, no_bias, memory, None, no_bias, packing=packing)[0]
    return stack.dropout(stack.final_layer_norm(states))[0]
