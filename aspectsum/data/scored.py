"""A text whose words are scored for each aspect, and the segments that follow from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from aspectsum.data.example import Citation, Part, Summary
from aspectsum.errors import InputError
from aspectsum.text.words import split_words

_WRONG_SHAPE = (
    "A scorer must give ScoredText.by_sentence a row for each of the {} sentences, "
    "with a number from 0 to 1 for each of the {} aspects."
)


@dataclass
class ScoredText:
    """What a scorer gives. The rules for labels are those of Frermann and Klementiev, section 5.

    Attributes:
        aspects: The aspects that were scored.
        scores: For each sentence, (words, aspects): how much each of its `split_words` is about each aspect,
            from 0 to 1. A sentence with 0 for every aspect is about none.
        citations: Where each sentence stands in the input. A selector's text has them.
    """

    sentences: Sequence[str]
    aspects: Sequence[str]
    scores: list[np.ndarray]
    citations: Sequence[Citation] | None = None

    def __post_init__(self) -> None:
        fits = (np.shape(words)[1:] == (len(self.aspects),) for words in self.scores)
        if self.aspects and not (len(self.scores) == len(self.sentences) and all(fits)):
            raise InputError(_WRONG_SHAPE.format(len(self.sentences), len(self.aspects)))

    @classmethod
    def by_sentence(cls, sentences: Sequence[str], aspects: Sequence[str], scores: Iterable[ArrayLike]) -> Self:
        """From one score for each sentence and aspect. Every word gets those of its sentence."""
        rows = [np.asarray(row, dtype=float) for row in scores]
        if len(rows) != len(sentences) or not np.isfinite(np.hstack([0, *rows])).all():
            raise InputError(_WRONG_SHAPE.format(len(sentences), len(aspects)))
        pairs = zip(sentences, rows, strict=True)
        return cls(sentences, aspects, [np.tile(row, (len(split_words(sentence)), 1)) for sentence, row in pairs])

    def only(self, aspects: Sequence[str]) -> Self:
        """The same text, with the scores of these aspects alone."""
        if unscored := set(aspects) - set(self.aspects):
            raise InputError(f"The scorer has given no scores for {min(unscored)!r}.")
        columns = [self.aspects.index(aspect) for aspect in aspects]
        return replace(self, aspects=aspects, scores=[words[:, columns] for words in self.scores])

    def sentence_scores(self, aspect: str) -> np.ndarray:
        """(sentences,), the mean score of each sentence's words."""
        column = self.aspects.index(aspect)
        return np.array([words[:, column].mean() for words in self.scores])

    def about(self, aspect: str | None) -> list[int]:
        """The indices of the sentences that are labelled with `aspect`, or all of them if the text has no scores."""
        if not self.aspects:
            return list(range(len(self.sentences)))
        return [index for index, label in enumerate(self._labels) if label == aspect]

    def mentioned(self) -> list[str]:
        """The aspects that label any sentence, in the order of first mention."""
        return list(dict.fromkeys(filter(None, self._labels)))

    def never_scored(self) -> list[str]:
        """The aspects for which every word has 0."""
        scored = np.concatenate([np.zeros((0, len(self.aspects))), *self.scores]).any(axis=0)
        return [self.aspects[column] for column in np.flatnonzero(~scored).tolist()]

    def word_labels(self, among: Sequence[str]) -> list[np.ndarray]:
        """For each sentence, the index in `among` of each word's best aspect."""
        columns = [self.aspects.index(aspect) for aspect in among]
        return [words[:, columns].argmax(axis=1) for words in self.scores]

    def sentence_labels(self, among: Sequence[str]) -> list[str]:
        """Each sentence's commonest word label."""
        return [among[int(np.bincount(labels).argmax())] for labels in self.word_labels(among)]

    def segment(self) -> list[Part]:
        return list(map(Part, self._labels, self.sentences))

    def shares(self) -> list[float]:
        """For each aspect, the share of the sentences that are about it."""
        return [len(self.about(aspect)) / len(self.sentences) for aspect in self.aspects]

    def annotate(self, summary: Summary) -> Summary:
        """`summary` with whatever else the scorer has found, such as counts. A subclass may override it."""
        return summary

    @cached_property
    def memo(self) -> dict[object, Sequence[int]]:
        """Where a selector may keep what it has worked out, for as long as this text lives."""
        return {}

    @cached_property
    def _labels(self) -> list[str | None]:
        if not self.aspects:
            return [None] * len(self.sentences)
        pairs = zip(self.sentence_labels(self.aspects), self.scores, strict=True)
        return [label if words.any() else None for label, words in pairs]
