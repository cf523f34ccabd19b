"""Documents cut into clauses, with the embeddings of the clauses and of their words."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from aspectsum.data.example import Citation
from aspectsum.pipeline.tagging.glossary import Glossary
from aspectsum.text.clauses import clause_spans
from aspectsum.text.markup import plain_text
from aspectsum.text.sentences import sentence_spans
from aspectsum.text.strings import whole_characters

_WORD = regex.compile(r"(?<![\p{L}\p{M}'’])\p{L}[\p{L}\p{M}]{2,24}(?![\p{L}\p{M}]|['’]t)")
_EMBEDDED_AT_ONCE = 16_384


class Clause(NamedTuple):
    """`continues` is whether it goes on with the sentence of the clause before it."""

    text: str
    source: Citation
    continues: bool


@dataclass
class Clauses:
    """Those of one input.

    Attributes:
        vectors: (clauses, width), in half precision.
        vocabulary: The distinct `keywords` of the clauses.
        word_vectors: (vocabulary, width).
        words: For each clause, its words as indices into `vocabulary`.
    """

    documents: Sequence[str]
    items: list[Clause]
    vectors: np.ndarray
    vocabulary: list[str]
    word_vectors: np.ndarray
    words: list[list[int]]

    @functools.cached_property
    def document_indices(self) -> np.ndarray:
        return np.array([clause.source.document for clause in self.items], dtype=int)

    def best_of_words(self, score: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """(clauses, outputs), the highest `score` of each clause's words, and at least 0."""
        scores = score(self.word_vectors)
        best = np.zeros((len(self.items), scores.shape[1]), dtype=np.float32)
        counts = np.array(list(map(len, self.words)))
        if counts.any():
            flat = np.array([word for words in self.words for word in words])
            starts = (np.cumsum(counts) - counts)[counts > 0]
            for output, column in enumerate(scores.T):
                best[counts > 0, output] = np.maximum.reduceat(column[flat], starts)
        return best.clip(min=0)


def read_clauses(inputs: Sequence[Sequence[str]], glossary: Glossary) -> Iterator[Clauses]:
    """Cut and embed each input, which is a list of documents. Small inputs share their batches."""
    cut = [list(_cut(documents)) for documents in inputs]
    words = [[keywords(clause.text) for clause in clauses] for clauses in cut]
    vocabularies = [list(dict.fromkeys(word for clause in each for word in clause)) for each in words]
    vectors = _embed([[clause.text for clause in clauses] for clauses in cut], glossary)
    word_vectors = _embed(vocabularies, glossary)
    for n, vocabulary in enumerate(vocabularies):
        places = {word: index for index, word in enumerate(vocabulary)}
        indices = [[places[word] for word in clause] for clause in words[n]]
        yield Clauses(inputs[n], cut[n], vectors[n], vocabulary, word_vectors[n], indices)


def keywords(text: str) -> list[str]:
    """The distinct words of three letters or more, in lower case, without English stop words."""
    return [word for word in dict.fromkeys(_WORD.findall(text.lower())) if word not in _stop_words()]


def shown(documents: Sequence[str], source: Citation) -> str:
    """The cited text on one line, without markup."""
    return whole_characters(plain_text(source.quote(documents)))


def _cut(documents: Sequence[str]) -> Iterable[Clause]:
    for index, document in enumerate(documents):
        for offset, stop in sentence_spans(document):
            for start, end in clause_spans(document[offset:stop]):
                source = Citation(index, offset + start, offset + end)
                yield Clause(shown(documents, source), source, start > 0)


def _embed(groups: Sequence[Sequence[str]], glossary: Glossary) -> list[np.ndarray]:
    texts = [text for group in groups for text in group]
    vectors = np.empty((len(texts), glossary.vectors.shape[1]), dtype=np.float16)
    for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
        vectors[start : start + _EMBEDDED_AT_ONCE] = glossary.embed(texts[start : start + _EMBEDDED_AT_ONCE])
    return np.split(vectors, np.cumsum([len(group) for group in groups[:-1]], dtype=int))


@functools.cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS - {"bill", "back", "front", "system", "full", "empty", "thin", "thick", "fire"}
