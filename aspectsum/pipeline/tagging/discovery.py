"""Finding what texts speak of, with no aspects given."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from aspectsum.pipeline.tagging.glossary import GENERAL
from aspectsum.pipeline.tagging.matching import THRESHOLD, Matcher, evidence_of
from aspectsum.pipeline.tagging.reading import Clauses

# A word that often follows an article is a noun. In English, one with a capital is a name instead.
_AFTER_ARTICLE = re.compile(
    r"\b(?:(?i:the|its|their|our|my) (?![A-Z][a-z])|(?i:der|die|das|le|la|les|el|los|las|il|de|het) )(\w+)"
)
_NOUN_SHARE = 0.25
_KNOWN_WORD = 0.35
_SAME_TOPIC = 0.5
_CANDIDATES = 100
_SEEDS = 5
_LEAST_SHARE = 0.01
# Among fewer clauses than this, a topic that comes up once is worth naming.
_FEW_CLAUSES = 30


class Discoverer:
    """Counts the clauses under each of the glossary's widest topics, and groups the frequent nouns that fit none."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.topics = list(dict.fromkeys(matcher.glossary.parents.values()))
        self._regression = matcher.regression([[topic] for topic in (*self.topics, GENERAL)])

    def discover(self, clauses: Clauses, among: Sequence[int], most: int) -> dict[str, list[str]]:
        """The names and seed words of what the clauses `among` speak of, the commonest first."""
        if not len(among):
            return {}
        evidence = evidence_of(self._regression, clauses)[among, :-1] - self.matcher.news_doubt(clauses)[among, None]
        counts = np.bincount(evidence.argmax(axis=1)[evidence.max(axis=1) >= THRESHOLD], minlength=len(self.topics))
        frequencies = Counter(word for index in among for word in clauses.words[index])
        words = [word for word, _ in frequencies.most_common()]
        word_scores = self._regression(clauses.word_vectors[words])  # (words, topics + 1)

        found: dict[str, tuple[int, list[int]]] = {}
        for column in np.flatnonzero(counts):
            seeds = [words[n] for n in np.flatnonzero(word_scores[:, column] >= THRESHOLD)[:_SEEDS]]
            found[self.topics[column]] = counts[column], seeds
        loose = [index for index, best in zip(among, evidence.max(axis=1), strict=True) if best < THRESHOLD]
        unknown = {word for word, score in zip(words, word_scores.max(axis=1), strict=True) if score < _KNOWN_WORD}
        nouns = _nouns(clauses, loose, unknown)
        for group in _groups(list(nouns), clauses.word_vectors):
            found.setdefault(clauses.vocabulary[group[0]], (sum(nouns[word] for word in group), group[:_SEEDS]))

        least = 1 if len(clauses.items) < _FEW_CLAUSES else max(2, _LEAST_SHARE * len(among))
        ranked = sorted((name for name in found if found[name][0] >= least), key=lambda name: -found[name][0])
        return {name: [clauses.vocabulary[word] for word in found[name][1]] or [name] for name in ranked[:most]}


def _nouns(clauses: Clauses, among: Sequence[int], words: Collection[int]) -> dict[int, int]:
    """The commonest nouns of `words`, and how many of the clauses `among` have each."""
    counts = Counter(word for index in among for word in clauses.words[index] if word in words)
    after_article = Counter(word.lower() for n in among for word in _AFTER_ARTICLE.findall(clauses.items[n].text))
    nouns = [
        (w, count) for w, count in counts.most_common() if after_article[clauses.vocabulary[w]] >= _NOUN_SHARE * count
    ]
    return dict(nouns[:_CANDIDATES])


def _groups(words: Sequence[int], vectors: np.ndarray) -> list[list[int]]:
    """Each word joins the first group whose first word is near to it."""
    near = vectors[words].astype(np.float32) @ vectors[words].astype(np.float32).T > _SAME_TOPIC
    groups: dict[int, list[int]] = {}
    for n, word in enumerate(words):
        groups.setdefault(next((first for first in groups if near[first, n]), n), []).append(word)
    return list(groups.values())
