"""About the best that choosing source sentences can do."""

import itertools
from collections.abc import Sequence

import numpy as np

from aspectsum.data.example import Example, Part, Summary, by_aspect, join, references
from aspectsum.metrics.rouge import words
from aspectsum.models.baselines.base import Baseline, BaselineInference
from aspectsum.models.baselines.extractive import reference_of
from aspectsum.models.baselines.terms import count_terms
from aspectsum.models.inference import Absent, Inference


class Oracle(Baseline):
    """Adds the sentence that raises ROUGE-1 + ROUGE-2 against the reference most, until none does.

    With a request, it does so for each aspect against that aspect's reference. One that has none is absent.
    """

    def make_inference(self) -> Inference:
        return _Peeking(self)


class _Peeking(BaselineInference):
    can_write = True

    def write(self, examples: Sequence[Example], absent: Absent) -> list[Summary]:
        return list(map(self._summary, examples))

    def _summary(self, example: Example) -> Summary:
        whole, source = reference_of(example, "The oracle"), example.sentences()
        if not example.aspects:
            return Summary([Part(None, _nearest(source, whole))], id=example.id)
        wanted, asked = by_aspect(self.aspects.respell(example).summary), dict.fromkeys(example.aspects)
        parts = [Part(aspect, _nearest(source, wanted[aspect])) for aspect in asked if aspect in wanted]
        return Summary(parts, [aspect for aspect in asked if aspect not in wanted], example.id)


def _nearest(source: Sequence[str], reference: Sequence[Part]) -> str:
    split = list(map(words, source))
    _, chosen = max(_greedy(split, words(join(parts))) for parts in references(reference))
    return " ".join(source[index] for index in sorted(chosen))


def _greedy(source: Sequence[list[str]], reference: list[str]) -> tuple[float, list[int]]:
    """The sum of the two F1s, and at least one sentence. Word pairs across two sentences are not counted."""
    orders = _Overlap(source, reference), _Overlap(list(map(_pairs, source)), _pairs(reference))
    score, chosen = -1.0, list[int]()
    while True:
        scores = orders[0].f1_with_each() + orders[1].f1_with_each()
        scores[chosen] = -1
        if scores[best := int(scores.argmax())] <= score:
            return score, chosen
        score = scores[best]
        chosen.append(best)
        for order in orders:
            order.add(best)


def _pairs(terms: list[str]) -> list[str]:
    return list(map(" ".join, itertools.pairwise(terms)))


class _Overlap:
    """The n-grams that a growing choice of sentences shares with the reference."""

    def __init__(self, source: Sequence[list[str]], reference: list[str]) -> None:
        terms, self.unmatched = np.unique(reference, return_counts=True)
        self.counts = count_terms(source, terms.tolist()).tocoo()
        self.lengths = np.array(list(map(len, source)))
        self.wanted = self.total = len(reference)

    def f1_with_each(self) -> np.ndarray:
        gains = np.minimum(self.counts.data, self.unmatched[self.counts.col])
        hits = self.wanted - self.unmatched.sum() + np.bincount(self.counts.row, gains, len(self.lengths))
        return 2 * hits / (self.total + self.lengths).clip(min=1)

    def add(self, sentence: int) -> None:
        own = self.counts.row == sentence
        terms = self.counts.col[own]
        self.unmatched[terms] = (self.unmatched[terms] - self.counts.data[own]).clip(min=0)
        self.total += self.lengths[sentence]
