"""Naive Bayes over sentences, as a segmenter and as TWAG's first step."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Part
from aspectsum.data.scored import ScoredText, over_words
from aspectsum.errors import InputError
from aspectsum.models.baselines.terms import content_words, count_terms
from aspectsum.text.sentences import sentences

_MOST_WORDS = 50_000
_DECIMALS = 4


@dataclass
class WordTable:
    """A number for each word and aspect. `weights` is JSON data, by stemmed word."""

    weights: dict[str, list[float]]

    @classmethod
    def of(cls, words: Sequence[str], weights: np.ndarray) -> Self:
        return cls(dict(zip(words, weights.round(_DECIMALS).tolist(), strict=True)))

    def rows(self, text: str) -> list[list[float]]:
        """Those of the known words of `text`."""
        return [self.weights[word] for word in content_words(text) if word in self.weights]


def commonest_words(texts: Iterable[Sequence[str]]) -> list[str]:
    counts = Counter(word for text in texts for word in text)
    if not counts:
        raise InputError("The training texts hold nothing but signs and stop words: there is nothing to learn from.")
    return [word for word, _ in counts.most_common(_MOST_WORDS)]


def by_sentence(text: Sequence[str], aspects: Aspects, scores: Iterable[np.ndarray]) -> ScoredText:
    return ScoredText(text, aspects.names, over_words(text, scores))


@dataclass
class Classifier(WordTable):
    """Multinomial naive Bayes. `weights` are log P(word | aspect), and `bias` is log P(aspect)."""

    bias: list[float]

    @classmethod
    def learn(cls, parts: Iterable[Part], aspects: Aspects) -> Self:
        """From the sentences of those parts that have a label."""
        from sklearn.naive_bayes import MultinomialNB

        labelled = [(text, aspects.index(p.aspect)) for p in parts if p.aspect for text in sentences(p.text)]
        texts, labels = [content_words(text) for text, _ in labelled], [label for _, label in labelled]
        words = commonest_words(texts)
        counts = np.bincount(labels, minlength=len(aspects)) + 1  # an aspect may have no sentence
        bayes = MultinomialNB(class_prior=counts / counts.sum())
        bayes.partial_fit(count_terms(texts, words), labels, classes=range(len(aspects)))
        return cls(WordTable.of(words, bayes.feature_log_prob_.T).weights, bayes.class_log_prior_.tolist())

    def probabilities(self, sentence: str) -> np.ndarray:
        """(aspects,)"""
        logits = np.sum([self.bias, *self.rows(sentence)], axis=0)
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()

    def score(self, text: Sequence[str], aspects: Aspects) -> ScoredText:
        return by_sentence(text, aspects, map(self.probabilities, text))
