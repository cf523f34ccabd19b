"""Any encoder-decoder of transformers, as a Network."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from aspectsum.data.batch import Batch
from aspectsum.decoding import Decoding
from aspectsum.models.network import Decoded, Network


class Backbone(Network):
    """
    Args:
        opening: The tokens that every summary begins with.
        special: The tokens that are not text. None of them is written, but for the end token.
    """

    reads_request = True

    def __init__(self, model: PreTrainedModel, opening: Sequence[int], special: Sequence[int]) -> None:
        super().__init__()
        self.model: Any = model
        self.hidden_size = model.config.hidden_size
        self.start: int = model.config.decoder_start_token_id
        self.end: int = model.config.eos_token_id
        self.opening = list(opening)
        self.banned = [token for token in special if token != self.end]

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

    def search(self, batch: Batch, memory: Tensor, settings: Decoding) -> list[list[int]]:
        self.model.generation_config = GenerationConfig(
            decoder_start_token_id=self.start,
            eos_token_id=self.end,
            pad_token_id=self.model.config.pad_token_id,
            forced_bos_token_id=self.opening[0] if self.opening else None,
            suppress_tokens=[token for token in self.banned if token not in self.opening],
            num_beams=settings.beams,
            length_penalty=settings.length_penalty,
            min_new_tokens=settings.min_tokens,
            max_new_tokens=settings.max_tokens,
            no_repeat_ngram_size=settings.no_repeat_ngram,
        )
        found = self.model.generate(encoder_outputs=BaseModelOutput(memory), attention_mask=batch.source_mask)
        return found[:, 1:].tolist()

    def _previous_tokens(self, batch: Batch) -> Tensor:
        return torch.nn.functional.pad(batch.target[:, :-1], (1, 0), value=self.start)
