"""What a forward pass offers to the losses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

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
        attention: (batch, target, source), from a network that has one distribution at each step.
    """

    encoder_states: Tensor
    encoder_mask: Tensor
    decoder_states: Tensor
    decoder_mask: Tensor
    target_log_probs: Tensor
    log_probs: Callable[[], Tensor]
    summary_logits: Tensor
    consistency_logits: Tensor
    attention: Tensor | None
    probe_documents: Callable[[], Tensor]

    @cached_property
    def document_logits(self) -> Tensor:
        """(batch, aspects) of the encoder probe φ. Made on first use, since it may take an encoder pass."""
        return self.probe_documents()
