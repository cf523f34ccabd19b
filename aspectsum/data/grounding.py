"""Where in the documents a summary comes from, and what it says that they do not. It compares words, for any model."""

import functools
import itertools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from aspectsum.data.example import Citation, Example, Part, Summary
from aspectsum.text.clauses import join_quotations
from aspectsum.text.content import FUNCTION_WORDS
from aspectsum.text.markup import plain_text
from aspectsum.text.numbers import find_numbers, number_value
from aspectsum.text.sentences import sentence_spans, sentences
from aspectsum.text.strings import whole_characters
from aspectsum.text.words import Span, split_words, word_spans

#: A word's stem, or those of two neighbours.
Term = str | tuple[str, str]

_MOST_SOURCES = 3
# A further source must have this share of the first one's weight. What an earlier source has too counts half.
_LEAST_SHARE = 0.25
# In `covering`, the words of a sentence of this many characters count half.
_HALVING_LENGTH = 300

_NEGATIONS = frozenset(["not", "t", "no", "never", "cannot", "without", "neither", "nor"])
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|ly|ies|es|e|y|(?<!s)s)$")
# What may stand before a sentence's first word: quotes, a bullet, the number of an item.
_OPENING = re.compile(r"\W*(?:\d+[.)]\s+\W*)?")


def ground(summary: Summary, example: Example) -> Summary:
    """`summary` with the `sources` and `unsupported` of every part, its alternatives' included."""
    texts = (part.text for each in (summary, *summary.alternatives) for part in each.parts)
    evidence = SourceIndex(example.given, texts)

    def grounded(each: Summary) -> Summary:
        return replace(each, parts=list(map(evidence.ground, each.parts)))

    return replace(grounded(summary), alternatives=list(map(grounded, summary.alternatives)))


class SourceIndex:
    """The sentences of `documents`, indexed by the terms of `texts`, which are the ones that may be looked up."""

    def __init__(self, documents: Sequence[str], texts: Iterable[str]) -> None:
        self._documents = documents
        self.citations = [Citation(n, *span) for n, text in enumerate(documents) for span in sentence_spans(text)]
        self.sentences = [plain_text(citation.quote(documents)) for citation in self.citations]
        self._words: set[str] = set()
        self._first: dict[str, int] = {}
        self._holders: dict[Term, list[int]] = {term: [] for text in texts for term in _terms(split_words(text))}
        wanted = set(self._holders)
        for index, sentence in enumerate(self.sentences):
            words = split_words(sentence)
            self._words.update(words)
            self._first.setdefault(sentence, index)
            for term in wanted.intersection(_terms(words)):
                self._holders[term].append(index)
        self._lengths = sorted(set(map(len, self._first)), reverse=True)

    def ground(self, part: Part) -> Part:
        written = sentences(part.text)
        sources = dict.fromkeys(self.citations[index] for sentence in written for index in self.sources(sentence))
        return replace(part, sources=tuple(sources), unsupported=self.lacking(part.text))

    def lacking(self, text: str) -> tuple[str, ...]:
        """The distinct numbers and names of `text` that the documents lack."""
        found = (sentence[slice(*span)] for sentence in sentences(text) for span in self.unsupported(sentence))
        return tuple(dict.fromkeys(found))

    def sources(self, sentence: str) -> list[int]:
        """The indices of the source sentences that `sentence` draws on most, the best first."""
        return self.copied(sentence) or self.closest(sentence)

    def unsupported(self, sentence: str) -> list[Span]:
        """The numbers and names of `sentence` that the documents lack, in order."""
        numbers = [span for span, value in stated_numbers(sentence) if value not in self._numbers]
        names = [(start, end) for start, end in _names(sentence) if not self._has(sentence[start:end])]
        merged: list[Span] = []
        for start, end in sorted(numbers + names):
            if merged and start <= merged[-1][1]:  # S23 is a name and a number, and O'Neil is two words
                start, earlier_end = merged.pop()
                end = max(end, earlier_end)
            merged.append((start, end))
        return merged

    def word_support(self, sentence: str) -> float:
        """`pair_share`, halved for each number or name that the documents lack, and for a lost or added negation."""
        if self.copied(sentence):
            return 1.0
        is_turned = any(differs_in_negation(sentence, self.sentences[index]) for index in self.closest(sentence, 1))
        return round(self.pair_share(sentence) / 2 ** (len(self.unsupported(sentence)) + is_turned), 3)

    def pair_share(self, sentence: str) -> float:
        """The share of its pairs of neighbouring words that the documents have. A lone word counts as a pair."""
        stems = _stems(split_words(sentence))
        terms: Sequence[Term] = list(itertools.pairwise(stems)) or stems
        return sum(bool(self._holders.get(term)) for term in terms) / max(1, len(terms))

    @functools.cached_property
    def _numbers(self) -> set[str]:
        return {value for document in self._documents for _, value in find_numbers(document)}

    @functools.cached_property
    def _known(self) -> set[str]:
        return set(map(_plain, self._words))

    def _has(self, name: str) -> bool:
        """An acronym may be singular here and plural there. Adam and Adams are two names."""
        acronym = name.removesuffix("s")
        forms = (acronym, f"{acronym}s") if len(acronym) > 1 and acronym.isupper() else (name,)
        return not self._known.isdisjoint(map(_plain, forms))

    def copied(self, sentence: str) -> list[int]:
        """The source sentences that make up all of `sentence`: in an extract, lines without a stop run together."""
        found, start = [], 0
        while start < len(sentence):
            ends = (start + length for length in self._lengths if start + length <= len(sentence))
            pieces = (sentence[start:end] for end in ends if sentence[end : end + 1] in ("", " "))
            if (piece := next(filter(self._first.__contains__, pieces), None)) is None:
                return []
            found.append(self._first[piece])
            start += len(piece) + 1
        return found

    def closest(self, sentence: str, most: int = _MOST_SOURCES, varied: bool = False) -> list[int]:
        """By the summed inverse frequencies of the shared terms. Of equals, the shortest wins.

        If `varied`, no sentence is found twice, and of equals the one with the fewest words of those found before
        wins. So an opinion that many documents repeat does not crowd out the others.
        """
        shared = [self._holders[term] for term in _telling_terms(sentence) if self._holders.get(term)]
        weights = list(map(self._weight, shared))
        gains: dict[int, float] = defaultdict(float)
        for holders, weight in zip(shared, weights, strict=True):
            for index in holders:
                if not varied or self._first[self.sentences[index]] == index:
                    gains[index] += weight
        least = _LEAST_SHARE * max(gains.values(), default=0)
        fresh = list(zip(map(set, shared), weights, strict=True))
        found: list[int] = []
        seen: set[str] = set()

        def repeated(index: int) -> int:
            return len(seen & content_stems(self.sentences[index])) if seen else 0

        while len(found) < most and (gains := {i: gain for i, gain in gains.items() if gain >= least}):
            highest = max(gains.values())
            equals = (index for index, gain in gains.items() if gain == highest)
            best = min(equals, key=lambda i: (repeated(i), len(self.sentences[i]), i))
            seen.update(content_stems(self.sentences[best]) if varied else ())
            found.append(best)
            del gains[best]
            for members, weight in fresh:
                if best in members:
                    for index in members.intersection(gains):
                        gains[index] -= weight / 2
            fresh = [(members, weight) for members, weight in fresh if best not in members]
        return found

    def covering(self, sentence: str, most: int) -> list[int]:
        """A few short source sentences that together have the content words of `sentence`, chosen greedily.

        Words that are covered already and word pairs count half, so that each choice stays on the subject. A
        sentence with just one of the words is left out: a slow wifi and a lift make no slow lift.
        """
        terms = [term for term in _telling_terms(sentence) if self._holders.get(term)]
        uncovered = {term for term in terms if isinstance(term, str)}
        words_in = Counter(index for term in uncovered for index in self._holders[term])
        found: list[int] = []
        while uncovered and len(found) < most:
            gains: dict[int, float] = defaultdict(float)
            for term in terms:
                weight = self._weight(self._holders[term]) / (1 if term in uncovered else 2)
                for index in self._holders[term]:
                    gains[index] += weight
            holders = sorted({index for term in uncovered for index in self._holders[term]})
            candidates = [index for index in holders if words_in[index] > 1]
            if not candidates:
                break
            found.append(max(candidates, key=lambda i: gains[i] / (1 + len(self.sentences[i]) / _HALVING_LENGTH)))
            uncovered -= content_stems(self.sentences[found[-1]])
        return found

    def _weight(self, holders: Sequence[int]) -> float:
        return math.log1p(len(self.sentences) / len(holders))


def stated_numbers(text: str) -> Iterator[tuple[Span, str]]:
    """`find_numbers`, but for "one", which is more often a pronoun than a count."""
    return ((span, value) for span, value in find_numbers(text) if text[slice(*span)].lower() != "one")


@functools.lru_cache(maxsize=1 << 14)
def content_stems(text: str) -> frozenset[str]:
    return frozenset(term for term in _telling_terms(text) if isinstance(term, str))


def differs_in_negation(one: str, other: str) -> bool:
    """Whether a word that both texts have is negated in only one of them."""
    return not (_negated(one) ^ _negated(other)).isdisjoint(content_stems(one) & content_stems(other))


def _negated(text: str) -> set[str]:
    """The first content word after each negation."""
    stems = [stem for stem in _stems(split_words(text)) if stem in _NEGATIONS or stem not in FUNCTION_WORDS]
    return {second for first, second in itertools.pairwise(stems) if first in _NEGATIONS}


def quotations(part: Part, documents: Sequence[str]) -> list[str]:
    """The text of each source of `part`, if it is made of just those. Clauses would run together without the cuts."""
    if not part.is_quotation or any(source.document >= len(documents) for source in part.sources):
        return []
    texts = [whole_characters(plain_text(source.quote(documents))) for source in part.sources]
    return texts if part.text in (join_quotations(texts), " ".join(texts)) else []


def _terms(words: Iterable[str]) -> Iterator[Term]:
    stems = _stems(words)
    return itertools.chain(stems, itertools.pairwise(stems))


def _stems(words: Iterable[str]) -> list[str]:
    return list(filter(None, map(_stem, words)))


def _telling_terms(text: str) -> list[Term]:
    """The distinct terms that are more than function words."""
    terms = dict.fromkeys(_terms(split_words(text)))
    return [term for term in terms if not FUNCTION_WORDS.issuperset([term] if isinstance(term, str) else term)]


@functools.lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    """Without an English ending. A number's stem is its value, and a sign's is empty."""
    plain = _plain(word)
    if not plain[:1].isalnum():
        return ""
    return plain if plain in FUNCTION_WORDS else number_value(plain) or _ENDING.sub("", plain)


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().lstrip("'’")


def _names(sentence: str) -> Iterator[Span]:
    """The words that have a capital for another reason than that they come first."""
    opening = _OPENING.match(sentence)
    assert opening
    for start, end in word_spans(sentence):
        word = sentence[start:end]
        if word[1:] != word[1:].lower() or (
            word[0].isupper() and start > opening.end() and _plain(word) not in FUNCTION_WORDS
        ):
            yield start, end
