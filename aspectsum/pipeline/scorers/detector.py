"""Which aspects an input speaks of, by a network's encoder probe and its lexicon."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.networks.calibration import Calibration
from aspectsum.networks.inputs import Documents
from aspectsum.networks.lexicon import Lexicon, Match
from aspectsum.networks.runner import Runner
from aspectsum.pipeline.steps import Presence, Scorer, cannot_score

# The thresholds below are in the units of `Match.support`. They were chosen on validation mixes of BBC articles,
# and on news and model-written complaints given to the quickstart models.
# Below this, the probe would only guess: it has never seen such a text.
_LEAST_SUPPORT = 0.15
# A sentence that supports one aspect this much more than any other is about it, whatever stands around it.
_CLEAR_MARGIN = 1.0
# One with this margin is judged alone, where it may have drowned: in other documents, a long one, or other topics.
_LIKELY_MARGIN = 0.35
_LONG_DOCUMENT = 50
# The cross-validation of `little_known`. It stops once an aspect has had enough trials, on average.
_FOLDS, _MOST_COUNTED, _ENOUGH_TRIALS, _MOST_MISSED = 5, 1000, 30, 0.1


@dataclass
class _Verdict:
    """On one input. Each is (aspects,)."""

    logits: Tensor
    probabilities: Tensor
    absent: Tensor


class ProbeDetector(Scorer):
    """An aspect is present if the input as a whole speaks of it, or any one sentence clearly does.

    It leaves the scoring of sentences to `sentence_scorer`.
    """

    name = "detect"

    def __init__(
        self, runner: Runner, lexicon: Lexicon, calibration: Calibration, sentence_scorer: Scorer | None
    ) -> None:
        self.runner, self.lexicon, self.calibration = runner, lexicon, calibration
        self.sentence_scorer, self.scores_sentences = sentence_scorer, sentence_scorer is not None
        self._verdicts: dict[Documents, _Verdict] = {}

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        if self.sentence_scorer is None:
            raise cannot_score()
        return self.sentence_scorer.score(texts, aspects)

    def detect(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[Presence]:
        presences, probe_threshold = [], self.calibration.probe_threshold
        for verdict in self._judge(examples, aspects):
            found = _names(aspects, verdict.probabilities > self.calibration.threshold)
            by_probe = found if probe_threshold is None else _names(aspects, verdict.logits.sigmoid() > probe_threshold)
            scores = dict(zip(aspects, verdict.probabilities.tolist(), strict=True))
            presences.append(Presence(scores, found, {"probe": by_probe}))
        return presences

    def absent(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[list[str]]:
        verdicts = self._settled_by_words(examples, aspects) or self._judge(examples, aspects)
        return [_names(aspects, verdict.absent) for verdict in verdicts]

    def _settled_by_words(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[_Verdict]:
        """For one long input, a verdict whose `absent` is final, if no answer of the probe could change that.

        That holds if each aspect has a clear sentence or no words at all. The input then need not be encoded.
        """
        if len(examples) != 1 or examples[0].documents in self._verdicts:
            return []
        if len(sentences := examples[0].sentences()) <= _LONG_DOCUMENT:
            return []
        match = self.lexicon.match(sentences, aspects)
        is_clear = torch.from_numpy(_margins(match.support).max(axis=0) >= _CLEAR_MARGIN)
        if (self._may_be_present([match], aspects)[0] & ~is_clear).any():
            return []
        verdict = _Verdict(torch.zeros(len(aspects)), torch.zeros(len(aspects)), absent=torch.ones_like(is_clear))
        self._look_at_sentences({examples[0].documents: sentences}, [match], [verdict], aspects)
        return [verdict]

    def _judge(self, examples: Sequence[Example], aspects: Sequence[str]) -> list[_Verdict]:
        new = {e.documents: e.sentences() for e in examples if e.documents not in self._verdicts}
        matches = [self.lexicon.match(sentences, aspects) for sentences in new.values()]
        verdicts = self._as_wholes(list(new), matches, aspects)
        self._look_at_sentences(new, matches, verdicts, aspects)
        self._verdicts.update(zip(new, verdicts, strict=True))
        return [self._verdicts[example.documents] for example in examples]

    def _look_at_sentences(
        self,
        inputs: Mapping[Documents, Sequence[str]],
        matches: list[Match],
        verdicts: list[_Verdict],
        aspects: Sequence[str],
    ) -> None:
        """Accept each absent aspect that a single sentence is about."""
        doubts: list[tuple[_Verdict, int, str]] = []
        for (documents, sentences), match, verdict in zip(inputs.items(), matches, verdicts, strict=True):
            may_drown = len(documents) > 1 or len(sentences) > _LONG_DOCUMENT or not _is_on_topic(match)
            margins = _margins(match.support)
            for aspect in verdict.absent.nonzero().flatten().tolist() if len(sentences) > 1 else ():
                best = int(margins[:, aspect].argmax())
                if margins[best, aspect] >= _CLEAR_MARGIN:
                    _accept(verdict, aspect, float(match.shares[best, aspect]))
                elif may_drown and margins[best, aspect] >= _LIKELY_MARGIN:
                    doubts.append((verdict, aspect, sentences[best]))
        alone: list[Documents] = [(sentence,) for _, _, sentence in doubts]
        second_looks = self._as_wholes(alone, [self.lexicon.match(each, aspects) for each in alone], aspects)
        for (verdict, aspect, _), second in zip(doubts, second_looks, strict=True):
            if not second.absent[aspect]:
                _accept(verdict, aspect, float(second.probabilities[aspect]))

    def _as_wholes(self, inputs: list[Documents], matches: list[Match], aspects: Sequence[str]) -> list[_Verdict]:
        if not inputs:
            return []
        logits = probe_logits(self.runner, inputs)
        supported = self._may_be_present(matches, aspects)
        probabilities = self.calibration.probabilities(logits, torch.stack([match.presence for match in matches]))
        absent = ~supported | (probabilities < probabilities.new_tensor(self.calibration.absence_thresholds))
        return list(map(_Verdict, logits, probabilities * supported, absent))

    def _may_be_present(self, matches: list[Match], aspects: Sequence[str]) -> Tensor:
        """(inputs, aspects), False where the lexicon knows an aspect well, and the input has none of its words."""
        well_known = self.lexicon.well_known - set(self.runner.statistics.little_known)
        supported = torch.from_numpy(np.stack([_supported(match) for match in matches]))
        return supported | torch.tensor([aspect not in well_known for aspect in aspects])


def probe_logits(runner: Runner, inputs: Sequence[Documents]) -> Tensor:
    """(inputs, aspects). A network that reads evidence is asked, for each aspect, about that aspect's own."""
    if (evidence := runner.example_encoder.evidence) is None:
        return runner.probe(inputs)
    chosen = (evidence.of(documents, evidence.aspects).values() for documents in inputs)
    logits = runner.probe([(" ".join(sentences),) for by_aspect in chosen for sentences in by_aspect])
    return logits.unflatten(0, (len(inputs), -1)).diagonal(dim1=1, dim2=2)


def little_known(examples: Sequence[Example], aspects: Sequence[str]) -> list[str]:
    """The aspects that a lexicon, counted without some of the examples, too often finds no words for in those."""
    examples = examples[:: 1 + len(examples) // _MOST_COUNTED]
    folds = {documents: n % _FOLDS for n, documents in enumerate(dict.fromkeys(e.documents for e in examples))}
    tried, missed = np.zeros((2, len(aspects)))
    for fold in range(_FOLDS):
        if tried.sum() >= _ENOUGH_TRIALS * len(aspects):
            break
        counted = [example for example in examples if folds[example.documents] != fold]
        lexicon = Lexicon.learn(counted).widened(counted)
        for example in (example for example in examples if folds[example.documents] == fold):
            present = np.isin(aspects, example.plan)
            tried += present
            missed += present & ~_supported(lexicon.match(example.sentences(), aspects))
    return list(itertools.compress(aspects, missed > _MOST_MISSED * tried))


def _is_on_topic(match: Match) -> bool:
    return len(match.support) > 0 and match.support.max(axis=1).mean() >= _LEAST_SUPPORT


def _supported(match: Match) -> np.ndarray:
    """(aspects,), whether the input has any words that speak for each."""
    return np.asarray((match.support >= _LEAST_SUPPORT).any(axis=0) & _is_on_topic(match))


def _margins(support: np.ndarray) -> np.ndarray:
    """(sentences, aspects), by how much each aspect's support passes that of the runner-up."""
    return support - np.partition(np.pad(support, ((0, 0), (0, 1))), -2, axis=1)[:, -2, None]


def _accept(verdict: _Verdict, aspect: int, probability: float) -> None:
    verdict.absent[aspect] = False
    verdict.probabilities[aspect] = max(probability, float(verdict.probabilities[aspect]))


def _names(aspects: Sequence[str], chosen: Tensor) -> list[str]:
    return list(itertools.compress(aspects, chosen.tolist()))
