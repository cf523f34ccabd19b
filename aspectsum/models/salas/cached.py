"""The decoding step of any encoder-decoder, through transformers' own cache."""

from typing import Any

import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from aspectsum.decoding import Step


class CachedStep(Step):
    """The beams are flattened into the batch, as transformers has them."""

    def __init__(self, model: Any, memory: Tensor, source_mask: Tensor, beams: int) -> None:
        self.model = model
        self.beams = beams
        self.memory = memory.repeat_interleave(beams, dim=0)
        self.source_mask = source_mask.repeat_interleave(beams, dim=0).long()
        self.cache: Any = None

    def __call__(self, tokens: Tensor, origins: Tensor, position: Tensor, horizon: int) -> Tensor:
        if self.cache is not None and self.beams > 1:
            # A row's beams all have the same source, so its keys and values need no reordering.
            rows = torch.arange(len(tokens), device=tokens.device)
            self.cache.self_attention_cache.reorder_cache(self._flat(rows, origins))
        output = self.model(
            encoder_outputs=BaseModelOutput(self.memory),
            attention_mask=self.source_mask,
            decoder_input_ids=tokens.reshape(-1, 1),
            cache=self.cache,
            use_cache=True,
        )
        self.cache = output.cache
        return output.logits.view(*tokens.shape, -1).log_softmax(dim=-1, dtype=torch.float32)

    def keep(self, rows: Tensor) -> None:
        kept = self._flat(rows, torch.arange(self.beams, device=rows.device))
        self.memory, self.source_mask = self.memory[kept], self.source_mask[kept]
        self.cache.reorder_cache(kept)

    def _flat(self, rows: Tensor, beams: Tensor) -> Tensor:
        return (rows[:, None] * self.beams + beams).flatten()
