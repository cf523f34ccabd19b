"""The selector that quotes what most reviewers say, and then what the others say."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, require_at_least
from aspectsum.pipeline.scorers.embeddings import TaggedText, stems_and_pairs
from aspectsum.pipeline.steps import Selector
from aspectsum.pipeline.terms import count_terms
from aspectsum.text.words import count_words

_SIGNS = {"positive": 1, "negative": -1}
# A minority is sizeable from this share of the opinions on, or from a smaller share of the clear ones.
_SIZEABLE, _SIZEABLE_IF_CLEAR = 1 / 3, 1 / 4
_CLEAR_LEANING = 0.3
_RECURRING_DOCUMENTS = 3
# The cosine from which two sentences make the same point.
_SAME_POINT = 0.65
_MOST_COMPARED = 2_000

# An aspect with fewer sentences than this gets fewer words, down to a share of `max_words`.
_MANY_SENTENCES, _LEAST_ROOM = 250, 0.6
# A further sentence must be worth this share of the first.
_LEAST_GAIN = 0.3
_LENGTH_OFFSET = 6

_CLOSED = re.compile(r"""[.!?…。！？]["'”’)\]]*$""")
_NEEDS_CONTEXT = re.compile(r"(?:it|they|he|she|and|but|also|however|so|which|that)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e|[Mm]y|me|us)\b")
_PENALTY = 0.6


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
        room = self.max_words * np.clip((len(about) / _MANY_SENTENCES) ** 0.3, _LEAST_ROOM, 1)
        majority, minority = _views(text, about)
        choice = _Choice(text, about, aspect, room)
        first, last = choice.open_view(majority), choice.open_view(minority)
        while further := choice.add(majority):
            first += further
        # A sentence with no closing stop would run into the next.
        return sorted(first, key=lambda index: not _CLOSED.search(text.sentences[index])) + last


def _views(text: TaggedText, about: list[int]) -> tuple[list[int], list[int]]:
    """The sentences that may speak for the majority, and for a minority that must be heard."""

    def voices(indices: list[int]) -> int:
        return len(set(text.documents[indices]))

    def leaning(side: str, least: float) -> list[int]:
        return [index for index in sides[side] if _SIGNS[side] * text.leanings[index] >= least]

    sides = {side: [index for index in about if text.polarities[index] == side] for side in _SIGNS}
    larger, smaller = sorted(sides, key=lambda side: -voices(sides[side]))
    # Sentences in a language that has no polarity may be the majority, whatever their view.
    unjudged = [index for index in about if text.polarities[index] is None]
    majority = sides[larger] + unjudged if 2 * len(unjudged) >= len(about) else sides[larger]
    if not sides[smaller]:
        return majority or about, []
    many, few = voices(sides[larger]), voices(sides[smaller])
    clear_many, clear_few = (voices(leaning(side, _CLEAR_LEANING)) for side in (larger, smaller))
    is_sizeable = few >= _SIZEABLE * (many + few) or clear_few >= max(1, _SIZEABLE_IF_CLEAR * (clear_many + clear_few))
    recurring = _recurring(text, leaning(smaller, 0)) if is_sizeable or smaller == "negative" else []
    if recurring or not is_sizeable:
        return majority, recurring
    return majority, leaning(smaller, _CLEAR_LEANING) or sides[smaller]


def _recurring(text: TaggedText, indices: list[int]) -> list[int]:
    """Those of `indices` whose point is made by nearly the most documents, if enough make it."""
    compared = indices[:: 1 + len(indices) // _MOST_COMPARED]
    vectors, documents = text.vectors[compared].astype(np.float32), text.documents[compared]
    support = np.array([len(set(documents[row])) for row in vectors @ vectors.T >= _SAME_POINT])
    needed = max(_RECURRING_DOCUMENTS, 0.7 * support.max(initial=0))
    return [index for index, count in zip(compared, support, strict=True) if count >= needed]


class _Choice:
    """What is chosen for one aspect so far, and what each further sentence would add. A row is one of `about`."""

    def __init__(self, text: TaggedText, about: list[int], aspect: str | None, room: float) -> None:
        self.about, self.room, self.first_gain = np.array(about), room, 0.0
        self.terms, self.weights = _weighted_terms(text, about)  # (rows, terms), (terms,)
        self.lengths = np.array([count_words(text.sentences[index]) for index in about])
        self.is_closed = np.array([bool(_CLOSED.search(text.sentences[index])) for index in about])
        self.fitness = _fitness(text, about, aspect)
        self.vectors = text.vectors[about].astype(np.float32)
        self.is_spent = np.zeros(len(about), dtype=bool)

    def open_view(self, view: list[int]) -> list[int]:
        """Its best sentence, if it has any. Opposite views embed alike, so this one is never taken for a repeat."""
        rows = np.isin(self.about, view)
        fitting = rows & (self.lengths <= self.room)
        return self._take(fitting if fitting.any() else rows, 0)

    def add(self, view: list[int]) -> list[int]:
        """Its best further sentence that fits and makes a new point, if there is one."""
        rows = np.isin(self.about, view) & (self.lengths <= self.room) & ~self.is_spent
        return self._take(rows, _LEAST_GAIN * self.first_gain)

    def _take(self, rows: np.ndarray, least_gain: float) -> list[int]:
        gains = np.where(rows, self.fitness * (self.terms @ self.weights) / (self.lengths + _LENGTH_OFFSET), -1)
        if gains[row := gains.argmax()] < least_gain:
            return []
        self.first_gain = self.first_gain or gains[row]
        self.room -= self.lengths[row]
        self.weights[self.terms[[row]].indices] = 0
        self.is_spent |= self.vectors @ self.vectors[row] >= _SAME_POINT
        self.is_spent[row] = True
        if not self.is_closed[row]:
            self.is_spent |= ~self.is_closed
        return [int(self.about[row])]


def _weighted_terms(text: TaggedText, about: list[int]) -> tuple[Any, np.ndarray]:
    """A term weighs the chance that four of the aspect's sentences hold it, and less if other sentences use it too."""
    terms = [stems_and_pairs(text.sentences[index]) for index in about]
    counts = Counter(itertools.chain.from_iterable(terms))
    inside = np.array(list(counts.values()))
    outside = np.array([text.term_counts[term] for term in counts]) - inside
    share, share_outside = (inside - 0.5) / len(about), outside / max(1, len(text.sentences) - len(about))
    return count_terms(terms, list(counts)), (1 - (1 - share) ** 4) * (share / (share + share_outside)) ** 0.8


def _fitness(text: TaggedText, about: list[int], aspect: str | None) -> np.ndarray:
    """A good quotation is a whole sentence that gives a clear opinion of this aspect alone, and tells no story."""
    sentences = [text.sentences[index] for index in about]
    is_fragment = [
        not _CLOSED.search(each) or each[0].islower() or bool(_NEEDS_CONTEXT.match(each)) for each in sentences
    ]
    is_personal = [bool(_FIRST_PERSON.search(each)) for each in sentences]
    signs = np.array([_SIGNS.get(text.polarities[index] or "", 0) for index in about])
    clarity = 1 + 0.7 * (signs * text.leanings[about]).clip(-0.5, 0.5)
    fitness = clarity * _PENALTY ** np.sum([is_fragment, is_personal], axis=0)
    if aspect is None:
        return fitness
    scores, column = text.table[about], text.aspects.index(aspect)
    return fitness * scores[:, column] * (1 - np.delete(scores, column, axis=1).max(axis=1, initial=0) / 2)
