"""Which aspects an input speaks of, by a network's encoder probe and its lexicon."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.networks.calibration import Calibration
from aspectsum.networks.inputs import Documents
from aspectsum.networks.lexicon import Lexicon
from aspectsum.networks.runner import Runner
from aspectsum.pipeline.steps import Presence, Scorer, cannot_score


class ProbeDetector(Scorer):
    """Judges whole inputs, and leaves the scoring of sentences to `sentence_scorer`."""

    name = "detect"

    def __init__(
        self, runner: Runner, lexicon: Lexicon, calibration: Calibration, sentence_scorer: Scorer | None
    ) -> None:
        self.runner, self.lexicon, self.calibration = runner, lexicon, calibration
        self.sentence_scorer, self.scores_sentences = sentence_scorer, sentence_scorer is not None
        self._lexical: dict[Documents, Tensor] = {}

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        if self.sentence_scorer is None:
            raise cannot_score()
        return self.sentence_scorer.score(texts, aspects)

    def detect(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[Presence]:
        if not examples:
            return []
        logits, scores = self._probabilities(examples, aspects)
        found = scores > self.calibration.threshold
        probe_threshold = self.calibration.probe_threshold
        by_probe = found if probe_threshold is None else logits.sigmoid() > probe_threshold
        return [
            Presence(dict(zip(aspects, row, strict=True)), names, {"probe": probe_names})
            for row, names, probe_names in zip(
                scores.tolist(), _names(aspects, found), _names(aspects, by_probe), strict=True
            )
        ]

    def absent(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[list[str]]:
        _, scores = self._probabilities(examples, aspects)
        return _names(aspects, scores < scores.new_tensor(self.calibration.absence_thresholds))

    def _probabilities(self, examples: Sequence[Example], aspects: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The probe's logits, and the probabilities from it and the lexicon. Each is (examples, aspects)."""
        for example in examples:
            if example.documents not in self._lexical:
                self._lexical[example.documents] = self.lexicon.presence(example, aspects)
        logits = self.runner.probe([example.documents for example in examples])
        lexical = torch.stack([self._lexical[example.documents] for example in examples])
        return logits, self.calibration.probabilities(logits, lexical)


def _names(aspects: Sequence[str], chosen: Tensor) -> list[list[str]]:
    return [list(itertools.compress(aspects, row)) for row in chosen.tolist()]
