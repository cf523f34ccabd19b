"""What the backbones that run without padding have in common."""

from abc import abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor
from transformers import PreTrainedModel

from aspectsum.data.batches.batch import Batch
from aspectsum.devices import compute_dtype
from aspectsum.models.salas.backbone import Backbone, source_layout
from aspectsum.models.salas.codec import SubwordCodec
from aspectsum.models.salas.forward.head import target_log_probs
from aspectsum.models.salas.forward.packing import Kernel, Layout, Packing
from aspectsum.networks.interface import Decoded


class PackedBackbone(Backbone):
    """transformers' own layers and weights, run on sequences that are laid end to end."""

    logit_copies = 1

    def __init__(self, model: PreTrainedModel, codec: SubwordCodec, kernel: Kernel) -> None:
        super().__init__(model, codec)
        self.kernel = kernel

    @abstractmethod
    def run_decoder(self, tokens: Tensor, memory: Tensor, packing: Packing) -> Tensor:
        """(tokens, hidden), from (tokens,) and the encoder's (1, source tokens, hidden)."""

    def head_inputs(self, states: Tensor) -> Tensor:
        """What the output layer reads of the decoder's states."""
        return states

    def head_bias(self) -> Tensor | None:
        return None

    def decoder_states(self, batch: Batch, memory: Tensor) -> Tensor:
        return self._read(batch, memory)[0]

    def _read(self, batch: Batch, memory: Tensor) -> tuple[Tensor, Callable[[int], Tensor]]:
        """The decoder's states, and its `attention_heads`."""
        sequences, source = self.sequences(batch), source_layout(batch)
        target, packing = sequences.layout, self.packing(sequences.layout, source)
        packed_memory = source.pack(memory)[None].to(compute_dtype(memory))  # cast once, not twice in each layer
        packed = self.run_decoder(target.pack(sequences.tokens), packed_memory, packing)
        states = sequences.at_target(target.pad(packed))
        return states, lambda layer: sequences.at_target(packing.source_attention(layer)).transpose(1, 2)

    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        states, attention_heads = self._read(batch, memory)
        weight, bias = self.model.get_output_embeddings().weight, self.head_bias()
        targets = Layout([len(row.target) for row in batch.rows], memory.device)
        chosen = target_log_probs(self.head_inputs(targets.pack(states)), weight, bias, targets.pack(batch.target))
        return Decoded(states, targets.pad(chosen), lambda: self.log_probs(states), attention_heads)

    def log_probs(self, states: Tensor) -> Tensor:
        logits, bias = self.model.get_output_embeddings()(self.head_inputs(states)), self.head_bias()
        return (logits if bias is None else logits.add_(bias)).log_softmax(dim=-1, dtype=torch.float32)

    def packing(self, queries: Layout, source: Layout) -> Packing:
        return Packing(queries, source, self.kernel if self.training else "auto")
