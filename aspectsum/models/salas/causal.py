"""A decoder-only model of transformers, as a Network."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import rms_norm
from transformers import DynamicCache, PreTrainedModel

from aspectsum.data.batches.batch import Batch, Encoded
from aspectsum.decoding import Step
from aspectsum.devices import to_device
from aspectsum.models.salas.backbone import Backbone, Sequences
from aspectsum.models.salas.chat import ChatCodec
from aspectsum.models.salas.forward.head import target_log_probs
from aspectsum.models.salas.forward.packing import Layout
from aspectsum.models.salas.fused.reading import read_causally
from aspectsum.models.salas.fused.step import FusedStep
from aspectsum.models.salas.pretrained import key_shape
from aspectsum.networks.interface import Decoded


class CausalBackbone(Backbone):
    """The states at the source's positions stand for an encoder's, and those at the target's for a decoder's.

    Training reads a row as one sequence. At inference the source is read first, and its memory holds each layer's
    keys and values after the states, so that the probe and all requests share that one reading.
    """

    logit_copies = 1

    def __init__(self, model: PreTrainedModel, codec: ChatCodec, aspects: Sequence[str]) -> None:
        super().__init__(model, codec)
        self.start, self.reads_request = codec.after[-1], False
        self.prompts = _Prompts(codec, aspects)
        self.key_heads, self.head_size = key_shape(self.config)

    def encode_and_decode(self, batch: Batch) -> tuple[Tensor, Decoded]:
        sequences = self.sequences(batch)
        # The padding is on the right, where no real token looks, so it needs no mask.
        forward = partial(self.model.base_model, sequences.tokens[:, :-1], use_cache=False)
        states = forward().last_hidden_state
        source, target = states[:, : batch.source.size(1)], sequences.at_target(states)
        heads = self.attention_by_second_pass(lambda: forward(output_attentions=True).attentions, sequences, batch)
        decoded = Decoded(_unit_scale(target), self._chosen(target, batch), lambda: self.log_probs(target), heads)
        return _unit_scale(source).where(batch.source_mask[..., None], 0), decoded

    def encode(self, batch: Batch) -> Tensor:
        """(batch, source, hidden + layers × 2 × key heads × head size)"""
        if self.fused is None:
            return self._read(batch.source, DynamicCache())
        shared = len(self._template_memory)
        rows = Layout([len(row.source) - shared for row in batch.rows], batch.source.device)
        memory = read_causally(self.fused.decoder, rows.pack(batch.source[:, shared:]), rows, self._template_memory)
        memory[..., : self.hidden_size] = _unit_scale(memory[..., : self.hidden_size])
        return memory

    @cached_property
    def _template_memory(self) -> Tensor:
        """An inference copy reads the chat template's opening only once. Its last token is left to each source."""
        assert self.fused
        width = self.hidden_size + 2 * self.config.num_hidden_layers * self.key_heads * self.head_size
        nothing = self.model.get_input_embeddings().weight.new_empty(0, width)
        if not (opening := self.prompts.codec.before[:-1]):
            return nothing
        tokens = torch.tensor(opening, device=nothing.device)
        return read_causally(self.fused.decoder, tokens, Layout([len(opening)], tokens.device), nothing)[0]

    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        """It reads the source again. `encode_and_decode` gives the source's states too, for the same work."""
        return self.encode_and_decode(batch)[1]

    def score_others(self, batch: Batch, memory: Tensor, others: Batch, rows: Tensor) -> Tensor:
        """Training's pass keeps no keys and values, so each source is read once more, for all of its targets."""
        if self.training and self.model.is_gradient_checkpointing:  # transformers then keeps no cache
            return super().score_others(batch, memory, others, rows)
        memory, mask = _padding_first(self.encode(batch), batch.source_mask)
        cache, mask = DynamicCache(self.keys_and_values(memory[rows])), mask[rows]
        texts = [np.concatenate([self.prompts.of(row), row.target[:-1]]) for row in others.rows]
        layout = Layout(list(map(len, texts)), memory.device)
        positions = (mask.sum(dim=1, keepdim=True) + layout.pad(layout.positions)) * layout.mask
        inputs = {"attention_mask": torch.cat([mask, layout.mask], dim=1), "position_ids": positions}
        tokens = self._padded(texts, others)
        states = self.model.base_model(tokens, cache=cache, use_cache=True, **inputs).last_hidden_state
        firsts = layout.mask.sum(dim=1, keepdim=True) - others.target_mask.sum(dim=1, keepdim=True)
        places = firsts + torch.arange(others.target.size(1), device=firsts.device)
        return self._chosen(Sequences(tokens, layout, places).at_target(states), others)

    def _chosen(self, states: Tensor, batch: Batch) -> Tensor:
        """The log-probabilities of the batch's target, from the states that predict it."""
        head, targets = self.model.get_output_embeddings(), Layout([len(r.target) for r in batch.rows], states.device)
        bias = getattr(head, "original_module", head).bias  # peft's wrapper passes on only the weight
        return targets.pad(target_log_probs(targets.pack(states), head.weight, bias, targets.pack(batch.target)))

    def log_probs(self, states: Tensor) -> Tensor:
        return self.model.get_output_embeddings()(states).log_softmax(dim=-1, dtype=torch.float32)

    def sequences(self, batch: Batch) -> Sequences:
        """The source and the prompt stand where an encoder-decoder has its prefix."""
        rows = [np.concatenate([row.source, self.prompts.of(row), row.target]) for row in batch.rows]
        tokens = self._padded(rows, batch)
        firsts = torch.tensor([len(whole) - len(row.target) - 1 for whole, row in zip(rows, batch.rows, strict=True)])
        places = to_device(firsts[:, None] + torch.arange(batch.target.size(1)), tokens.device)
        return Sequences(tokens, Layout([len(row) - 1 for row in rows], tokens.device), places)

    def make_step(self, batch: Batch, memory: Tensor, beams: int, length: int) -> Step:
        """Each row's prompt is read at once, but for its last token, which is the search's start token."""
        prompts = [self.prompts.of(row)[:-1] for row in batch.rows]
        tokens, prompt_mask = self._padded(prompts, batch), Layout(list(map(len, prompts)), memory.device).mask
        if parts := self.parts():
            return FusedStep(parts, memory, batch.source_mask, beams, length, tokens.where(prompt_mask, -1))
        memory, mask = _padding_first(memory, batch.source_mask)
        positions = (mask.sum(dim=1, keepdim=True) + torch.arange(tokens.size(1), device=mask.device)) * prompt_mask
        mask = torch.cat([mask, prompt_mask], dim=1)
        cache = DynamicCache(self.keys_and_values(memory))
        memory = torch.cat([memory, self._read(tokens, cache, attention_mask=mask, position_ids=positions)], dim=1)
        memory, mask = _padding_first(memory, mask)
        return CausalStep(self, self.keys_and_values(memory), mask, beams)

    def keys_and_values(self, memory: Tensor) -> list[tuple[Tensor, ...]]:
        """For each layer, two views of (rows, key heads, tokens, head size)."""
        stacked = memory[..., self.hidden_size :].unflatten(-1, (-1, 2, self.key_heads, self.head_size))
        return [tuple(layer) for layer in stacked.permute(2, 3, 0, 4, 1, 5)]

    def search_size(self, source: int, beams: int, max_tokens: int) -> int:
        # Beside the cache, the memory is there as it was read, for this row, and with the prompt.
        tokens = (3 + self.source_copies(beams)) * source + beams * max_tokens
        for_a_token = 2 * self.config.num_hidden_layers * self.key_heads * self.head_size
        return for_a_token * tokens + 16 * source * self.hidden_size + 4 * beams * self.config.vocab_size

    def _read(self, tokens: Tensor, cache: DynamicCache, **inputs: Tensor) -> Tensor:
        """The memory of `tokens`, which follow those in `cache`."""
        states = self.model.base_model(tokens, cache=cache, use_cache=True, **inputs).last_hidden_state
        added = (each[:, :, -tokens.size(1) :] for keys, values, _ in cache for each in (keys, values))
        return torch.cat([_unit_scale(states), *(each.transpose(1, 2).flatten(2) for each in added)], dim=-1)

    def _padded(self, rows: Sequence[Any], batch: Batch) -> Tensor:
        layout = Layout(list(map(len, rows)), batch.source.device)
        return layout.pad(to_device(torch.from_numpy(np.concatenate(rows)).long(), layout.device))


class CausalStep(Step):
    """Through transformers' own cache, with the beams flattened into the batch."""

    def __init__(self, network: CausalBackbone, source: list[tuple[Tensor, ...]], mask: Tensor, beams: int) -> None:
        self.network, self.beams = network, beams
        self.cache = DynamicCache(tuple(each.repeat_interleave(beams, dim=0) for each in layer) for layer in source)
        self.mask = mask.repeat_interleave(beams, dim=0)

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        if self.beams > 1:
            self.cache.reorder_cache(self._flat(torch.arange(len(tokens), device=tokens.device), origins))
        positions = self.mask.sum(dim=1, keepdim=True)
        if self.network.positions:  # a row that has used them up stays in the batch while others go on
            positions = positions.clamp(max=self.network.positions - 1)
        self.mask = torch.cat([self.mask, torch.ones_like(self.mask[:, :1])], dim=1)
        output = self.network.model.base_model(
            tokens.reshape(-1, 1), attention_mask=self.mask, position_ids=positions, cache=self.cache, use_cache=True
        )
        return self.network.log_probs(output.last_hidden_state.view(*tokens.shape, -1))

    def keep(self, rows: Tensor) -> None:
        kept = self._flat(rows, torch.arange(self.beams, device=rows.device))
        self.mask = self.mask[kept]
        self.cache.reorder_cache(kept)

    def _flat(self, rows: Tensor, beams: Tensor) -> Any:
        return (rows[:, None] * self.beams + beams).flatten()


@dataclasses.dataclass
class _Prompts:
    """Tokenizes the rows' requests. A copy of the network shares it, since a tokenizer is slow to copy."""

    codec: ChatCodec
    aspects: Sequence[str]

    def of(self, row: Encoded) -> list[int]:
        return self.codec.prompt([self.aspects[index] for index in row.request])

    def __deepcopy__(self, memo: Any) -> "_Prompts":
        return self


def _unit_scale(states: Tensor) -> Tensor:
    """For the probes. The last states of some models are in the hundreds, where one step would saturate a probe."""
    return rms_norm(states, states.shape[-1:], eps=1e-6).to(states.dtype)


def _padding_first(memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's tokens moved to its end, so that what follows leaves no gap, which a sliding window would count."""
    mask, order = mask.sort(dim=1, stable=True)
    return memory[torch.arange(len(mask), device=mask.device)[:, None], order], mask
