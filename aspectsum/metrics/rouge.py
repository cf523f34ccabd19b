"""Stemmed ROUGE F1 of single summaries, from 0 to 100. This module does not import torch."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import regex
from nltk.stem.porter import PorterStemmer
from rouge_score.rouge_scorer import RougeScorer

from aspectsum.data.example import Part, by_aspect, join, references
from aspectsum.metrics.lcs import lcs_length, union_lcs_hits
from aspectsum.text.sentences import sentences
from aspectsum.text.words import LETTERS

ROUGE_HEADINGS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "rougeLsum": "ROUGE-Lsum"}
NAMES = tuple(ROUGE_HEADINGS)
Scores = tuple[float, ...]

_ASCII_WORD = re.compile(r"[a-z0-9]+")
_UNICODE_WORD = regex.compile(LETTERS, regex.V1)
_NON_ASCII_LETTER = regex.compile(r"[\p{L}--\p{ASCII}]", regex.V1)

# rouge-score drops every letter outside a-z. Published English scores depend on that, stray symbols and
# all, so its words are used until such letters pass this share of a reference, or of a prediction.
_STRAY_IN_REFERENCE = 0.005
_STRAY_IN_PREDICTION = 0.2


class _Pretokenized:
    """Lets RougeScorer take words that are already split and stemmed."""

    @staticmethod
    def tokenize(words: list[str]) -> list[str]:
        return words


_NGRAMS = RougeScorer(["rouge1", "rouge2"], tokenizer=_Pretokenized())
_STEMMER = PorterStemmer()


def score_text(prediction: str, alternatives: Iterable[str]) -> Scores:
    """The scores of NAMES, each the best over the alternative references."""
    return tuple(map(max, zip(*(_score_pair(prediction, text) for text in alternatives), strict=True)))


def score_parts(prediction: Sequence[Part], reference: Sequence[Part]) -> Iterator[tuple[str | None, Scores]]:
    """The whole summary's scores under None, then those of each aspect of the reference.

    An aspect's are NaN if the prediction has no labels to find it by.
    """
    yield None, score_text(join(prediction), map(join, references(reference)))
    written = {aspect and aspect.casefold(): parts for aspect, parts in by_aspect(prediction).items()}
    for aspect, parts in by_aspect(reference).items():
        if aspect and None in written:
            yield aspect, (math.nan,) * len(NAMES)
        elif aspect:
            yield aspect, score_text(join(written.get(aspect.casefold(), ())), map(join, references(parts)))


def report(sums: Mapping[str | None, np.ndarray]) -> dict[str, float]:
    """Means by name, from each row's summed scores followed by their count.

    "per_aspect" is the mean over all pairs of an example and an aspect, as the pointer-generator paper reports.
    """
    aspects = {f"{aspect}/": row for aspect, row in sums.items() if aspect is not None and row[-1]}
    if np.isnan(list(aspects.values())).any():  # the predictions that do have labels would be a biased sample
        aspects = {}
    rows = {"": sums[None]} | ({"per_aspect/": np.sum(list(aspects.values()), axis=0)} if aspects else {}) | aspects
    means: dict[str, float] = {}
    for prefix, (*totals, count) in rows.items():
        means |= {prefix + name: float(total / count) for name, total in zip(NAMES, totals, strict=True)}
        means[prefix + "count"] = int(count)
    return means


def words(text: str, unicode: bool = True) -> list[str]:
    """The lower-cased, stemmed words that ROUGE compares."""
    if unicode:
        return list(map(_stem, _UNICODE_WORD.findall(unicodedata.normalize("NFC", text).lower())))
    return list(map(_stem, _ASCII_WORD.findall(text.lower())))


def _score_pair(prediction: str, reference: str) -> Scores:
    unicode = _beyond_ascii(reference, _STRAY_IN_REFERENCE) or _beyond_ascii(prediction, _STRAY_IN_PREDICTION)
    predicted, wanted = ([words(each, unicode) for each in sentences(text)] for text in (prediction, reference))
    all_predicted, all_wanted = ([word for each in text for word in each] for text in (predicted, wanted))
    ngrams = _NGRAMS.score(all_wanted, all_predicted)
    hits = lcs_length(all_wanted, all_predicted), union_lcs_hits(wanted, predicted)
    length = max(1, len(all_predicted) + len(all_wanted))
    return 100 * ngrams["rouge1"].fmeasure, 100 * ngrams["rouge2"].fmeasure, *(200 * n / length for n in hits)


def _beyond_ascii(text: str, share: float) -> bool:
    if text.isascii():
        return False
    text = unicodedata.normalize("NFC", text)
    return len(_NON_ASCII_LETTER.findall(text)) > share * sum(map(str.isalnum, text))


@functools.lru_cache(maxsize=1 << 18)
def _stem(word: str) -> str:
    return _STEMMER.stem(word) if len(word) > 3 and word.isascii() else word
