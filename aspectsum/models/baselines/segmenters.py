"""The comparison systems of Frermann and Klementiev's tables 2 and 3. They segment, detect and extract."""

import random
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
import torch

from aspectsum.data.aspects import Aspects
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import Example, Part
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.models.baselines.base import Baseline, BaselineInference
from aspectsum.models.baselines.classifier import Classifier, WordTable, by_sentence, commonest_words
from aspectsum.models.baselines.terms import content_words, count_terms
from aspectsum.models.inference import Inference, narrow
from aspectsum.text.words import split_words

Level = Literal["global", "word", "sentence"]
Labels = Literal["segments", "summaries"]


class Segmenter(Baseline):
    """A subclass supplies `score`."""

    @abstractmethod
    def score(self, text: Sequence[str], aspects: Aspects) -> ScoredText:
        """The words of these sentences, for all the model's aspects."""

    def make_inference(self) -> Inference:
        return _Segmenting(self)

    def prepare(self, data: AspectDataModule) -> "Segmenter":
        if not any(own.plan for own in data.metadata("train")):
            raise InputError(f"{type(self).__name__} takes its aspects from labelled summaries, and there are none.")
        return super().prepare(data)


class Majority(Segmenter):
    """One aspect for a whole document: the paper's global-max, word-max and sent-max."""

    def __init__(self, level: Level = "global", **settings: Any) -> None:
        """
        Args:
            level: The aspect that most training summaries have, or that which most words or sentences of the
                document itself have. The last two read its gold segments, so they serve only to be scored.
        """
        super().__init__(**settings)
        require_one_of(get_args(Level), level=level)
        self.level = level

    def score(self, text: Sequence[str], aspects: Aspects) -> ScoredText:
        if self.level != "global":
            raise InputError(
                f"The {self.level} majority reads a document's gold segments, so only `test` and `validate` take it."
            )
        return by_sentence(text, aspects, [np.array(self.learned["prior"])] * len(text))

    def make_inference(self) -> Inference:
        return _Segmenting(self) if self.level == "global" else _GoldMajority(self)


class Random(Segmenter):
    """A random aspect for each sentence. The draws follow from the seed of `fit` and from the text."""

    def learn(self, examples: Sequence[Example], aspects: Aspects) -> dict[str, Any]:
        return {"seed": torch.initial_seed()}

    def score(self, text: Sequence[str], aspects: Aspects) -> ScoredText:
        seed = random.Random(repr((self.learned["seed"], list(text)))).getrandbits(64)
        return by_sentence(text, aspects, np.random.default_rng(seed).random((len(text), len(aspects))))


class NaiveBayes(Segmenter):
    """Multinomial naive Bayes, which classifies each sentence by itself."""

    fixed_settings = ("labels",)

    def __init__(self, labels: Labels = "segments", **settings: Any) -> None:
        """
        Args:
            labels: Learn from the sources' gold segments, as in the paper, or from the labelled summaries alone.
        """
        super().__init__(**settings)
        require_one_of(get_args(Labels), labels=labels)
        self.labels = labels

    def learn(self, examples: Sequence[Example], aspects: Aspects) -> dict[str, Any]:
        parts = [part for e in examples for part in (e.segments if self.labels == "segments" else e.summary)]
        if not any(part.aspect for part in parts):
            raise InputError("No training example has labelled 'segments'. Add some, or set labels to summaries.")
        return {"classifier": vars(Classifier.learn(parts, aspects))}

    def score(self, text: Sequence[str], aspects: Aspects) -> ScoredText:
        return Classifier(**self.learned["classifier"]).score(text, aspects)


class LDA(Segmenter):
    """A topic model with one topic for each aspect. Each word takes its most likely topic.

    The paper matches topics to aspects by hand. Here the best one-to-one match with the labelled summaries does.
    """

    fixed_settings = ("iterations",)

    def __init__(self, iterations: int = 10, **settings: Any) -> None:
        """
        Args:
            iterations: Passes over the training documents.
        """
        super().__init__(**settings)
        require_at_least(1, iterations=iterations)
        self.iterations = iterations

    def learn(self, examples: Sequence[Example], aspects: Aspects) -> dict[str, Any]:
        from scipy.optimize import linear_sum_assignment
        from sklearn.decomposition import LatentDirichletAllocation

        documents = [content_words(" ".join(example.documents)) for example in examples]
        words = commonest_words(documents)
        model = LatentDirichletAllocation(
            len(aspects), max_iter=self.iterations, random_state=torch.initial_seed() % 2**32
        ).fit(count_terms(documents, words))
        summaries: list[list[str]] = [[] for _ in aspects.names]
        for part in (part for example in examples for part in example.summary if part.aspect):
            summaries[aspects.index(str(part.aspect))] += content_words(part.text)
        _, topics = linear_sum_assignment(model.transform(count_terms(summaries, words)), maximize=True)
        counts = model.components_[topics].T  # (words, aspects)
        return {"topics": WordTable.of(words, counts / counts.sum(axis=1, keepdims=True)).weights}

    def score(self, text: Sequence[str], aspects: Aspects) -> ScoredText:
        """Signs, stop words and unknown words have no topic, so they take the mean of their sentence's others."""
        table, scores = WordTable(self.learned["topics"]), []
        for sentence in text:
            rest = np.mean(table.rows(sentence) or [self.learned["prior"]], axis=0)
            scores.append(np.array([(table.rows(word) or [rest])[0] for word in split_words(sentence)]))
        return ScoredText(text, aspects.names, scores)


class _Segmenting(BaselineInference):
    can_segment = True
    detector: str | None = "segments"

    def __init__(self, model: Segmenter) -> None:
        super().__init__(model)
        self.model = model

    def score_words(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        return [narrow(self.model.score(text, self.aspects), aspects) for text in texts]


class _GoldMajority(_Segmenting):
    model: Majority
    detector = None

    def score_segments(self, texts: Sequence[Sequence[Part]]) -> list[ScoredText]:
        return list(map(self._shares, texts))

    def _shares(self, text: Sequence[Part]) -> ScoredText:
        sizes: Counter[str | None] = Counter()
        for part in text:
            sizes[part.aspect] += len(split_words(part.text)) if self.model.level == "word" else 1
        shares = np.array([sizes[aspect] / sizes.total() for aspect in self.aspects.names])
        return by_sentence([part.text for part in text], self.aspects, [shares] * len(text))
