"""Any encoder-decoder of transformers, as a Network."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from aspectsum.data.batch import Batch
from aspectsum.decoding import Step
from aspectsum.models.network import Decoded, Network
from aspectsum.models.salas.bart import BartStep
from aspectsum.models.salas.cached import CachedStep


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
        self.opening = list(opening)
        self.banned = sorted(set(range(model.config.vocab_size)).difference(text_tokens, [self.end]))
        self.positions = getattr(model.config, "max_position_embeddings", None)

    def encode(self, batch: Batch) -> Tensor:
        return self.model.get_encoder()(input_ids=batch.source, attention_mask=batch.source_mask).last_hidden_state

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
        if self.model.config.model_type == "bart":
            step = BartStep(self.model, memory, batch.source_mask, beams, max_tokens)
        else:
            step = CachedStep(self.model, memory, batch.source_mask, beams)
        step.start, step.end, step.opening, step.banned = self.start, self.end, self.opening, self.banned
        return step

    def _previous_tokens(self, batch: Batch) -> Tensor:
        return torch.nn.functional.pad(batch.target[:, :-1], (1, 0), value=self.start)
