"""A text whose words are scored for each aspect, and the segments that follow from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from aspectsum.data.example import Citation, Part, Summary
from aspectsum.text.words import split_words


@dataclass
class ScoredText:
    """What a scorer gives. The rules for labels are those of Frermann and Klementiev, section 5.

    Attributes:
        aspects: The aspects that were scored.
        scores: For each sentence, (words, aspects): how much each of its `split_words` is about each aspect,
            from 0 to 1.
        citations: Where each sentence stands in the input, if the scorer has cut it itself.
    """

    sentences: Sequence[str]
    aspects: Sequence[str]
    scores: list[np.ndarray]
    citations: Sequence[Citation] | None = None

    @classmethod
    def by_sentence(cls, sentences: Sequence[str], aspects: Sequence[str], scores: Iterable[ArrayLike]) -> Self:
        """From one score for each sentence and aspect. Every word gets those of its sentence."""
        pairs = zip(sentences, scores, strict=True)
        return cls(sentences, aspects, [np.tile(row, (len(split_words(sentence)), 1)) for sentence, row in pairs])

    def only(self, aspects: Sequence[str]) -> Self:
        """The same text, with the scores of these aspects alone."""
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
        return list(dict.fromkeys(self._labels))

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
    def _labels(self) -> list[str]:
        return self.sentence_labels(self.aspects)
