"""The words that summaries use for each aspect, more than documents do."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch

from aspectsum.data.example import Example, Part
from aspectsum.text.sentences import sentences
from aspectsum.text.words import split_words

_WORDS_FOR_AN_ASPECT = 5000
# The start of each example's documents shows well enough how common a word is.
_BACKGROUND_CHARACTERS = 5000
_EXAMPLES_WIDENED, _CHARACTERS_WIDENED = 1000, 10_000
# Below this, a share says no more than a share of 0.
_NEGLIGIBLE = 0.1


class Lexicon:
    """A summary's word is taken to come from its aspect or, as likely, from the documents at large.

    Args:
        weights: For each aspect, log(1 + P(word | its summaries) / P(word)) of its words. Any other word has 0.
            Summaries without labels count as one more aspect, "".
    """

    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        self.weights = weights

    @classmethod
    def learn(cls, examples: Iterable[Example]) -> Self:
        everywhere: Counter[str] = Counter()
        by_aspect: dict[str, Counter[str]] = {}
        for example in examples:
            everywhere.update(_words(" ".join(example.documents)[:_BACKGROUND_CHARACTERS]))
            for part in example.summary:
                by_aspect.setdefault(part.aspect or "", Counter()).update(_words(part.text))
        everywhere = sum(by_aspect.values(), everywhere)
        weights = {}
        for aspect, counts in sorted(by_aspect.items()):
            scale = everywhere.total() / max(1, counts.total())
            common = counts.most_common(_WORDS_FOR_AN_ASPECT)
            # One more occurrence elsewhere, so that a word seen once counts for little.
            weights[aspect] = {word: round(math.log1p(scale * n / (everywhere[word] + 1)), 2) for word, n in common}
        return cls(weights)

    def __or__(self, newer: Self) -> Self:
        """The aspects that `newer` lacks keep their words."""
        return type(self)({**self.weights, **newer.weights})

    def widened(self, examples: Sequence[Example]) -> Self:
        """A lexicon of what each aspect is about, in the documents' words too.

        Each source sentence is counted for the likeliest of its example's aspects: one step of hard EM. No
        segment label is looked at.
        """
        guessed = []
        for example in examples[:: 1 + len(examples) // _EXAMPLES_WIDENED]:
            if aspects := sorted(set(example.plan)):
                own = sentences("\n".join(example.documents)[:_CHARACTERS_WIDENED])
                best = self.evidence(own, aspects)[0].argmax(axis=1)
                parts = (Part(aspects[index], text) for index, text in zip(best, own, strict=True))
                guessed.append(example.replace(summary=(*example.summary, *parts)))
        return self.learn(guessed)

    def presence(self, example: Example, aspects: Sequence[str]) -> torch.Tensor:
        """(aspects,), the logarithm of each aspect's expected share of the words, over an equal share."""
        sums, words = self.evidence(example.sentences(), aspects)
        shares = (words + 1) @ torch.from_numpy(sums).softmax(dim=1).numpy() / (words + 1).sum()
        return torch.from_numpy(np.log(len(aspects) * shares + _NEGLIGIBLE)).float()

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(json.loads(text))

    def to_json(self) -> str:
        return json.dumps(self.weights, ensure_ascii=False)

    def evidence(self, texts: Sequence[str], aspects: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's summed weights, (sentences, aspects), and its number of words, (sentences,)."""
        rows, table = self._table
        words = [[rows.get(word, 0) for word in _words(sentence)] for sentence in texts]
        lengths = np.array(list(map(len, words)))
        flat = torch.tensor([row for own in words for row in own], dtype=torch.long)
        sums = torch.nn.functional.embedding_bag(flat, table, torch.from_numpy(lengths.cumsum() - lengths), mode="sum")
        columns = {aspect: column for column, aspect in enumerate(self.weights)}
        return sums.numpy()[:, [columns.get(aspect, -1) for aspect in aspects]], lengths

    @cached_property
    def _table(self) -> tuple[dict[str, int], torch.Tensor]:
        """Row 0 is for unknown words, and the last column for unknown aspects."""
        words = dict.fromkeys(word for own in self.weights.values() for word in own)
        rows = {word: row for row, word in enumerate(words, start=1)}
        table = torch.zeros(len(rows) + 1, len(self.weights) + 1)
        for column, own in enumerate(self.weights.values()):
            table[[rows[word] for word in own], column] = torch.tensor(list(own.values()))
        return rows, table


def _words(text: str) -> list[str]:
    return [word for word in split_words(text.lower()) if word[0].isalnum()]
