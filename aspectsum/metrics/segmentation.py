"""How well a source is divided among its aspects."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor
from torchmetrics import Metric


class Segmentation(Metric):
    """The scores of Frermann and Klementiev's table 2, from 0 to 1.

    Pk and WindowDiff are errors over sentences, with a window of half the document's mean gold segment length
    (halves round up), and are means over documents. The accuracies are over all words and all sentences.
    `segment_ratio` is gold segments over predicted ones. Only documents with two or more aspects are scored.
    """

    full_state_update = False
    sums: Tensor
    totals: Tensor

    _NAMES = ("pk", "window_diff", "word_accuracy", "sentence_accuracy", "segment_ratio")

    def __init__(self) -> None:
        super().__init__()
        for name in ("sums", "totals"):
            self.add_state(name, torch.zeros(len(self._NAMES), dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, sentences: Sequence[str], words: Sequence[Sequence[str]], gold: Sequence[str]) -> None:
        """One document: each sentence's predicted aspect, those of its words, and its gold aspect."""
        from nltk.metrics.segmentation import pk, windowdiff  # slow to import

        if len(set(gold)) < 2:
            return
        wanted, found = _boundaries(gold), _boundaries(sentences)
        segments = wanted.count("1") + 1
        window = int(len(gold) / segments / 2 + 0.5)
        right_words = sum(label == aspect for row, aspect in zip(words, gold, strict=True) for label in row)
        right_sentences = sum(label == aspect for label, aspect in zip(sentences, gold, strict=True))
        errors = pk(wanted, found, window), windowdiff(wanted, found, window)
        self.sums += self.sums.new_tensor([*errors, right_words, right_sentences, segments])
        self.totals += self.sums.new_tensor([1, 1, sum(map(len, words)), len(gold), found.count("1") + 1])

    def compute(self) -> dict[str, Tensor]:
        return dict(zip(self._NAMES, self.sums / self.totals, strict=True)) if self.totals[0] else {}


def _boundaries(labels: Sequence[str]) -> str:
    """A digit for each gap between two sentences: 1 where the aspect changes."""
    return "".join("01"[one != other] for one, other in itertools.pairwise(labels))
