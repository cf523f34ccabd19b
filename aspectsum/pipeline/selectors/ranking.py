"""Selectors that rank sentences by their place or their words.

None holds a matrix of sentences × sentences: the graphs are applied as products of their factors.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError
from aspectsum.metrics.rouge import words
from aspectsum.pipeline.selectors.oracle import reference_of
from aspectsum.pipeline.steps import Selector
from aspectsum.pipeline.terms import content_words, count_terms
from aspectsum.text.sentences import sentences

Count = int | Literal["reference"]

_DAMPING = 0.85
_ITERATIONS, _TOLERANCE = 100, 1e-9


class Ranking(Selector):
    """The best of an aspect's sentences, each once and in source order. A subclass supplies `choose`."""

    def __init__(self, sentences: Count = 3) -> None:
        """
        Args:
            sentences: How many to choose. "reference" is as many as the reference has, which it then needs.
        """
        if sentences != "reference" and not (isinstance(sentences, int) and sentences > 0):
            raise InputError(f"sentences must be a whole number from 1, or 'reference', not {sentences!r}.")
        self.sentences = sentences

    @abstractmethod
    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        """The indices of the `count` best sentences, the best first. There are at least that many."""

    def select(self, text: ScoredText, aspect: str | None, example: Example) -> Sequence[int]:
        first: dict[str, int] = {}
        for index in text.about(aspect):
            first.setdefault(text.sentences[index], index)
        indices, count = tuple(first.values()), min(len(first), self._count(example, aspect))
        if (task := (id(self), indices, count)) not in text.memo:  # without a scorer, every aspect asks for the same
            text.memo[task] = sorted(indices[best] for best in self.choose(list(first), count)) if first else []
        return list(text.memo[task])

    def _count(self, example: Example, aspect: str | None) -> int:
        if isinstance(self.sentences, int):
            return self.sentences
        parts = reference_of(example, aspect, "sentences: reference") or example.summary
        return sum(len(sentences(part.text)) for part in parts)


class Lead(Ranking):
    """The first sentences."""

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        return range(count)


class TextRank(Ranking):
    """PageRank, where two sentences' edge is their shared words over the sum of their log lengths.

    Mihalcea and Tarau (2004).
    """

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        counts = count_terms(list(map(content_words, sentences)))
        has = counts.sign()
        # The divisor depends on the two lengths alone, so the sentences of one length are summed first.
        logs, group = np.unique(np.log(counts.sum(axis=1).clip(min=2)), return_inverse=True)
        scales = 1 / (logs[group, None] + logs)  # (sentences, lengths)
        members = np.eye(len(logs))[group]
        loops = has.sum(axis=1) / (2 * logs[group])

        def spread(ranks: np.ndarray) -> np.ndarray:
            return (has @ (has.T @ (members * ranks[:, None])) * scales).sum(axis=1) - loops * ranks

        return _by_page_rank(spread, len(sentences))[:count]


class LexRank(Ranking):
    """PageRank, where an edge is the cosine of TF-IDF vectors: the continuous LexRank of Erkan and Radev (2004)."""

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        vectors = _tf_idf(sentences)
        loops = vectors.power(2).sum(axis=1)
        return _by_page_rank(lambda ranks: vectors @ (vectors.T @ ranks) - loops * ranks, len(sentences))[:count]


class MMR(Ranking):
    """Maximal marginal relevance (Carbonell and Goldstein, 1998), with the documents as a whole for the query."""

    def __init__(self, sentences: Count = 3, relevance: float = 0.5) -> None:
        """
        Args:
            sentences: How many to choose. "reference" is as many as the reference has, which it then needs.
            relevance: λ, the weight of likeness to the documents. The rest counts against likeness to those chosen.
        """
        super().__init__(sentences)
        if not 0 <= relevance <= 1:
            raise InputError(f"relevance must be between 0 and 1, not {relevance}.")
        self.relevance = relevance

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        vectors = _tf_idf(sentences)
        whole = vectors.sum(axis=0)
        gains = self.relevance * (vectors @ whole) / (np.linalg.norm(whole) or 1)
        redundancy = np.zeros(len(sentences))
        for _ in range(count):
            yield (best := int((gains - (1 - self.relevance) * redundancy).argmax()))
            gains[best] = -np.inf
            redundancy = np.maximum(redundancy, vectors @ vectors[[best]].toarray()[0])


def _tf_idf(sentences: Sequence[str]) -> Any:
    """Sparse unit vectors. A word's rarity is that among these sentences."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer

    counts = count_terms(list(map(words, sentences)))
    return csr_array(TfidfTransformer().fit_transform(counts)) if counts.nnz else counts


def _by_page_rank(spread: Callable[[np.ndarray], np.ndarray], size: int) -> list[int]:
    """The nodes, best first and else in order. `spread` multiplies by the graph's symmetric matrix of weights."""
    ranks = np.ones(size)
    degrees = spread(ranks)
    degrees[degrees < _TOLERANCE] = np.inf
    for _ in range(_ITERATIONS):
        ranks, before = 1 - _DAMPING + _DAMPING * spread(ranks / degrees), ranks
        if np.abs(ranks - before).max() < _TOLERANCE:
            break
    return np.argsort(-ranks.round(6), kind="stable").tolist()
