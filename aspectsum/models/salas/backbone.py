"""Any encoder-decoder of transformers, as a Network."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from aspectsum.data.batch import Batch
from aspectsum.decoding import Step
from aspectsum.models.network import Decoded, Network
from aspectsum.models.salas.bart import BartStep
from aspectsum.models.salas.cached import CachedStep

# One source of this many tokens keeps a CPU busy, so at inference it is read alone, with no padding.
_FILLS_A_CPU = 256


class Backbone(Network):
    """
    Args:
        opening: The tokens that every summary begins with.
        text_tokens: The tokens that stand for text. No other is written, but for the end token.
    """

    reads_request = True

    def __init__(self, model: PreTrainedModel, opening: Sequence[int], text_tokens: Collection[int]) -> None:
        super().__init__()
        self.model: Any = model
        self.hidden_size = model.config.hidden_size
        self.start: int = model.config.decoder_start_token_id
        self.end: int = model.config.eos_token_id
        self._has_own_step = model.config.model_type == "bart"
        self.opening = list(opening)
        self.banned = sorted(set(range(model.config.vocab_size)).difference(text_tokens, [self.end]))
        self.positions = getattr(model.config, "max_position_embeddings", None)

    def encode(self, batch: Batch) -> Tensor:
        encoder = self.model.get_encoder()
        if batch.source.is_cpu and not torch.is_grad_enabled() and batch.source.size(1) >= _FILLS_A_CPU:
            rows = (ids[mask][None] for ids, mask in zip(batch.source, batch.source_mask, strict=True))
            return pad_sequence([encoder(input_ids=ids).last_hidden_state[0] for ids in rows], batch_first=True)
        return encoder(input_ids=batch.source, attention_mask=batch.source_mask).last_hidden_state

    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        output = self.model(
            encoder_outputs=BaseModelOutput(memory),
            attention_mask=batch.source_mask,
            decoder_input_ids=self._previous_tokens(batch),
            output_hidden_states=True,
            use_cache=False,
        )
        log_probs = output.logits.log_softmax(dim=-1, dtype=torch.float32)  # (batch, target, vocabulary)
        chosen = log_probs.gather(-1, batch.target[..., None]).squeeze(-1)
        return Decoded(output.decoder_hidden_states[-1], chosen.where(batch.target_mask, 0), lambda: log_probs)

    def decoder_states(self, batch: Batch, memory: Tensor) -> Tensor:
        return self.model.get_decoder()(
            input_ids=self._previous_tokens(batch),
            encoder_hidden_states=memory,
            encoder_attention_mask=batch.source_mask,
            use_cache=False,
        ).last_hidden_state

    def step(self, batch: Batch, memory: Tensor, beams: int, max_tokens: int) -> Step:
        step: Step
        if self._has_own_step:
            step = BartStep(self.model, memory, batch.source_mask, beams, max_tokens)
        else:
            step = CachedStep(self.model, memory, batch.source_mask, beams)
        step.start, step.end, step.opening, step.banned = self.start, self.end, self.opening, self.banned
        return step

    def search_size(self, source: int, beams: int, max_tokens: int) -> int:
        config = self.model.config
        layers = getattr(config, "decoder_layers", None) or getattr(
            config, "num_decoder_layers", config.num_hidden_layers
        )
        cached = (source if self._has_own_step else beams * source) + beams * max_tokens
        return (2 * layers * cached + 8 * source) * self.hidden_size + 4 * beams * config.vocab_size

    def _previous_tokens(self, batch: Batch) -> Tensor:
        return torch.nn.functional.pad(batch.target[:, :-1], (1, 0), value=self.start)
