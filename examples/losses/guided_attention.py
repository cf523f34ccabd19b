"""Attention that is guided by the sentences that people highlighted for each aspect."""

import torch
from torch import Tensor

import aspectsum


class GuidedAttention(aspectsum.losses.Loss):
    """-mean_t log Σ_i a_ti, over the source tokens i of the sentences that `segments` gives to y_t's aspect.

    A step counts as 0 if its row has read no such sentence.
    """

    mean_over = "labelled_tokens"

    def setup(self, hidden_size: int, aspects: list[str]) -> None:
        self.aspects = aspects

    def forward(self, output: aspectsum.ModelOutput, batch: aspectsum.Batch) -> Tensor:
        shares, counted = self.shares(output, batch)
        return -shares.clamp(min=1e-6).log().where(counted, 0).sum() / max(1, batch.counts["labelled_tokens"])

    def shares(self, output: aspectsum.ModelOutput, batch: aspectsum.Batch) -> tuple[Tensor, Tensor]:
        """Each step's attention on its aspect's highlights, and whether it has any. Both are (batch, target)."""
        # The last aspect and the last sentence stand for -1, which is none.
        marked = torch.zeros(len(batch), len(self.aspects) + 1, max(map(len, batch.sentences)) + 1, dtype=torch.bool)
        for row, (example, sentences) in enumerate(zip(batch.examples, batch.sentences, strict=True)):
            for segment in (segment for segment in example.segments if segment.aspect):
                # The corpus may cut its sentences in other places than aspectsum does.
                found = [n for n, text in enumerate(sentences) if text in segment.text or segment.text in text]
                marked[row, self.aspects.index(segment.aspect), found] = True
        rows = torch.arange(len(batch), device=batch.source.device)[:, None, None]
        wanted = marked.to(rows.device)[rows, batch.target_aspects[:, :, None], batch.source_sentences[:, None]]
        return (output.attention * wanted).sum(dim=-1), wanted.any(dim=-1)
