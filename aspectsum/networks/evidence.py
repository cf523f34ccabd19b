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
# The share of the evidence that may give way, in training, to the sentences that the reference draws on.
_SOURCES_SHARE = 1 / 3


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


class TrainingEvidence:
    """What the network reads of one example while it learns to write each reference.

    Two things keep it from learning the references by heart. Each reading comes from another half of the documents.
    And it holds the sentences that the reference draws on, so that the network is never asked to make things up.
    """

    def __init__(self, evidence: Evidence, example: Example, seed: int) -> None:
        self.max_words, self.generator = evidence.max_words, random.Random(seed)
        documents, among = example.documents, sorted(set(example.plan))
        self.is_ranked = len(documents) > 1
        self.sentences = list(dict.fromkeys(example.sentences()))
        self.places = {sentence: place for place, sentence in enumerate(self.sentences)}
        self.with_term = defaultdict[str, list[int]](list)
        for place, sentence in enumerate(self.sentences):
            for term in _terms(sentence):
                self.with_term[term].append(place)
        self.samples = evidence.samples if len(documents) >= _MANY_DOCUMENTS else 1
        halves = (self.generator.sample(documents, len(documents) // 2) for _ in range(self.samples - 1))
        self.chosen = [evidence.of(some, among) for some in (documents, *halves)]

    def readings(self, aspect: str, reference: str) -> list[str]:
        sources = _within(self._sources(reference), _SOURCES_SHARE * self.max_words)
        return [" ".join(self._with(chosen[aspect], sources)) for chosen in self.chosen]

    def _sources(self, reference: str) -> list[str]:
        """For each sentence of `reference`, the source sentence that has most of its terms, if one has a third."""
        found = []
        for terms in map(_terms, split_sentences(reference)):
            places = [place for term in terms for place in self.with_term.get(term, ())]
            if places and 3 * (counts := np.bincount(places)).max() >= len(terms):
                found.append(self.sentences[counts.argmax()])
        return list(dict.fromkeys(found))

    def _with(self, evidence: list[str], sources: list[str]) -> list[str]:
        """Nothing in the order gives the added sentences away."""
        missing = [sentence for sentence in sources if sentence not in evidence]
        if not self.is_ranked:
            return sorted(evidence + missing, key=lambda sentence: self.places.get(sentence, 0))
        kept = _within(evidence, self.max_words - sum(map(count_words, missing))) or evidence[:1]
        for sentence in missing:
            kept.insert(self.generator.randint(0, len(kept)), sentence)
        return kept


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


def _within(sentences: Sequence[str], words: float) -> list[str]:
    totals = itertools.accumulate(map(count_words, sentences))
    return [sentence for sentence, total in zip(sentences, totals, strict=True) if total <= words]
