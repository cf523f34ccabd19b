"""The package's examples of topics and polarities, and the regression that learns from their embeddings."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any, get_args

import numpy as np
import scipy.linalg
import yaml

from aspectsum.data.example import Polarity
from aspectsum.pipeline.tagging.text_models import SentenceEncoder

POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
GENERAL, NEWS, OPINIONS = "general", "news", "opinions"

_SHARPNESS = 2
_RIDGE = 0.3
_ROWS_AT_ONCE = 2_048


@dataclass(frozen=True)
class Entry:
    """A word or a sentence of the glossary. `is_name` marks a topic's name and its synonyms."""

    text: str
    topic: str
    polarity: Polarity | None = None
    is_name: bool = False


@dataclass
class Regression:
    """Kernel ridge regression on unit vectors, with the kernel exp(2 (cosine - 1)).

    Attributes:
        examples: (examples, width).
        weights: (examples, outputs).
    """

    examples: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, examples: np.ndarray, targets: np.ndarray, used: np.ndarray | None = None) -> "Regression":
        """`targets` is (examples, outputs). The examples that are not `used` get no weight."""
        used = np.ones(len(examples), dtype=bool) if used is None else used
        gram = _kernel(examples[used], examples[used]) + _RIDGE * np.eye(used.sum(), dtype=np.float32)
        weights = np.zeros(targets.shape, dtype=np.float32)
        weights[used] = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), targets[used].astype(np.float32))
        return cls(examples, weights)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """(vectors, outputs)."""
        chunks = np.split(vectors, range(_ROWS_AT_ONCE, len(vectors), _ROWS_AT_ONCE))
        return np.concatenate([_kernel(chunk, self.examples) @ self.weights for chunk in chunks])


class Glossary:
    """The entries of glossary.yaml, as one encoder embeds them.

    Attributes:
        parents: Each topic's wider topic, which is itself if it has none.
        topics: (entries,), each entry's topic.
        vectors: (entries, width).
    """

    def __init__(self, encoder: SentenceEncoder) -> None:
        self.encoder = encoder
        self.entries, self.parents = _read()
        self.topics = np.array([entry.topic for entry in self.entries])
        texts = [entry.text for entry in self.entries]
        self._center = encoder(texts).mean(axis=0, dtype=np.float32)
        self.vectors = self.embed(texts)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors around the glossary's center, so that a cosine means much the same with any encoder."""
        vectors = self.encoder(texts) - self._center
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
        return vectors

    def family(self, topics: Sequence[str]) -> np.ndarray:
        """(entries,), whether each entry belongs to one of `topics` or to a part of one."""
        return np.isin(self.topics, [*topics, *(topic for topic, parent in self.parents.items() if parent in topics)])


def in_sentences(name: str) -> list[str]:
    """A name as a review would use it."""
    return [f"The {name} was good", f"The {name} was bad"]


def _kernel(vectors: np.ndarray, examples: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (vectors.astype(np.float32) @ examples.T - 1))


@functools.cache
def _read() -> tuple[list[Entry], dict[str, str]]:
    sections: dict[str, Any] = yaml.safe_load((resources.files(__package__) / "glossary.yaml").read_bytes())
    topics = sections.pop("topics")
    entries = []
    for topic, fields in (topics | sections).items():
        if topic in topics:
            entries += [Entry(name, topic, is_name=True) for name in (topic, *fields.get("synonyms", ()))]
            entries += [Entry(text, topic) for text in in_sentences(topic)]
        entries += [Entry(word, topic) for word in fields.get("words", ())]
        entries += [Entry(text, topic, polarity) for polarity in POLARITIES for text in fields.get(polarity, ())]
    return entries, {topic: fields.get("part_of", topic) for topic, fields in topics.items()}
