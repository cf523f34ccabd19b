"""Stemmed ROUGE F1, from 0 to 100. This module does not import torch, and imports the slow nltk only to score."""

import functools
import itertools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, get_args

import numpy as np
import regex
from rouge_score.scoring import fmeasure

from aspectsum.data.example import Part, join, references
from aspectsum.errors import InputError
from aspectsum.metrics.lcs import lcs_length, union_lcs_hits
from aspectsum.text.sentences import sentence_spans
from aspectsum.text.strings import name_key
from aspectsum.text.words import LETTERS

ROUGE_HEADINGS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "rougeLsum": "ROUGE-Lsum"}
NAMES = tuple(ROUGE_HEADINGS)
Scores = tuple[float, ...]
References = Literal["best", "mean"]

_ASCII_WORD = re.compile(r"[a-z0-9]+")
_UNICODE_WORD = regex.compile(LETTERS, regex.V1)
_NON_ASCII_LETTER = regex.compile(r"[\p{L}--\p{ASCII}]", regex.V1)

# rouge-score drops every letter outside a-z. Published English scores depend on that, stray symbols and
# all, so its words are used until such letters pass this share of a reference, or of a prediction.
_STRAY_IN_REFERENCE = 0.005
_STRAY_IN_PREDICTION = 0.2


@functools.cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()


class RougeTotals:
    """Adds up the ROUGE of summaries, as wholes and for each aspect of their references.

    Args:
        references: With alternative references, each score is the `best` over them, or their `mean`.
        aspects: The order and the spelling of the rows. Any other aspect follows, as it is first met.
        names: The scores to give. ROUGE-Lsum takes longer than the other three together.

    Attributes:
        sums: For the whole summary (None) and for each aspect, the summed scores and then their count.
    """

    def __init__(
        self, references: References = "best", aspects: Sequence[str] = (), names: Sequence[str] = NAMES
    ) -> None:
        if references not in get_args(References):
            raise InputError(f"references must be 'best' or 'mean', not {references!r:.60}.")
        self.references, self.names = references, names
        self.sums = {aspect: np.zeros(len(names) + 1) for aspect in [None, *aspects]}
        self._spellings = {name_key(aspect): aspect for aspect in aspects}

    def add(self, prediction: Sequence[Part], reference: Sequence[Part]) -> dict[str, list[float]]:
        """Count one summary, and return what it adds to each of the means, by that mean's name."""
        added: dict[str, list[float]] = {}
        for aspect, scores in self._score(prediction, reference):
            self.sums[aspect] = self.sums.get(aspect, 0) + np.array([*scores, 1])
            for prefix in (f"{aspect}/", "per_aspect/") if aspect else ("",):
                for name, score in zip(self.names, scores, strict=True):
                    added.setdefault(prefix + name, []).append(score)
        return added

    def means(self) -> dict[str, float]:
        """By names such as "rouge1", "battery/rouge1" and "battery/count".

        "per_aspect" is the mean over all pairs of an example and an aspect, as the pointer-generator paper reports.
        """
        aspects = {f"{aspect}/": row for aspect, row in self.sums.items() if aspect is not None and row[-1]}
        rows = {"": self.sums[None]}
        # If some predictions have no labels, those that do would be a biased sample.
        if aspects and not np.isnan(pooled := np.sum(list(aspects.values()), axis=0)).any():
            rows |= {"per_aspect/": pooled} | aspects
        means: dict[str, float] = {}
        for prefix, (*totals, count) in rows.items():
            means |= {prefix + name: float(total / count) for name, total in zip(self.names, totals, strict=True)}
            means[prefix + "count"] = int(count)
        return means

    def _score(self, prediction: Sequence[Part], reference: Sequence[Part]) -> Iterator[tuple[str | None, Scores]]:
        """An aspect's scores are NaN if the prediction has no labels to find it by."""

        def score(written: Sequence[Part], wanted: Sequence[Part]) -> Scores:
            return score_text(join(written), map(join, references(wanted)), self.references, self.names)

        yield None, score(prediction, reference)
        wanted, written = self._by_aspect(reference), self._by_aspect(prediction)
        unknown = (math.nan,) * len(self.names)
        for aspect in filter(None, wanted):
            yield aspect, unknown if None in written else score(written[aspect], wanted[aspect])

    def _by_aspect(self, parts: Sequence[Part]) -> dict[str | None, list[Part]]:
        groups: dict[str | None, list[Part]] = defaultdict(list)
        for part in parts:
            groups[part.aspect and self._spellings.setdefault(name_key(part.aspect), part.aspect)].append(part)
        return groups


def score_text(
    prediction: str, alternatives: Iterable[str], references: References = "best", names: Sequence[str] = NAMES
) -> Scores:
    """The scores of `names`, each the best or the mean over the alternative references."""
    columns = zip(*(_score_pair(prediction, text, names) for text in alternatives), strict=True)
    return tuple(max(scores) if references == "best" else sum(scores) / len(scores) for scores in columns)


def words(text: str, unicode: bool = True) -> list[str]:
    """The lower-cased, stemmed words that ROUGE compares."""
    if unicode:
        return list(map(_stem, _UNICODE_WORD.findall(unicodedata.normalize("NFC", text).lower())))
    return list(map(_stem, _ASCII_WORD.findall(text.lower())))


class _Text:
    """A text's words, in the forms that the scores compare."""

    def __init__(self, text: str, unicode: bool) -> None:
        self.text, self.unicode = text, unicode
        self.words = words(text, unicode)
        self.unigrams, self.bigrams = Counter(self.words), Counter(itertools.pairwise(self.words))

    @functools.cached_property
    def sentences(self) -> list[list[str]]:
        """All of the text, markup included, cut before each sentence. So only ROUGE-Lsum depends on the splitter."""
        cuts = [0, *[start for start, _ in sentence_spans(self.text)][1:], len(self.text)]
        return [words(self.text[start:end], self.unicode) for start, end in itertools.pairwise(cuts)]


_read = functools.lru_cache(maxsize=1024)(_Text)  # the controls compare each text with many others


def _score_pair(prediction: str, reference: str, names: Sequence[str]) -> Scores:
    unicode = _beyond_ascii(reference, _STRAY_IN_REFERENCE) or _beyond_ascii(prediction, _STRAY_IN_PREDICTION)
    predicted, wanted = _read(prediction, unicode), _read(reference, unicode)
    return tuple(_score(name, predicted, wanted) for name in names)


def _score(name: str, predicted: _Text, wanted: _Text) -> float:
    if name == "rouge1":
        return _overlap(predicted.unigrams, wanted.unigrams)
    if name == "rouge2":
        return _overlap(predicted.bigrams, wanted.bigrams)
    if name == "rougeL":
        hits = lcs_length(wanted.words, predicted.words)
    else:
        hits = union_lcs_hits(wanted.sentences, predicted.sentences)
    return 200 * hits / max(1, len(predicted.words) + len(wanted.words))


def _overlap(predicted: Counter[Any], wanted: Counter[Any]) -> float:
    """rouge-score's own F1 keeps the result equal to that library's in every digit."""
    hits = sum(min(predicted[ngram], wanted[ngram]) for ngram in predicted.keys() & wanted.keys())
    return 100 * fmeasure(hits / max(1, predicted.total()), hits / max(1, wanted.total()))


@functools.lru_cache(maxsize=1024)
def _beyond_ascii(text: str, share: float) -> bool:
    if text.isascii():
        return False
    text = unicodedata.normalize("NFC", text)
    return len(_NON_ASCII_LETTER.findall(text)) > share * sum(map(str.isalnum, text))


@functools.lru_cache(maxsize=1 << 18)
def _stem(word: str) -> str:
    return _stemmer().stem(word) if len(word) > 3 and word.isascii() else word
