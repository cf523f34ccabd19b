"""How much a clause is about an aspect that is known only by its name and seeds."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aspectsum.pipeline.tagging.glossary import NEWS, OPINIONS, Glossary, Regression, in_sentences
from aspectsum.pipeline.tagging.reading import Clauses, keywords

#: The evidence from which a clause is about an aspect.
THRESHOLD = 0.5

_WORD_WEIGHT = 0.5
# The cosine from which a name stands for a topic.
_SAME_NAME = 0.8
# The cosines from which an entry is too near to count against an aspect that has a topic, and one that has none.
_RELATED, _RELATED_TO_NEW = 0.5, 0.3
# An aspect with no topic has few examples, so its values are lower.
_NEW_GAIN = 1.9
_NOUNS = ("thing", "place", "product", "experience", "time", "people", "design", "quality", "size", "work")
_SEEDS_AGREE = 0.12
_NEWS_ALLOWED, _NEWS_WEIGHT = 0.17, 4
_NAME_PARTS = re.compile(r" and | or |[&/,]")
_SEED_WORDS = 3


@dataclass(frozen=True)
class Aspect:
    """What is known of an aspect: `seeds` are words, phrases or sentences, and `threshold` is the evidence needed."""

    name: str
    seeds: tuple[str, ...] = ()
    threshold: float = THRESHOLD


@dataclass
class _Model:
    """One aspect's regression. Its examples are the glossary's, and then `examples`. `direction` adds a cosine."""

    examples: np.ndarray
    weights: np.ndarray
    direction: np.ndarray
    is_review_topic: bool


class Matcher:
    """Fits a regression for each aspect: its name, its seeds and its topic's entries against the rest of the glossary.

    A clause's evidence is that regression's value for it, plus half the value of its best word, which finds an
    aspect that a long clause only touches. An aspect that has no topic also counts the cosine to its name and
    seeds. The evidence depends on nothing but the clause and its document.
    """

    def __init__(self, glossary: Glossary) -> None:
        self.glossary = glossary
        self._models: dict[tuple[str, tuple[str, ...]], _Model] = {}
        self._used = glossary.topics != OPINIONS

    def evidence(self, clauses: Clauses, aspects: Sequence[Aspect]) -> np.ndarray:
        """(clauses, aspects), about 0 for an unrelated clause and 1.5 for one that is about nothing else."""
        if not aspects:
            return np.zeros((len(clauses.items), 0), dtype=np.float32)
        models = list(map(self._model, aspects))
        shared = len(self.glossary.vectors)
        examples = np.concatenate([self.glossary.vectors, *(model.examples for model in models)])
        weights = np.zeros((len(examples), len(models)), dtype=np.float32)
        start = shared
        for column, model in enumerate(models):
            weights[:shared, column] = model.weights[:shared]
            weights[start : start + len(model.examples), column] = model.weights[shared:]
            start += len(model.examples)
        doubt = self.news_doubt(clauses)[:, None] * [model.is_review_topic for model in models]
        cosines = np.einsum("cw,aw->ca", clauses.vectors, [model.direction for model in models])
        return evidence_of(Regression(examples, weights), clauses) + cosines - doubt

    def news_doubt(self, clauses: Clauses) -> np.ndarray:
        """(clauses,), the further evidence that a review topic needs where a clause and its document read like news."""
        likeness = self._news(clauses.vectors)[:, 0]
        documents = clauses.document_indices
        of_document = np.bincount(documents, likeness) / np.bincount(documents).clip(min=1)
        return _NEWS_WEIGHT * ((likeness + of_document[documents]) / 2 - _NEWS_ALLOWED).clip(min=0)

    def regression(self, groups: Sequence[Sequence[str]]) -> Regression:
        """With an output for each group of the glossary's topics."""
        targets = np.stack([self.glossary.family(topics) for topics in groups], axis=1)
        return Regression.fit(self.glossary.vectors, targets, self._used)

    @functools.cached_property
    def _news(self) -> Regression:
        return self.regression([[NEWS]])

    def _model(self, aspect: Aspect) -> _Model:
        key = aspect.name, aspect.seeds
        if key not in self._models:
            self._models[key] = self._fit(aspect.name.replace("_", " ").lower(), aspect.seeds)
        return self._models[key]

    def _fit(self, name: str, seeds: Sequence[str]) -> _Model:
        glossary = self.glossary
        names = [name] if self._topics([name]) else [name, *filter(None, map(str.strip, _NAME_PARTS.split(name)))]
        terms = [term for seed in seeds for term in _terms(seed)]
        topics = self._topics(names)
        if topics and terms and self.regression([topics])(glossary.embed(terms)).mean() < _SEEDS_AGREE:
            topics = []  # the name is meant in another sense, as in {"sound": ["proof", "rigorous"]}
        nouns = names if topics else [*names, *(term for term in terms if len(term.split()) <= _SEED_WORDS)]
        phrases = [text for noun in nouns for text in in_sentences(noun)]
        examples = glossary.embed(list(dict.fromkeys([*names, *terms, *phrases])))
        direction = examples.mean(axis=0) - self._wording * min(1, (len(nouns) + len(phrases)) / len(examples))
        direction /= max(1e-6, np.linalg.norm(direction))

        inside = glossary.family(topics)
        nearness = (glossary.vectors @ np.vstack([glossary.embed([*names, *terms]), direction]).T).max(axis=1)
        against = self._used & (nearness < (_RELATED if topics else _RELATED_TO_NEW))
        given = np.ones(len(examples), dtype=bool)
        targets, used = np.r_[inside, given], np.r_[inside | against, given]
        weights = Regression.fit(np.concatenate([glossary.vectors, examples]), targets[:, None], used).weights[:, 0]
        if topics:
            return _Model(examples, weights, np.zeros_like(direction), is_review_topic=True)
        is_review_topic = nearness.max() >= _RELATED and glossary.topics[nearness.argmax()] in glossary.parents
        return _Model(examples, _NEW_GAIN * weights, _NEW_GAIN * direction, is_review_topic)

    @functools.cached_property
    def _wording(self) -> np.ndarray:
        """What the embeddings of any name and of its `in_sentences` have in common."""
        return self.glossary.embed([text for noun in _NOUNS for text in (noun, *in_sentences(noun))]).mean(axis=0)

    def _topics(self, names: Sequence[str]) -> list[str]:
        """The glossary's topics that these names stand for."""
        is_name = np.array([entry.is_name for entry in self.glossary.entries])
        cosines = self.glossary.embed(names) @ self.glossary.vectors[is_name].T
        nearest = self.glossary.topics[is_name][cosines.argmax(axis=1)]
        return nearest[cosines.max(axis=1) >= _SAME_NAME].tolist()


def evidence_of(regression: Regression, clauses: Clauses) -> np.ndarray:
    """(clauses, outputs)."""
    return regression(clauses.vectors) + _WORD_WEIGHT * clauses.best_of_words(regression)


def _terms(seed: str) -> list[str]:
    """A seed's comma-separated pieces. A description also stands for each of its words."""
    pieces = list(filter(None, map(str.strip, seed.split(","))))
    return pieces + [word for piece in pieces if len(piece.split()) > _SEED_WORDS for word in keywords(piece)]
