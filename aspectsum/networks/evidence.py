"""Each aspect's own sentences, which a network reads in place of a long source."""

import heapq
import itertools
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from aspectsum.data.example import Example
from aspectsum.networks.lexicon import Lexicon
from aspectsum.networks.punctuation import ends_sentence
from aspectsum.text.content import is_content_word, plain_words
from aspectsum.text.sentences import sentences as split_sentences
from aspectsum.text.words import count_words

# These were chosen on SPACE's development hotels and on validation mixes of BBC articles.
_SHARPNESS = 1.5
# A term weighs the chance that this many of the aspect's sentences hold it, and this share of that once it is chosen.
_DRAWS, _AGAIN = 4, 0.35
_LENGTH_OFFSET = 6
_UNCLOSED = 0.6
# As a share of the best sentence's. Otherwise many sentences about nothing would outvote the one that is clear.
_LEAST_RELEVANCE = 0.55

# From this many documents on, half of them say about what all of them do.
_MANY_DOCUMENTS = 10
_FULL = 0.8


@dataclass
class Evidence:
    """Chooses by words alone, so it is the same before the network is trained and after.

    Attributes:
        lexicons: The words that summaries use for each aspect, and those that documents do.
        max_words: The most words for an aspect, unless its one sentence is longer.
        samples: How many different readings training gets for each reference of an input with many documents.
    """

    lexicons: Sequence[Lexicon]
    aspects: Sequence[str]
    max_words: int
    samples: int = 1

    def scores(self, sentences: Sequence[str]) -> np.ndarray:
        """(sentences, aspects), the probability of each aspect, if a sentence is about one."""
        sums, lengths = zip(*(lexicon.evidence(sentences, self.aspects) for lexicon in self.lexicons), strict=True)
        return torch.from_numpy(_SHARPNESS * sum(sums) / np.sqrt(lengths[0][:, None] + 1)).softmax(dim=1).numpy()

    def of(self, documents: Sequence[str], among: Sequence[str]) -> dict[str, list[str]]:
        """The evidence for each of the aspects `among`, which compete for the sentences."""
        sentences = [sentence for document in documents for sentence in split_sentences(document)] or list(documents)
        scores = self.scores(sentences)[:, list(map(self.aspects.index, among))]
        labels, evidence = scores.argmax(axis=1), {}
        for column, aspect in enumerate(among):
            about = np.flatnonzero(labels == column).tolist()
            chosen = choose(sentences, about, scores[:, column], self.max_words, len(documents))
            evidence[aspect] = [sentences[index] for index in chosen]
        return evidence

    def for_training(self, example: Example, seed: int) -> list[dict[str, list[str]]]:
        """That of all the documents and, of many, that of random halves, so that no reference is learned by heart."""
        documents, generator = example.documents, random.Random(seed)
        further = self.samples - 1 if len(documents) >= _MANY_DOCUMENTS else 0
        halves = (generator.sample(documents, len(documents) // 2) for _ in range(further))
        whole, *samples = (self.of(some, sorted(set(example.plan))) for some in (documents, *halves))
        # Where little is said of an aspect, a half may lack the very sentence that the reference draws on.
        return [
            whole,
            *(
                whole | {a: each for a, each in sample.items() if self._is_full(whole[a]) and self._is_full(each)}
                for sample in samples
            ),
        ]

    def _is_full(self, sentences: Sequence[str]) -> bool:
        return sum(map(count_words, sentences)) >= _FULL * self.max_words


def choose(
    sentences: Sequence[str], about: Sequence[int], relevance: np.ndarray, max_words: int, documents: int
) -> list[int]:
    """Those of the sentences `about` an aspect that cover the most of what they say in common, and at least one.

    They come in source order from one document, and otherwise with the most typical first.
    """
    least = _LEAST_RELEVANCE * relevance[list(about)].max(initial=0)
    about = [index for index in about if relevance[index] >= least]
    terms = {index: _terms(sentences[index]) for index in about}
    weights = defaultdict[str, float](float)
    for index in about:
        for term in terms[index]:
            weights[term] += relevance[index]
    total = float(relevance[list(about)].sum()) or 1.0
    for term, weight in weights.items():  # half a mention less, so that what is said once counts for little
        weights[term] = 1 - (1 - max(0.0, weight / total - 0.5 / len(about))) ** _DRAWS
    lengths = {index: count_words(sentences[index]) for index in about}

    def cost(index: int) -> float:
        worth = relevance[index] * (1 if ends_sentence(sentences[index]) else _UNCLOSED)
        return -worth * sum(weights[term] for term in terms[index]) / (lengths[index] + _LENGTH_OFFSET)

    # A sentence's worth only falls, so it is worked out again only when the sentence is on top.
    waiting = sorted((cost(index), index) for index in {sentences[index]: index for index in reversed(about)}.values())
    chosen: list[int] = []
    while waiting:
        _, index = heapq.heappop(waiting)
        if chosen and lengths[index] > max_words:
            continue
        if waiting and (cost(index), index) > waiting[0]:
            heapq.heappush(waiting, (cost(index), index))
            continue
        chosen.append(index)
        max_words -= lengths[index]
        for term in terms[index]:
            weights[term] *= _AGAIN
    return (chosen if documents > 1 else sorted(chosen)) or [int(relevance.argmax())]


def _terms(sentence: str) -> list[str]:
    """Its content words, and the word pairs that have one."""
    words = plain_words(sentence)
    content = list(filter(is_content_word, words))
    pairs = (" ".join(pair) for pair in itertools.pairwise(words) if any(map(is_content_word, pair)))
    return list(dict.fromkeys([*content, *pairs]))
