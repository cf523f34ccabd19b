"""The selector that quotes what most reviewers say, and then what the others say."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, require_at_least
from aspectsum.pipeline.scorers.embeddings import TaggedText, stems_and_pairs
from aspectsum.pipeline.steps import Selector
from aspectsum.pipeline.terms import count_terms
from aspectsum.text.words import count_words

_SIZEABLE_SHARE = 0.25
_RECURRING_DOCUMENTS = 3
# Cosines. From the first on, two complaints are about the same thing. From the second on, two sentences say the same.
_SAME_COMPLAINT, _SAME_CONTENT = 0.65, 0.7
_MOST_COMPARED = 2_000
_CLOSED = re.compile(r"""[.!?…。！？]["'”’)\]]*$""")
_OPENING = re.compile(r"(?:it|they|he|she|and|but|also|however|so|which|that)\b", re.IGNORECASE)

_DRAWS = 3
_SPECIFICITY = 0.5
_PAIR_WEIGHT = 1.0
_LENGTH_OFFSET = 8
_PURITY = 1.0
_LEAST_GAIN = 0.3
_FRAGMENT = 0.7


class Consensus(Selector):
    """Quotes the majority's view, and then the minority's if it is sizeable or is a complaint that recurs.

    Sentences are chosen greedily, for the words and word pairs that are common in the aspect's sentences, rare in the
    others and not yet quoted. It needs the polarities and the embeddings that `EmbeddingScorer` gives.
    """

    def __init__(self, max_words: int = 40) -> None:
        """
        Args:
            max_words: The most words for an aspect. Each view that is due gets one sentence, however long.
        """
        require_at_least(1, max_words=max_words)
        self.max_words = max_words

    def select(self, text: ScoredText, aspect: str | None, example: Example) -> Sequence[int]:
        if not isinstance(text, TaggedText):
            raise InputError("The selector Consensus needs the scorer EmbeddingScorer.")
        about = text.about(aspect)
        if not about:
            return [int(text.sentence_scores(aspect).argmax())] if aspect and text.sentences else []
        majority, minority = _views(text, about)
        choice = _Choice(text, about, aspect)
        first = choice.take(majority, self.max_words, at_least_one=True)
        last = choice.take(minority, self.max_words - choice.length, at_least_one=True, may_repeat=True)
        if len(about) <= _RECURRING_DOCUMENTS:
            majority = [index for index in about if index not in minority]
        while more := choice.take(majority, self.max_words - choice.length):
            first += more
        # A sentence with no closing stop would run into the next.
        return sorted(first, key=lambda index: not _CLOSED.search(text.sentences[index])) + last


def _views(text: TaggedText, about: list[int]) -> tuple[list[int], list[int]]:
    """The sentences that may speak for the majority, and for a minority that must be heard."""
    sides = {side: [index for index in about if text.polarities[index] == side] for side in ("positive", "negative")}
    counts = {side: len(set(text.documents[indices])) for side, indices in sides.items()}
    larger, smaller = sorted(sides, key=lambda side: -counts[side])
    if not counts[larger]:
        return about, []
    is_sizeable = counts[smaller] >= _SIZEABLE_SHARE * sum(counts.values())
    recurring = _recurring(text, sides[smaller]) if is_sizeable or smaller == "negative" else []
    return sides[larger], recurring or (sides[smaller] if is_sizeable else [])


def _recurring(text: TaggedText, indices: list[int]) -> list[int]:
    """Those of `indices` that are repeated by the most documents, if enough repeat them."""
    compared = indices[:: 1 + len(indices) // _MOST_COMPARED]
    vectors, documents = text.vectors[compared].astype(np.float32), text.documents[compared]
    support = np.array([len(set(documents[row])) for row in vectors @ vectors.T >= _SAME_COMPLAINT])
    needed = max(_RECURRING_DOCUMENTS, 0.7 * support.max(initial=0))
    return [index for index, count in zip(compared, support, strict=True) if count >= needed]


class _Choice:
    """The sentences that are chosen for one aspect so far, and what each further one would add."""

    def __init__(self, text: TaggedText, about: list[int], aspect: str | None) -> None:
        self.text, self.length, self.first_gain = text, 0, 0.0
        self.rows = {index: row for row, index in enumerate(about)}
        terms = [stems_and_pairs(text.sentences[index]) for index in about]
        inside = Counter(itertools.chain.from_iterable(terms))
        everywhere = text.term_counts
        self.terms = count_terms(terms, list(inside))  # (about, terms)
        counts = np.array(list(inside.values()))
        share = (counts - 0.5) / len(about)
        share_elsewhere = (np.array([everywhere[term] for term in inside]) - counts) / max(
            1, len(text.sentences) - len(about)
        )
        # The chance that a few of the aspect's sentences hold the term, less for one that the others use too.
        self.weights = (1 - (1 - share) ** _DRAWS) * (share / (share + share_elsewhere)) ** _SPECIFICITY
        self.weights *= [_PAIR_WEIGHT if " " in term else 1 for term in inside]
        self.lengths = np.array([count_words(text.sentences[index]) for index in about])
        self.fitness = np.array([1 if _stands_alone(text.sentences[index]) else _FRAGMENT for index in about])
        if aspect:
            scores = np.concatenate([text.scores[index] for index in about])  # (about, aspects)
            rivals = np.delete(scores, text.aspects.index(aspect), axis=1).max(axis=1, initial=0)
            self.fitness = self.fitness * (scores[:, text.aspects.index(aspect)] * (1 - rivals / 2)) ** _PURITY
        self.vectors = text.vectors[about].astype(np.float32)
        self.is_taken = np.zeros(len(about), dtype=bool)
        self.is_said = np.zeros(len(about), dtype=bool)

    def take(self, among: list[int], room: int, at_least_one: bool = False, may_repeat: bool = False) -> list[int]:
        """The best further sentence that fits in `room` words, if there is one. Opposite views embed alike, so the
        first sentence of a view `may_repeat`.
        """
        rows = np.array([self.rows[index] for index in among], dtype=int)
        rows = rows[~(self.is_taken if may_repeat else self.is_said)[rows]]
        fitting = rows[self.lengths[rows] <= room]
        rows = fitting if len(fitting) or not at_least_one else rows
        if not len(rows):
            return []
        gains = (self.terms[rows] @ self.weights) * self.fitness[rows] / (self.lengths[rows] + _LENGTH_OFFSET)
        if not at_least_one and gains.max() < _LEAST_GAIN * self.first_gain:
            return []
        row = rows[gains.argmax()]
        self.first_gain = self.first_gain or gains.max()
        self.length += self.lengths[row]
        self.weights[self.terms[[row]].indices] = 0
        self.is_taken[row] = True
        self.is_said |= self.is_taken | (self.vectors @ self.vectors[row] >= _SAME_CONTENT)
        return [list(self.rows)[row]]


def _stands_alone(sentence: str) -> bool:
    return bool(_CLOSED.search(sentence)) and not sentence[0].islower() and not _OPENING.match(sentence)
