"""The words that summaries use for each aspect, more than documents do."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch

from aspectsum.data.example import Example, Part
from aspectsum.text.content import is_content_word, plain_words, shared_words, without_ending
from aspectsum.text.sentences import sentences

_WORDS_FOR_AN_ASPECT = 5000
# The start of each example's documents shows well enough how common a word is.
_BACKGROUND_CHARACTERS = 5000
_EXAMPLES_WIDENED, _CHARACTERS_WIDENED = 1000, 10_000
# Below this, a share says no more than a share of 0.
_NEGLIGIBLE = 0.1
# As the weight of a word of an aspect's name: about twice that of a word which only this aspect has.
_NAME_WEIGHT = 3.0
# An aspect with fewer content words than this is too little known to say that a text has nothing on it.
_LEAST_KNOWN = 10
_SHORT_WORD = 3


@dataclass
class Match:
    """How the sentences of one input match each aspect.

    Attributes:
        presence: (aspects,), the logarithm of each aspect's expected share of the words, over an equal share.
        shares: (sentences, aspects), the probability of each aspect, if a sentence is about one.
        support: (sentences, aspects), the mean weight of a sentence's content words. It is near 0 off topic.
    """

    presence: torch.Tensor
    shares: np.ndarray
    support: np.ndarray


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
        """A word that only one input has, such as a surname, is left out: the lexicon is saved with the model."""
        everywhere: Counter[str] = Counter()
        by_aspect: dict[str, Counter[str]] = {}
        by_input: dict[tuple[str, ...], set[str]] = {}
        for example in examples:
            background = plain_words(" ".join(example.documents)[:_BACKGROUND_CHARACTERS])
            everywhere.update(background)
            (seen := by_input.setdefault(example.documents, set())).update(background)
            for part in example.summary:
                by_aspect.setdefault(part.aspect or "", Counter()).update(words := plain_words(part.text))
                seen.update(words)
        everywhere, shared = sum(by_aspect.values(), everywhere), shared_words(by_input.values())
        weights = {}
        for aspect, counts in sorted(by_aspect.items()):
            scale = everywhere.total() / max(1, counts.total())
            common = [(word, n) for word, n in counts.most_common() if word in shared][:_WORDS_FOR_AN_ASPECT]
            # One more occurrence elsewhere, so that a rare word counts for little.
            weights[aspect] = {word: round(math.log1p(scale * n / (everywhere[word] + 1)), 2) for word, n in common}
        return cls(weights)

    def __or__(self, newer: Self) -> Self:
        """The aspects that `newer` lacks keep their words."""
        return type(self)({**self.weights, **newer.weights})

    def without(self, aspects: Collection[str]) -> Self:
        return type(self)({aspect: words for aspect, words in self.weights.items() if aspect not in aspects})

    def widened(self, examples: Sequence[Example]) -> Self:
        """A lexicon of what each aspect is about, in the documents' words too.

        Each source sentence is counted for the likeliest of its example's aspects: one step of hard EM. No
        segment label is looked at.
        """
        guessed = []
        for example in examples[:: 1 + len(examples) // _EXAMPLES_WIDENED]:
            if aspects := sorted(set(example.plan)):
                source = sentences("\n\n".join(example.documents)[:_CHARACTERS_WIDENED])
                best = self.evidence(source, aspects)[0].argmax(axis=1)
                parts = (Part(aspects[index], text) for index, text in zip(best, source, strict=True))
                guessed.append(example.replace(summary=(*example.summary, *parts)))
        return self.learn(guessed)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(json.loads(text))

    def to_json(self) -> str:
        """Sorted, so that it does not give away the order of the text."""
        return json.dumps(self.weights, ensure_ascii=False, sort_keys=True)

    def evidence(self, texts: Sequence[str], aspects: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's summed weights, (sentences, aspects), and its number of words, (sentences,)."""
        return self._table.sums(list(map(plain_words, texts)), aspects)

    def match(self, texts: Sequence[str], aspects: Sequence[str]) -> Match:
        words = list(map(plain_words, texts))
        sums, lengths = self._table.sums(words, aspects)
        shares = torch.from_numpy(sums).softmax(dim=1).numpy()
        overall = (lengths + 1) @ shares / max(1, (lengths + 1).sum())
        content, counts = self._content_table.sums([list(filter(is_content_word, each)) for each in words], aspects)
        presence = torch.from_numpy(np.log(len(aspects) * overall + _NEGLIGIBLE)).float()
        return Match(presence, shares, content / (counts[:, None] + 1))

    def presence(self, example: Example, aspects: Sequence[str]) -> torch.Tensor:
        return self.match(example.sentences(), aspects).presence

    @cached_property
    def well_known(self) -> set[str]:
        """The aspects that have enough words to tell that a text is not about them."""
        return {aspect for aspect, words in self.weights.items() if sum(map(is_content_word, words)) >= _LEAST_KNOWN}

    @cached_property
    def _table(self) -> "_Table":
        return _Table(self.weights)

    @cached_property
    def _content_table(self) -> "_Table":
        """A word of an aspect's name speaks for that aspect alone, whatever the training data made of it."""
        names = {word for aspect in self.weights for word in plain_words(aspect)}
        return _Table(
            {
                aspect: {word: weight for word, weight in words.items() if word not in names}
                | dict.fromkeys(plain_words(aspect), _NAME_WEIGHT)
                for aspect, words in self.weights.items()
            }
        )


class _Table:
    """Weights by word and aspect. Row 0 is for unknown words, and the last column for unknown aspects."""

    def __init__(self, weights: Mapping[str, Mapping[str, float]]) -> None:
        known = dict.fromkeys(word for words in weights.values() for word in words)
        self.rows = {word: row for row, word in enumerate(known, start=1)}
        self.columns = {aspect: column for column, aspect in enumerate(weights)}
        self.values = np.zeros((len(self.rows) + 1, len(weights) + 1), dtype=np.float32)
        for column, words in enumerate(weights.values()):
            self.values[[self.rows[word] for word in words], column] = list(words.values())

    def _row_of_form(self, word: str) -> int:
        """An unknown word counts as a known form of it: "sounded" as "sound". A short one may be foreign, as "die"."""
        return self._rows_by_root.get(without_ending(word), 0) if len(word) > _SHORT_WORD else 0

    @cached_property
    def _rows_by_root(self) -> dict[str, int]:
        shortest_last = sorted(filter(is_content_word, self.rows), key=len, reverse=True)
        return {without_ending(word): self.rows[word] for word in shortest_last}

    def sums(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        lengths = np.array(list(map(len, texts)), dtype=np.int64)
        flat = torch.tensor(
            [self.rows.get(word) or self._row_of_form(word) for words in texts for word in words], dtype=torch.long
        )
        starts = torch.from_numpy(lengths.cumsum() - lengths)
        sums = torch.nn.functional.embedding_bag(flat, torch.from_numpy(self.values), starts, mode="sum")
        return sums.numpy()[:, [self.columns.get(aspect, -1) for aspect in aspects]], lengths
