"""Scorers that count words: naive Bayes and a topic model. Each is stored as JSON data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example, Part, join
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError
from aspectsum.pipeline.steps import Scorer
from aspectsum.pipeline.terms import content_words, count_terms
from aspectsum.text.content import shared_words
from aspectsum.text.sentences import sentences
from aspectsum.text.words import split_words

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


def commonest_words(inputs: Sequence[Sequence[str]]) -> list[str]:
    """Those that several inputs have, sorted: a saved model gives away neither a rare word nor the text's order."""
    shared = shared_words(inputs)
    counts = Counter(word for words in inputs for word in words if word in shared)
    if not counts:
        raise InputError("No two training examples share a word but stop words: there is nothing to learn from.")
    return sorted(word for word, _ in counts.most_common(_MOST_WORDS))


@dataclass
class Classifier(WordTable):
    """Multinomial naive Bayes. `weights` are log P(word | aspect), and `bias` is log P(aspect)."""

    bias: list[float]

    @classmethod
    def learn(cls, examples: Sequence[Sequence[Part]], aspects: Aspects) -> Self:
        """From the sentences of each example's labelled parts."""
        from sklearn.naive_bayes import MultinomialNB

        labelled = [(text, aspects.index(p.aspect)) for p in chain(*examples) if p.aspect for text in sentences(p.text)]
        texts, labels = [content_words(text) for text, _ in labelled], [label for _, label in labelled]
        words = commonest_words([content_words(join(parts)) for parts in examples])
        counts = np.bincount(labels, minlength=len(aspects)) + 1  # an aspect may have no sentence
        bayes = MultinomialNB(class_prior=counts / counts.sum())
        bayes.partial_fit(count_terms(texts, words), labels, classes=range(len(aspects)))
        return cls(WordTable.of(words, bayes.feature_log_prob_.T).weights, bayes.class_log_prior_.tolist())

    def probabilities(self, sentence: str) -> np.ndarray:
        """(aspects,)"""
        logits = np.sum([self.bias, *self.rows(sentence)], axis=0)
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()


class ClassifierScorer(Scorer):
    """Scores each sentence by itself. `known` are the classifier's aspects."""

    def __init__(self, classifier: Classifier, known: Sequence[str]) -> None:
        self.classifier, self.known = classifier, known

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        probabilities = self.classifier.probabilities
        return [ScoredText.by_sentence(text, self.known, map(probabilities, text)).only(aspects) for text in texts]


def learn_topics(examples: Sequence[Example], aspects: Aspects, iterations: int, seed: int) -> WordTable:
    """Each word's share in each topic of an LDA, with the topics matched one to one with the summaries' aspects."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.decomposition import LatentDirichletAllocation

    documents = [content_words(" ".join(example.documents)) for example in examples]
    words = commonest_words(documents)
    model = LatentDirichletAllocation(len(aspects), max_iter=iterations, random_state=seed)
    model.fit(count_terms(documents, words))
    summaries: list[list[str]] = [[] for _ in aspects.names]
    for part in (part for example in examples for part in example.summary if part.aspect):
        summaries[aspects.index(str(part.aspect))] += content_words(part.text)
    _, topics = linear_sum_assignment(model.transform(count_terms(summaries, words)), maximize=True)
    counts = model.components_[topics].T  # (words, aspects)
    return WordTable.of(words, counts / counts.sum(axis=1, keepdims=True))


class TopicScorer(Scorer):
    """Scores each word by its topics. One that has none, such as a stop word, takes the mean of its sentence."""

    def __init__(self, topics: WordTable, prior: list[float], known: Sequence[str]) -> None:
        self.topics, self.prior, self.known = topics, prior, known

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        return [ScoredText(text, self.known, list(map(self._words, text))).only(aspects) for text in texts]

    def _words(self, sentence: str) -> np.ndarray:
        mean = np.mean(self.topics.rows(sentence) or [self.prior], axis=0)
        return np.array([(self.topics.rows(word) or [mean])[0] for word in split_words(sentence)])
