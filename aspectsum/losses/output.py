"""What a forward pass offers to the losses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from torch import Tensor


@dataclass
class ModelOutput:
    """The same for every model family. A mask is True at real tokens; values at padding mean nothing.

    Attributes:
        encoder_states: (batch, source, hidden)
        decoder_states: (batch, target, hidden). The state at step t predicts y_t, and has seen y_<t only.
        target_log_probs: (batch, target) log P(y_t | y_<t, source), and 0 at padding.
        log_probs: Call it for (batch, target, vocabulary), the whole distribution at each step.
        summary_logits: (batch, target, aspects) of the decoder probe η.
        consistency_logits: (batch, target, aspects) of the decoder probe μ.
        attention_heads: Call it with a decoder layer's index for (batch, heads, target, source), that layer's
            attention over the source, before dropout. A pointer-generator has one layer with one head.
        score: Call it with a list of summaries for each row, each in a form that `Example` takes. For each row it
            gives (summaries,), their mean log-probability per token. The source is not encoded again for each.
    """

    encoder_states: Tensor
    encoder_mask: Tensor
    decoder_states: Tensor
    decoder_mask: Tensor
    target_log_probs: Tensor
    log_probs: Callable[[], Tensor]
    summary_logits: Tensor
    consistency_logits: Tensor
    attention_heads: Callable[[int], Tensor]
    score: Callable[[Sequence[Sequence[Any]]], list[Tensor]]
    probe_documents: Callable[[], Tensor]

    @cached_property
    def document_logits(self) -> Tensor:
        """(batch, aspects) of the encoder probe φ. Made on first use, since it may take an encoder pass."""
        return self.probe_documents()

    @cached_property
    def attention(self) -> Tensor:
        """(batch, target, source), the mean of the last layer's heads. Each step's weights add up to 1."""
        return self.attention_heads(-1).mean(dim=1)
