"""BART with no padding: transformers' own layers and weights, run on packed tokens."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from aspectsum.data.batches.batch import Batch
from aspectsum.decoding import Step
from aspectsum.devices import compute_dtype
from aspectsum.models.salas.backbone import Backbone, Sequences, source_layout
from aspectsum.models.salas.bart_step import BartStep, embed
from aspectsum.models.salas.codec import SubwordCodec
from aspectsum.models.salas.head import target_log_probs
from aspectsum.models.salas.packing import PACKED_ATTENTION, Kernel, Layout, Packing
from aspectsum.networks.interface import Decoded


class BartBackbone(Backbone):
    """BART, or any encoder with a fresh decoder, which is BART's."""

    def __init__(self, model: PreTrainedModel, codec: SubwordCodec, kernel: Kernel) -> None:
        super().__init__(model, codec)
        self.kernel = kernel
        self.decoder.config._attn_implementation = PACKED_ATTENTION

    @property
    def decoder(self) -> Any:
        return (self.model.decoder if self.has_fresh_decoder else self.model).model.decoder

    def encode_windows(self, tokens: Tensor, windows: Layout) -> Tensor:
        if self.has_fresh_decoder:
            return super().encode_windows(tokens, windows)
        encoder = self.model.get_encoder()
        states = embed(encoder, tokens, windows.positions)[None]
        for layer in _layers(encoder):
            states = layer(states, None, packing=self._packing(windows, windows))
        return states[0]

    def decoder_states(self, batch: Batch, memory: Tensor) -> Tensor:
        return self._states(self.sequences(batch), source_layout(batch), memory)

    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        states = self.decoder_states(batch, memory)
        weight, bias = self.model.get_output_embeddings().weight, self._logits_bias()
        targets = Layout([len(row.target) for row in batch.rows], memory.device)
        chosen = target_log_probs(targets.pack(states), weight, bias, targets.pack(batch.target))
        return Decoded(states, targets.pad(chosen), lambda: self.log_probs(states))

    def log_probs(self, states: Tensor) -> Tensor:
        logits = self.model.get_output_embeddings()(states).add_(self._logits_bias())
        return logits.log_softmax(dim=-1, dtype=torch.float32)

    def make_step(self, memory: Tensor, source_mask: Tensor, beams: int, length: int) -> Step:
        return BartStep(self.decoder, self.log_probs, memory, source_mask, beams, length)

    def source_copies(self, beams: int) -> int:
        return 1

    def _states(self, sequences: Sequences, source: Layout, memory: Tensor) -> Tensor:
        target = sequences.layout
        states = embed(self.decoder, target.pack(sequences.tokens), target.positions)[None]
        packed_memory = source.pack(memory)[None].to(compute_dtype(memory))  # cast once, not twice in each layer
        for layer in _layers(self.decoder):
            states = layer(states, None, packed_memory, packing=self._packing(target, source))
        return sequences.at_target(target.pad(states[0]))

    def _packing(self, queries: Layout, source: Layout) -> Packing:
        return Packing(queries, source, self.kernel if self.training else "auto")

    def _logits_bias(self) -> Tensor:
        if not self.has_fresh_decoder:
            return self.model.final_logits_bias[0]
        return self.decoder.layernorm_embedding.weight.new_zeros(self.config.vocab_size)


def _layers(stack: Any) -> Iterator[nn.Module]:
    """Those that LayerDrop keeps."""
    return (
        layer for layer in stack.layers if not (stack.training and stack.layerdrop and torch.rand(()) < stack.layerdrop)
    )
