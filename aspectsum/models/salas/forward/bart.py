"""BART with no padding: transformers' own layers and weights, run on packed tokens."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from aspectsum.models.salas.codec import SubwordCodec
from aspectsum.models.salas.forward.packed import PackedBackbone
from aspectsum.models.salas.forward.packing import PACKED_ATTENTION, Kernel, Layout, Packing
from aspectsum.models.salas.fused.architectures import bart_embeddings


class BartBackbone(PackedBackbone):
    """BART, or any encoder with a fresh decoder, which is BART's."""

    def __init__(self, model: PreTrainedModel, codec: SubwordCodec, kernel: Kernel) -> None:
        super().__init__(model, codec, kernel)
        self.decoder.config._attn_implementation = PACKED_ATTENTION

    @property
    def decoder(self) -> Any:
        return (self.model.decoder if self.has_fresh_decoder else self.model).model.decoder

    def encode_windows(self, tokens: Tensor, windows: Layout) -> Tensor:
        if self.has_fresh_decoder:
            return super().encode_windows(tokens, windows)
        encoder = self.model.get_encoder()
        states = bart_embeddings(encoder, tokens, windows.positions)[None]
        for layer in _layers(encoder):
            states = layer(states, None, packing=self.packing(windows, windows))
        return states[0]

    def run_decoder(self, tokens: Tensor, memory: Tensor, packing: Packing) -> Tensor:
        states = bart_embeddings(self.decoder, tokens, packing.queries.positions)[None]
        for layer in _layers(self.decoder):
            states = layer(states, None, memory, packing=packing)
        return states[0]

    def head_bias(self) -> Tensor | None:
        return None if self.has_fresh_decoder else self.model.final_logits_bias[0]


def _layers(stack: Any) -> Iterator[nn.Module]:
    """Those that LayerDrop keeps."""
    return (
        layer for layer in stack.layers if not (stack.training and stack.layerdrop and torch.rand(()) < stack.layerdrop)
    )
