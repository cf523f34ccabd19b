"""The selector of `extract`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.errors import require_at_least
from aspectsum.pipeline.steps import Selector, cannot_score
from aspectsum.specs import Record
from aspectsum.text.words import count_words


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


class TopSentences(Selector):
    """The sentences with the highest mean word score, in source order (Frermann and Klementiev, section 5)."""

    def __init__(self, max_words: int = Extraction.max_words, fill: bool = Extraction.fill) -> None:
        """`Extraction` describes the settings."""
        self.settings = Extraction(max_words, fill)

    def select(self, text: ScoredText, aspect: str | None, example: Example) -> Sequence[int]:
        if aspect is None or not text.aspects:
            raise cannot_score()
        ranked = np.argsort(-text.sentence_scores(aspect), kind="stable").tolist()
        if not self.settings.fill:
            about = set(text.about(aspect))
            ranked = [index for index in ranked if index in about] or ranked[:1]
        distinct = list({text.sentences[index]: index for index in ranked}.values())
        totals = np.cumsum([count_words(text.sentences[index]) for index in distinct])
        return sorted(distinct[: max(1, int(np.sum(totals <= self.settings.max_words)))])
