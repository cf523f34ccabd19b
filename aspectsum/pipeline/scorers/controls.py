"""Scorers that do not read the text, to compare the others with. `known` are the model's aspects."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from aspectsum.data.example import Part
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError
from aspectsum.pipeline.steps import Scorer
from aspectsum.text.words import split_words


class ConstantScorer(Scorer):
    """The same scores for every sentence."""

    def __init__(self, scores: dict[str, float]) -> None:
        self.scores = scores

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        row = [self.scores[aspect] for aspect in aspects]
        return [ScoredText.by_sentence(text, aspects, [row] * len(text)) for text in texts]


class RandomScorer(Scorer):
    """The draws follow from the seed and from the text."""

    def __init__(self, seed: int, known: Sequence[str]) -> None:
        self.seed, self.known = seed, known

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        return [ScoredText.by_sentence(text, self.known, self._draw(text)).only(aspects) for text in texts]

    def _draw(self, text: Sequence[str]) -> np.ndarray:
        seed = random.Random(repr((self.seed, list(text)))).getrandbits(64)
        return np.random.default_rng(seed).random((len(text), len(self.known)))


class TrueMajorityScorer(Scorer):
    """Every sentence gets the true shares of the document's words or sentences that each aspect has."""

    name = None

    def __init__(self, level: str) -> None:
        self.level = level

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        raise InputError(
            f"The {self.level} majority reads a document's gold segments, so only `test` and `validate` take it."
        )

    def score_labelled(self, texts: Sequence[Sequence[Part]], aspects: Sequence[str]) -> list[ScoredText]:
        return [self._shares(text, aspects) for text in texts]

    def _shares(self, text: Sequence[Part], aspects: Sequence[str]) -> ScoredText:
        sizes: Counter[str | None] = Counter()
        for part in text:
            sizes[part.aspect] += len(split_words(part.text)) if self.level == "word" else 1
        shares = [sizes[aspect] / sizes.total() for aspect in aspects]
        return ScoredText.by_sentence([part.text for part in text], aspects, [shares] * len(text))
