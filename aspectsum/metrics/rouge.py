"""Stemmed ROUGE F1, from 0 to 100. This module does not import torch, and imports the slow nltk only to score."""

import functools
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, Literal, get_args

import numpy as np
import regex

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
def _ngram_scorer() -> Any:
    """It takes words that are already split and stemmed."""
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(["rouge1", "rouge2"], tokenizer=SimpleNamespace(tokenize=list))


@functools.cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()


class RougeTotals:
    """Adds up the ROUGE of summaries, as wholes and for each aspect of their references.

    Args:
        references: With alternative references, each score is the `best` over them, or their `mean`.
        aspects: The order and the spelling of the rows. Any other aspect follows, as it is first met.

    Attributes:
        sums: For the whole summary (None) and for each aspect, the summed scores of NAMES and then their count.
    """

    def __init__(self, references: References = "best", aspects: Sequence[str] = ()) -> None:
        if references not in get_args(References):
            raise InputError(f"references must be 'best' or 'mean', not {references!r:.60}.")
        self.references = references
        self.sums = {aspect: np.zeros(len(NAMES) + 1) for aspect in [None, *aspects]}
        self._spellings = {name_key(aspect): aspect for aspect in aspects}

    def add(self, prediction: Sequence[Part], reference: Sequence[Part]) -> dict[str, list[float]]:
        """Count one summary, and return what it adds to each of the means, by that mean's name."""
        added: dict[str, list[float]] = {}
        for aspect, scores in self._score(prediction, reference):
            self.sums[aspect] = self.sums.get(aspect, 0) + np.array([*scores, 1])
            for prefix in (f"{aspect}/", "per_aspect/") if aspect else ("",):
                for name, score in zip(NAMES, scores, strict=True):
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
            means |= {prefix + name: float(total / count) for name, total in zip(NAMES, totals, strict=True)}
            means[prefix + "count"] = int(count)
        return means

    def _score(self, prediction: Sequence[Part], reference: Sequence[Part]) -> Iterator[tuple[str | None, Scores]]:
        """An aspect's scores are NaN if the prediction has no labels to find it by."""

        def score(written: Sequence[Part], wanted: Sequence[Part]) -> Scores:
            return score_text(join(written), map(join, references(wanted)), self.references)

        yield None, score(prediction, reference)
        wanted, written = self._by_aspect(reference), self._by_aspect(prediction)
        for aspect in filter(None, wanted):
            yield aspect, (math.nan,) * len(NAMES) if None in written else score(written[aspect], wanted[aspect])

    def _by_aspect(self, parts: Sequence[Part]) -> dict[str | None, list[Part]]:
        groups: dict[str | None, list[Part]] = defaultdict(list)
        for part in parts:
            groups[part.aspect and self._spellings.setdefault(name_key(part.aspect), part.aspect)].append(part)
        return groups


def score_text(prediction: str, alternatives: Iterable[str], references: References = "best") -> Scores:
    """The scores of NAMES, each the best or the mean over the alternative references."""
    columns = zip(*(_score_pair(prediction, text) for text in alternatives), strict=True)
    return tuple(max(scores) if references == "best" else sum(scores) / len(scores) for scores in columns)


def words(text: str, unicode: bool = True) -> list[str]:
    """The lower-cased, stemmed words that ROUGE compares."""
    if unicode:
        return list(map(_stem, _UNICODE_WORD.findall(unicodedata.normalize("NFC", text).lower())))
    return list(map(_stem, _ASCII_WORD.findall(text.lower())))


def _score_pair(prediction: str, reference: str) -> Scores:
    unicode = _beyond_ascii(reference, _STRAY_IN_REFERENCE) or _beyond_ascii(prediction, _STRAY_IN_PREDICTION)
    predicted, wanted = ([words(each, unicode) for each in _cut(text)] for text in (prediction, reference))
    all_predicted, all_wanted = ([word for each in text for word in each] for text in (predicted, wanted))
    ngrams = _ngram_scorer().score(all_wanted, all_predicted)
    hits = lcs_length(all_wanted, all_predicted), union_lcs_hits(wanted, predicted)
    length = max(1, len(all_predicted) + len(all_wanted))
    return 100 * ngrams["rouge1"].fmeasure, 100 * ngrams["rouge2"].fmeasure, *(200 * n / length for n in hits)


def _cut(text: str) -> list[str]:
    """All of `text`, markup included, cut before each sentence. So only ROUGE-Lsum depends on the splitter."""
    starts = [start for start, _ in sentence_spans(text)][1:]
    return [text[start:end] for start, end in itertools.pairwise([0, *starts, len(text)])]


def _beyond_ascii(text: str, share: float) -> bool:
    if text.isascii():
        return False
    text = unicodedata.normalize("NFC", text)
    return len(_NON_ASCII_LETTER.findall(text)) > share * sum(map(str.isalnum, text))


@functools.lru_cache(maxsize=1 << 18)
def _stem(word: str) -> str:
    return _stemmer().stem(word) if len(word) > 3 and word.isascii() else word
