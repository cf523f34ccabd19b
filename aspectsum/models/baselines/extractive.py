"""Systems that choose source sentences and know nothing of aspects.

None holds a matrix of sentences × sentences: the graphs are applied as products of their factors.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, get_args

import numpy as np

from aspectsum.data.example import Example, Part, Summary, ViewName, by_aspect
from aspectsum.errors import InputError, located, require_one_of
from aspectsum.metrics.rouge import words
from aspectsum.models.baselines.base import Baseline, BaselineInference
from aspectsum.models.baselines.terms import content_words, count_terms
from aspectsum.models.inference import Absent, Inference
from aspectsum.specs import defaults_of
from aspectsum.text.sentences import sentences

_DAMPING = 0.85
_ITERATIONS, _TOLERANCE = 100, 1e-9


class Extractive(Baseline):
    """Writes the best sentences, each once and in source order. A subclass supplies `choose`."""

    def __init__(self, sentences: int | Literal["reference"] = 3, *, view: ViewName = "joint", **settings: Any) -> None:
        """
        Args:
            sentences: How many to choose. "reference" is as many as the reference has, which it then needs.
            view: Write one summary and take no request, or write it for each requested aspect.
        """
        super().__init__(**settings)
        if sentences != "reference" and not (isinstance(sentences, int) and sentences > 0):
            raise InputError(f"sentences must be a whole number from 1, or 'reference', not {sentences!r}.")
        require_one_of(get_args(ViewName), view=view)
        self.sentences, self.view = sentences, view

    @abstractmethod
    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        """The indices of the `count` best sentences, the best first. There are at least that many."""

    def make_inference(self) -> Inference:
        return _Choosing(self)

    def stored_settings(self) -> dict[str, Any]:
        return defaults_of(Extractive) | super().stored_settings()


class Lead(Extractive):
    """The first sentences."""

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        return range(count)


class TextRank(Extractive):
    """PageRank, where two sentences' edge is their shared words over the sum of their log lengths.

    Mihalcea and Tarau (2004).
    """

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        counts = count_terms(list(map(content_words, sentences)))
        has = counts.sign()
        # The divisor depends on the two lengths alone, so the sentences of one length are summed first.
        logs, group = np.unique(np.log(counts.sum(axis=1).clip(min=2)), return_inverse=True)
        scales = 1 / (logs[group, None] + logs)  # (sentences, lengths)
        members = np.eye(len(logs))[group]
        loops = has.sum(axis=1) / (2 * logs[group])

        def spread(ranks: np.ndarray) -> np.ndarray:
            return (has @ (has.T @ (members * ranks[:, None])) * scales).sum(axis=1) - loops * ranks

        return _by_page_rank(spread, len(sentences))[:count]


class LexRank(Extractive):
    """PageRank, where an edge is the cosine of TF-IDF vectors: the continuous LexRank of Erkan and Radev (2004)."""

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        vectors = _tf_idf(sentences)
        loops = vectors.power(2).sum(axis=1)
        return _by_page_rank(lambda ranks: vectors @ (vectors.T @ ranks) - loops * ranks, len(sentences))[:count]


class MMR(Extractive):
    """Maximal marginal relevance (Carbonell and Goldstein, 1998), with the documents as a whole for the query."""

    def __init__(self, sentences: int | Literal["reference"] = 3, *, relevance: float = 0.5, **settings: Any) -> None:
        """
        Args:
            sentences: How many to choose. "reference" is as many as the reference has, which it then needs.
            relevance: λ, the weight of likeness to the documents. The rest counts against likeness to those chosen.
        """
        super().__init__(sentences, **settings)
        if not 0 <= relevance <= 1:
            raise InputError(f"relevance must be between 0 and 1, not {relevance}.")
        self.relevance = relevance

    def choose(self, sentences: Sequence[str], count: int) -> Iterable[int]:
        vectors = _tf_idf(sentences)
        whole = vectors.sum(axis=0)
        gains = self.relevance * (vectors @ whole) / (np.linalg.norm(whole) or 1)
        redundancy = np.zeros(len(sentences))
        for _ in range(count):
            yield (best := int((gains - (1 - self.relevance) * redundancy).argmax()))
            gains[best] = -np.inf
            redundancy = np.maximum(redundancy, vectors @ vectors[[best]].toarray()[0])


def _tf_idf(sentences: Sequence[str]) -> Any:
    """Sparse unit vectors. A word's rarity is that among these sentences."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer

    counts = count_terms(list(map(words, sentences)))
    return csr_array(TfidfTransformer().fit_transform(counts)) if counts.nnz else counts


def _by_page_rank(spread: Callable[[np.ndarray], np.ndarray], size: int) -> list[int]:
    """The nodes, best first and else in order. `spread` multiplies by the graph's symmetric matrix of weights."""
    ranks = np.ones(size)
    degrees = spread(ranks)
    degrees[degrees < _TOLERANCE] = np.inf
    for _ in range(_ITERATIONS):
        ranks, before = 1 - _DAMPING + _DAMPING * spread(ranks / degrees), ranks
        if np.abs(ranks - before).max() < _TOLERANCE:
            break
    return np.argsort(-ranks.round(6), kind="stable").tolist()


def reference_of(example: Example, system: str) -> tuple[Part, ...]:
    if not example.summary:
        with located(example.place):
            raise InputError(f"{system} needs the reference, and there is none. Pass examples that have a 'summary'.")
    return example.summary


class _Choosing(BaselineInference):
    can_write = True

    def __init__(self, model: Extractive) -> None:
        super().__init__(model)
        self.model = model
        self.takes_requests = model.view == "per_aspect"

    def checked(self, example: Example) -> Example:
        if example.aspects and not self.takes_requests:
            with located(example.place):
                raise InputError(
                    f"{type(self.model).__name__} writes the same whatever is asked. Leave the request out, "
                    "or set view to per_aspect to get that text for each aspect."
                )
        return super().checked(example)

    def write(self, examples: Sequence[Example], absent: Absent) -> list[Summary]:
        return [Summary(self._parts(example), id=example.id) for example in examples]

    def _parts(self, example: Example) -> list[Part]:
        source = list(dict.fromkeys(example.sentences()))
        counts = {aspect: self._count(example, aspect) for aspect in example.aspects or [None]}
        best = list(self.model.choose(source, min(len(source), max(counts.values()))))
        return [Part(aspect, " ".join(source[i] for i in sorted(best[:count]))) for aspect, count in counts.items()]

    def _count(self, example: Example, aspect: str | None) -> int:
        if isinstance(self.model.sentences, int):
            return self.model.sentences
        parts = reference_of(example, "sentences: reference")
        if aspect:
            parts = by_aspect(self.aspects.respell(example).summary).get(aspect, parts)
        return sum(len(sentences(part.text)) for part in parts)
