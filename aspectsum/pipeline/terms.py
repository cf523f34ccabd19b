"""Texts as bags of words."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from aspectsum.metrics.rouge import words


def content_words(text: str) -> list[str]:
    """Lower-cased and stemmed, without signs and English stop words."""
    return [word for word in words(text) if word not in _stop_words()]


def count_terms(texts: Sequence[Sequence[str]], vocabulary: Sequence[str] | None = None) -> Any:
    """A sparse (texts, terms) matrix of counts, by default of all the terms. It may have no column."""
    from scipy.sparse import csr_array

    terms = dict.fromkeys(term for text in texts for term in text) if vocabulary is None else vocabulary
    columns = {term: column for column, term in enumerate(terms)}
    cells = [(row, columns[term]) for row, text in enumerate(texts) for term in text if term in columns]
    places = np.array(cells, dtype=np.int32).reshape(-1, 2).T
    return csr_array((np.ones(len(cells)), tuple(places)), shape=(len(texts), len(columns)))


@functools.cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(words(" ".join(ENGLISH_STOP_WORDS)))
