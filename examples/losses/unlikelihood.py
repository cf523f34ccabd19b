"""Unlikelihood training (Welleck and others, 2020) against the words of the other aspects."""

import re

import torch
from torch import Tensor

import aspectsum


class OtherAspectsWords(aspectsum.losses.Loss):
    """-mean_t Σ_c log(1 - P(c | y_<t)), over the tokens c that the reference uses only for other aspects than y_t's."""

    mean_over = "labelled_tokens"

    def setup(self, hidden_size: int, aspects: list[str]) -> None:
        self.aspects = aspects

    def forward(self, output: aspectsum.ModelOutput, batch: aspectsum.Batch) -> Tensor:
        penalties = -torch.log1p(-self.probabilities(output, batch).clamp(max=1 - 1e-6))
        return penalties.sum() / max(1, batch.counts["labelled_tokens"])

    def probabilities(self, output: aspectsum.ModelOutput, batch: aspectsum.Batch) -> Tensor:
        """(batch, target, vocabulary): those of the unwanted tokens, and 0 for all others."""
        log_probs = output.log_probs()
        # The last aspect and the last token stand for -1, which pads.
        unwanted = log_probs.new_zeros(len(batch), len(self.aspects) + 1, log_probs.size(-1) + 1, dtype=torch.bool)
        for index, aspect in enumerate(self.aspects):
            about, others = zip(*(texts(example, aspect) for example in batch.examples), strict=True)
            for tokens, value in ((batch.tokenize(others), True), (batch.tokenize(about), False)):
                unwanted[:, index].scatter_(1, tokens.where(tokens >= 0, log_probs.size(-1)), value)
        rows = torch.arange(len(batch), device=log_probs.device)[:, None]
        return log_probs.exp() * unwanted[rows, batch.target_aspects, :-1]


def texts(example: aspectsum.Example, aspect: str) -> tuple[str, str]:
    """What the reference says of `aspect`, and the longer words that it uses for the others."""
    about = " ".join(part.text for part in example.summary if part.aspect == aspect)
    others = " ".join(part.text for part in example.summary if part.aspect != aspect)
    return about, " ".join(re.findall(r"\w{5,}", others))
