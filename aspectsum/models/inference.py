"""What a model does with examples, in the steps that are the same for every system."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example, Part, Summary
from aspectsum.data.grounding import ground
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, located, require_at_least, require_one_of
from aspectsum.specs import Record

Absent = Literal["skip", "write"]


@dataclass(frozen=True)
class Extraction(Record):
    """How source sentences are chosen for an aspect.

    Attributes:
        max_words: The most words in a part, unless its one sentence is longer.
        fill: Go on to `max_words` with sentences that are about other aspects, as the pointer-generator paper does.
    """

    max_words: int = 100
    fill: bool = False

    def __post_init__(self) -> None:
        require_at_least(1, max_words=self.max_words)


class Inference:
    """A system at work on one set of inputs. It overrides the steps that it can take. Results keep the input's order.

    Attributes:
        constant: (aspects,), the one detection for all documents that is best on the training data.
        thresholds: (aspects,), above which `detect` counts an aspect as found.
        detector: What `detect` goes by, as the name of its row in the scores. None if it cannot.
        can_rule_out: Whether `missing` ever says that an aspect is.
        cuts: For each input read so far, the tokens of its documents that did not fit.
    """

    can_write = False
    can_segment = False
    can_rule_out = False
    takes_requests = True
    detector: str | None = None

    def __init__(self, aspects: Aspects, constant: Tensor) -> None:
        self.aspects = aspects
        self.constant = constant
        self.thresholds = torch.zeros(len(aspects))
        self.cuts: dict[tuple[str, ...], int] = {}

    # The steps that a system overrides

    def write(self, examples: Sequence[Example], absent: Absent) -> list[Summary]:
        """A summary for each example. Its request is checked, and only an oracle may look at its reference."""
        raise InputError("This model writes no summaries. It is for `segment`, `detect` and `extract`.")

    def score_words(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        """Score every word of `texts`, each a list of sentences."""
        raise InputError(
            "This model cannot segment or extract. Salas with the loss `document_aspects` can, and so can "
            "a PointerGenerator with an aspect mechanism, if trained on labelled summaries."
        )

    def score_segments(self, texts: Sequence[Sequence[Part]]) -> list[ScoredText]:
        """`score_words` for every aspect, of sentences with gold labels. Only an oracle may look at those."""
        return self.score_words([[part.text for part in text] for text in texts], self.aspects.names)

    def detect(self, examples: Sequence[Example]) -> Tensor:
        """(examples, aspects). By default, each aspect's share of the sentences."""
        if not self.can_segment:
            raise InputError("This model cannot detect aspects: train one with the loss `document_aspects`.")
        texts = self.score_words([example.sentences() for example in examples], self.aspects.names)
        return torch.tensor([text.shares() for text in texts])

    def detections(self, examples: Sequence[Example], scores: Tensor) -> dict[str, Tensor]:
        """The rows of the detection table: which aspects are found, given the `scores` of `detect`."""
        return {str(self.detector): scores > self.thresholds}

    def missing(self, scores: Tensor) -> Tensor:
        """Which aspects the documents do not speak of, from the scores of `detect`."""
        return torch.zeros_like(scores, dtype=torch.bool)

    # What follows from them

    def summarize(self, examples: Sequence[Example], absent: Absent, extraction: Extraction | None) -> list[Summary]:
        """Each example's request is its `aspects`."""
        require_one_of(get_args(Absent), absent=absent)
        inputs = list(map(self.checked, examples))
        if not inputs:
            return []
        summaries = self._extract(inputs, absent, extraction) if extraction else self.write(inputs, absent)
        return list(map(ground, summaries, inputs))

    def score(self, example: Example) -> ScoredText:
        """For the example's `aspects`, or else for those that may be present."""
        among = self.checked(example).aspects or self._candidates([example])[0][0]
        return self.score_words([example.sentences()], list(dict.fromkeys(among)))[0]

    def checked(self, example: Example) -> Example:
        """`example` with its request checked, and spelled as the model spells it."""
        if example.aspects and not self.takes_requests:
            with located(example.place):
                raise InputError("this model was trained without requests, so it cannot follow one.")
        request = self.aspects.respell(example.replace(summary=(), absent=(), segments=())).aspects
        return example.replace(aspects=request)

    def names(self, chosen: Tensor) -> list[str]:
        return list(itertools.compress(self.aspects.names, chosen.tolist()))

    def _candidates(self, examples: Sequence[Example]) -> list[tuple[list[str], list[str]]]:
        """For each example, the aspects that a sentence may be given, which are never none, and the missing ones."""
        if not self.can_rule_out:
            return [(self.aspects.names, [])] * len(examples)
        rows = self.detect(examples)
        pairs = zip(rows, self.missing(rows), strict=True)
        return [(self.names(~missing | (scores == scores.max())), self.names(missing)) for scores, missing in pairs]

    def _extract(self, examples: Sequence[Example], absent: Absent, settings: Extraction) -> list[Summary]:
        candidates = self._candidates(examples)
        among = [[*(e.aspects or ()), *possible] for e, (possible, _) in zip(examples, candidates, strict=True)]
        texts = self.score_words([e.sentences() for e in examples], list(dict.fromkeys(itertools.chain(*among))))
        summaries = []
        for example, whole, own, (_, missing) in zip(examples, texts, among, candidates, strict=True):
            asked = dict.fromkeys(example.aspects or ())
            left_out = skipped(example, missing, absent)
            text = narrow(whole, list(dict.fromkeys(own)))
            wanted = (a for a in asked or dict.fromkeys(text.sentence_labels(text.aspects)) if a not in left_out)
            parts = [text.extract(aspect, settings.max_words, settings.fill) for aspect in wanted]
            summaries.append(Summary(parts, left_out, example.id))
        return summaries


def skipped(example: Example, missing: Sequence[str], absent: Absent) -> list[str]:
    """The requested aspects to leave out, each once."""
    return [aspect for aspect in dict.fromkeys(example.aspects or ()) if aspect in missing and absent == "skip"]


def narrow(text: ScoredText, aspects: Sequence[str]) -> ScoredText:
    columns = [text.aspects.index(aspect) for aspect in aspects]
    return ScoredText(text.sentences, aspects, [own[:, columns] for own in text.scores])
