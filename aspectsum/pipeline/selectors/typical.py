"""The selector of a network that reads evidence."""

from collections.abc import Sequence

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.networks.evidence import choose
from aspectsum.pipeline.steps import Selector, cannot_score


class TypicalSentences(Selector):
    """The sentences that cover the most of what an aspect's sentences say in common, as in training."""

    def __init__(self, max_words: int) -> None:
        self.max_words = max_words

    def select(self, text: ScoredText, aspect: str | None, example: Example) -> Sequence[int]:
        if aspect is None or not text.aspects:
            raise cannot_score()
        if not text.sentences:
            return []
        relevance = text.sentence_scores(aspect)
        return choose(text.sentences, text.about(aspect), relevance, self.max_words, len(example.documents))
