"""The comparison systems of Frermann and Klementiev's tables 2 and 3. They segment, detect and extract."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, get_args

import torch

from aspectsum.data.aspects import Aspects
from aspectsum.data.datamodule import AspectDataModule
from aspectsum.data.example import Example
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.models.baselines.base import Baseline
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.pipeline.scorers.classifiers import Classifier, ClassifierScorer, TopicScorer, WordTable, learn_topics
from aspectsum.pipeline.scorers.controls import ConstantScorer, RandomScorer, TrueMajorityScorer
from aspectsum.pipeline.steps import Scorer

Level = Literal["global", "word", "sentence"]
Labels = Literal["segments", "summaries"]


class Segmenter(Baseline):
    """A system that has a scorer alone."""

    @abstractmethod
    def default_scorer(self) -> Scorer: ...

    def steps(self, aspects: Aspects) -> Pipeline:
        return Pipeline(aspects, scorer=self.default_scorer())

    def prepare(self, data: AspectDataModule) -> "Segmenter":
        if not any(example.plan for example in data.metadata("train")):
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

    def default_scorer(self) -> Scorer:
        if self.level != "global":
            return TrueMajorityScorer(self.level)
        return ConstantScorer(dict(zip(self.aspects, self.learned["prior"], strict=True)))


class Random(Segmenter):
    """A random aspect for each sentence. The draws follow from the seed of `fit` and from the text."""

    def learn(self, examples: Sequence[Example], aspects: Aspects) -> dict[str, Any]:
        return {"seed": torch.initial_seed()}

    def default_scorer(self) -> Scorer:
        return RandomScorer(self.learned["seed"], self.aspects)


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
        parts = [example.segments if self.labels == "segments" else example.summary for example in examples]
        if not any(part.aspect for group in parts for part in group):
            raise InputError("No training example has labelled 'segments'. Add some, or set labels to summaries.")
        return {"classifier": vars(Classifier.learn(parts, aspects))}

    def default_scorer(self) -> Scorer:
        return ClassifierScorer(Classifier(**self.learned["classifier"]), self.aspects)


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
        return {"topics": learn_topics(examples, aspects, self.iterations, torch.initial_seed() % 2**32).weights}

    def default_scorer(self) -> Scorer:
        return TopicScorer(WordTable(self.learned["topics"]), self.learned["prior"], self.aspects)
