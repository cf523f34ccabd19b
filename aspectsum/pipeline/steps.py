"""The interfaces of the four steps. Subclass one, and pass it to any model as the setting of the same name."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from aspectsum.data.example import Example, Part, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError
from aspectsum.specs import Configurable

T = TypeVar("T")


@dataclass
class Presence:
    """Which aspects one input speaks of.

    Attributes:
        scores: For each aspect, from 0 to 1.
        found: The aspects whose score is high enough to count as detected.
        found_by: What a part of the scorer finds alone, by that part's name. `test` scores each.
    """

    scores: dict[str, float]
    found: list[str]
    found_by: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of_shares(cls, aspects: Sequence[str], shares: Sequence[float]) -> "Presence":
        """An aspect is found if it has any share of the text."""
        scores = dict(zip(aspects, shares, strict=True))
        return cls(scores, [aspect for aspect in aspects if scores[aspect] > 0])

    def best(self, without: Collection[str] = ()) -> list[str]:
        """The aspects with the highest score."""
        scores = {aspect: score for aspect, score in self.scores.items() if aspect not in without}
        highest = max(scores.values(), default=0)
        return [aspect for aspect, score in scores.items() if score == highest]


@dataclass
class Plan:
    """What is to be written for one input.

    Attributes:
        aspects: In order. If there are none, the writer chooses what to write about.
        absent: The aspects that are not to be written, since the input does not speak of them.
        text: The scored input, if the system has a selector.
        evidence: For each aspect, the indices of the sentences that the selector chose from `text`. A system
            that knows no aspects has them under None.
    """

    example: Example
    aspects: tuple[str, ...]
    absent: list[str] = field(default_factory=list)
    text: ScoredText | None = None
    evidence: dict[str | None, Sequence[int]] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        """Whether nothing is left to write."""
        return not self.evidence if self.text else bool(self.example.aspects) and not self.aspects

    def sentences(self, aspect: str | None) -> list[str]:
        """The evidence for `aspect`, or the whole input if the system has no selector."""
        if self.text is None:
            return self.example.sentences()
        return [self.text.sentences[index] for index in self.evidence[aspect]]


class Scorer(Configurable, ABC):
    """Tells how much each sentence is about each aspect. It gives `segment`, `detect` and the absent aspects.

    Attributes:
        name: Its row in the detection table of `test`, or None to have none.
        scores_sentences: False for one that judges only whole inputs.
    """

    name: str | None = "segments"
    scores_sentences = True

    @abstractmethod
    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        """The scores of each text, which is a list of sentences. `ScoredText.by_sentence` makes one."""

    def read(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[ScoredText]:
        """The scores of whole inputs. Override it to cut them into other units than sentences."""
        texts = [example.sentences() for example in examples]
        return one_each(self, self.score(texts, aspects), ScoredText, texts)

    def score_labelled(self, texts: Sequence[Sequence[Part]], aspects: Sequence[str]) -> list[ScoredText]:
        """The scores of sentences whose true aspects `test` knows. Only an oracle may look at those."""
        return one_each(self, self.score([[part.text for part in text] for text in texts], aspects), ScoredText, texts)

    def detect(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[Presence]:
        """By default, each aspect's share of the sentences."""
        return [Presence.of_shares(aspects, text.only(aspects).shares()) for text in self.read(examples, aspects)]

    def absent(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[list[str]] | None:
        """For each input, the aspects that it does not speak of. None if this scorer cannot tell."""
        return None


class Selector(Configurable, ABC):
    """Chooses an aspect's evidence. `extract` quotes it, and a writer reads it in place of the whole input."""

    @abstractmethod
    def select(self, text: ScoredText, aspect: str | None, example: Example) -> Sequence[int]:
        """Indices into `text.sentences`, in the order to quote them. If there are none, the aspect is absent.

        Args:
            text: It has no scores if the system has no scorer.
            aspect: None if the system has no scorer and nothing was requested.
            example: The input. Only an oracle may look at its reference.
        """


class Writer(Configurable, ABC):
    """Turns plans into summaries.

    Attributes:
        chooses_aspects: Whether it decides what to write about when nothing is requested. If not, the scorer does.
        needs_evidence: Whether it must never get a whole input. A system with no selector then takes `TopSentences`.
    """

    chooses_aspects = False
    needs_evidence = False

    @abstractmethod
    def write(self, plans: Sequence[Plan]) -> list[Summary]:
        """A summary for each plan. Its `id` and `absent` are filled in afterwards."""

    def batches(self, examples: Sequence[Example]) -> Sequence[Sequence[int]]:
        """The indices of the inputs, in the groups that go through the four steps together."""
        return [range(start, min(start + 32, len(examples))) for start in range(0, len(examples), 32)]

    def validate(self, example: Example) -> None:
        """Raise an InputError, before any work is done, if the example's request cannot be followed."""


class Checker(Configurable, ABC):
    """Compares a summary with its source."""

    @abstractmethod
    def check(self, summaries: Sequence[Summary], plans: Sequence[Plan]) -> list[Summary]:
        """The summaries, with the `sources`, `unsupported` and perhaps `support` of their parts filled in."""


def one_each(step: object, results: Iterable[T], kind: type, inputs: Sequence[object]) -> list[T]:
    """What a step has returned, if that is a `kind` for each of its inputs."""
    found = list(results) if isinstance(results, Iterable) else []
    if len(found) != len(inputs) or not all(isinstance(result, kind) for result in found):
        raise InputError(
            f"{type(step).__name__} must return a list with one {kind.__name__} for each of its {len(inputs)} inputs, "
            f"not {results!r:.80}."
        )
    return found


def cannot_score() -> InputError:
    return InputError(
        "This model cannot segment or extract. Salas with the loss `document_aspects` can, and so can "
        "a PointerGenerator with an aspect mechanism, if trained on labelled summaries."
    )
