"""About the best that choosing source sentences can do. It looks at the reference."""

import itertools
from collections.abc import Sequence

import numpy as np

from aspectsum.data.example import Example, Part, join, references
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, located
from aspectsum.metrics.rouge import words
from aspectsum.pipeline.steps import Selector
from aspectsum.pipeline.terms import count_terms
from aspectsum.text.strings import name_key


class NearestToReference(Selector):
    """Adds the sentence that raises ROUGE-1 + ROUGE-2 against the reference most, until none does."""

    def select(self, text: ScoredText, aspect: str | None, example: Example) -> Sequence[int]:
        if not (reference := reference_of(example, aspect, "The oracle")):
            return []
        source = list(map(words, text.sentences))
        return sorted(max(_greedy(source, words(join(parts))) for parts in references(reference))[1])


def reference_of(example: Example, aspect: str | None, system: str) -> list[Part]:
    """The reference's parts about `aspect`, or all of them for None. `system` is named if there is no reference."""
    if not example.summary:
        with located(example.place):
            raise InputError(f"{system} needs the reference, and there is none. Pass examples that have a 'summary'.")
    return [part for part in example.summary if aspect is None or name_key(part.aspect or "") == name_key(aspect)]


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
        cells = self.counts.row == sentence
        terms = self.counts.col[cells]
        self.unmatched[terms] = (self.unmatched[terms] - self.counts.data[cells]).clip(min=0)
        self.total += self.lengths[sentence]
