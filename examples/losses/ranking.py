"""Ranking of candidate summaries, as in BRIO (Liu, Liu, Radev and Neubig, 2022)."""

import re
from collections import Counter

import torch
from torch import Tensor

import aspectsum


class Ranking(aspectsum.losses.Loss):
    """Σ_i Σ_j>i max(0, f(S_j) - f(S_i) + (j - i) × margin), for candidates S_1, S_2, ... from the best to the worst.

    f is the model's mean log-probability per token. The candidates are the texts in an example's extra field
    `candidates`, such as another model's summaries. Without that field, they are the sentences that the row reads.
    """

    mean_over = "examples"

    def __init__(self, weight: float = 1.0, candidates: int = 3, margin: float = 0.1) -> None:
        super().__init__(weight)
        self.candidates, self.margin = candidates, margin

    def forward(self, output: aspectsum.ModelOutput, batch: aspectsum.Batch) -> Tensor:
        losses = []
        for scores in output.score(self.ranked(batch)):
            shifted = scores + self.margin * torch.arange(len(scores), device=scores.device)
            losses.append((shifted[None] - shifted[:, None]).relu().triu(diagonal=1).sum())
        return torch.stack(losses).mean()

    def ranked(self, batch: aspectsum.Batch) -> list[list[str]]:
        """For each row: the candidate that is most like its reference, the one that is least, and some in between."""
        rows = []
        for example, parts, sentences in zip(batch.examples, batch.references, batch.sentences, strict=True):
            reference = " ".join(part.text for part in parts)
            by_overlap = {overlap(text, reference): text for text in example.extra.get("candidates", sentences)}
            texts = [by_overlap[key] for key in sorted(by_overlap, reverse=True)]
            places = torch.linspace(0, len(texts) - 1, min(self.candidates, len(texts))).round().long()
            rows.append([texts[place] for place in places])
        return rows


def overlap(text: str, reference: str) -> float:
    """The F1 of their words, which is ROUGE-1 without stemming."""
    one, other = (Counter(re.findall(r"\w+", each.lower())) for each in (text, reference))
    return 2 * (one & other).total() / max(1, one.total() + other.total())
