"""A loss in a user's own file. custom_loss.yaml trains with it."""

import torch
from torch import Tensor, nn

import aspectsum


class CurrentAspect(aspectsum.losses.Loss):
    """Teaches the decoder's state which aspect the next token is about."""

    mean_over = "labelled_tokens"

    def setup(self, hidden_size: int, aspects: list[str]) -> None:
        self.classifier = nn.Linear(hidden_size, len(aspects))

    def forward(self, output: aspectsum.ModelOutput, batch: aspectsum.Batch) -> Tensor:
        logits = self.classifier(output.decoder_states)  # (batch, target, aspects)
        total = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), batch.target_aspects.flatten(), ignore_index=-1, reduction="sum"
        )
        return total / max(1, batch.counts["labelled_tokens"])
