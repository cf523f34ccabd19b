"""Scoring by the words of the training data."""

from collections.abc import Sequence

from aspectsum.data.scored import ScoredText
from aspectsum.networks.evidence import Evidence
from aspectsum.pipeline.steps import Scorer


class LexiconScorer(Scorer):
    """The scores by which a network that reads evidence had it chosen in training."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        columns = list(map(self.evidence.aspects.index, aspects))
        return [ScoredText.by_sentence(text, aspects, self.evidence.scores(text)[:, columns]) for text in texts]
