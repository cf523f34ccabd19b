"""Scoring with a trained network: by its encoder probe, or by its aspect mechanism."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from aspectsum.data.scored import ScoredText
from aspectsum.networks.inputs import Documents, EncodedInputs, SequenceToWrite
from aspectsum.networks.lexicon import Lexicon
from aspectsum.networks.runner import Runner
from aspectsum.pipeline.steps import Scorer
from aspectsum.text.words import split_words

# Against the probe, as chosen on validation mixes of BBC articles.
_LEXICON_WEIGHT = 3
# A mechanism may hold about this many numbers for each word and known aspect.
_NUMBERS_FOR_AN_ASPECT = 8
_MOST_ROWS = 256
# In a passage of this many tokens, attention is a small part of the work.
_SHORT_PASSAGE = 192


class _PassageScorer(Scorer):
    """Reads a text in passages, to its end.

    Attributes:
        long_text: A text of more tokens is read in shorter passages, and in int8 where the runner allows it.
    """

    long_text = math.inf

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    @abstractmethod
    def score_tokens(self, encoded: EncodedInputs, aspects: Sequence[str]) -> torch.Tensor:
        """(inputs, source, ·)"""

    @abstractmethod
    def score_words(
        self, sentences: Sequence[str], tokens: list[np.ndarray], aspects: Sequence[str]
    ) -> list[np.ndarray]:
        """For each sentence, (words, aspects), from the scores of its tokens."""

    def score(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        codec = self.runner.codec
        lengths = list(map(codec.count, texts))
        long = [index for index, counts in enumerate(lengths) if sum(counts) > self.long_text]
        short = [index for index, counts in enumerate(lengths) if sum(counts) <= self.long_text]
        scored: dict[int, list[np.ndarray]] = {}
        for indices, runner, limit in (
            (short, self.runner, codec.passage_tokens),
            (long, self.runner.in_int8(), min(codec.passage_tokens, _SHORT_PASSAGE)),
        ):
            passages = [list(_passages(texts[index], lengths[index], limit)) for index in indices]
            scored.update(zip(indices, self._score_passages(runner, passages, aspects), strict=True))
        return [ScoredText(text, aspects, scored[index]) for index, text in enumerate(texts)]

    def _score_passages(
        self, runner: Runner, passages: list[list[Sequence[str]]], aspects: Sequence[str]
    ) -> list[list[np.ndarray]]:
        """For each text's passages, the word scores of all their sentences."""
        by_token: dict[Documents, tuple[np.ndarray, np.ndarray]] = {}
        for batch in runner.in_batches(map(_as_input, itertools.chain(*passages)), "Segmenting"):
            with runner.encoded(batch) as encoded:
                scores = self.score_tokens(encoded, aspects).float().cpu().numpy()
            for (documents, source), row in zip(encoded.sources.items(), scores, strict=True):
                ends = source.ends()
                by_token[documents] = ends[ends > 0], row[: len(ends)][ends > 0]

        def word_scores(passage: Sequence[str]) -> list[np.ndarray]:
            ends, scores = by_token[_as_input(passage)]
            sentence_ends = np.cumsum([len(sentence) + 1 for sentence in passage[:-1]])
            return self.score_words(passage, np.split(scores, np.searchsorted(ends, sentence_ends, "right")), aspects)

        return [list(itertools.chain(*map(word_scores, group))) for group in passages]


class ProbeScorer(_PassageScorer):
    """A sentence's words share its probabilities, from the mean of the probe's logits and from the lexicon.

    The probe learns only of aspects that some documents lack, and the lexicon only the words that summaries use.
    """

    long_text = 2048  # from about here on, int8 saves more time than converting the weights takes

    def __init__(self, runner: Runner, lexicon: Lexicon) -> None:
        super().__init__(runner)
        self.lexicon = lexicon

    def score_tokens(self, encoded: EncodedInputs, aspects: Sequence[str]) -> torch.Tensor:
        """The probe is linear, so it reads a single state as well as their mean."""
        return encoded.probes.document(encoded.plain_states) - torch.logit(encoded.probes.prior.float(), eps=1e-4)

    def score_words(
        self, sentences: Sequence[str], tokens: list[np.ndarray], aspects: Sequence[str]
    ) -> list[np.ndarray]:
        known = self.runner.example_encoder.aspects.names
        probed = np.stack([logits.sum(axis=0) / max(1, len(logits)) for logits in tokens])
        lexical, words = self.lexicon.evidence(sentences, known)
        shares = torch.from_numpy(probed + _LEXICON_WEIGHT * lexical / np.sqrt(words[:, None] + 1)).softmax(dim=1)
        return ScoredText.by_sentence(sentences, aspects, shares.numpy()[:, list(map(known.index, aspects))]).scores


class MechanismScorer(_PassageScorer):
    """A word's gate, or its largest attention while an aspect is written (Frermann and Klementiev, section 5)."""

    def score_tokens(self, encoded: EncodedInputs, aspects: Sequence[str]) -> torch.Tensor:
        """The rows go through the network some at a time, so that memory does not grow with the aspects."""
        runner = self.runner
        width = max(len(source.tokens(())) for source in encoded.sources.values())
        size = max(map(runner.search_size, encoded.sources))
        size += _NUMBERS_FOR_AN_ASPECT * width * len(runner.example_encoder.aspects)
        sequences = [SequenceToWrite(documents, (aspect,)) for documents in encoded.sources for aspect in aspects]
        scores = torch.zeros(len(sequences), width)
        stride = min(_MOST_ROWS, max(1, runner.budget // size))
        for first in range(0, len(sequences), stride):
            rows = self._score_rows(encoded, sequences[first : first + stride])
            scores[first : first + stride, : rows.size(1)] = rows
        return scores.unflatten(0, (-1, len(aspects))).mT

    def score_words(
        self, sentences: Sequence[str], tokens: list[np.ndarray], aspects: Sequence[str]
    ) -> list[np.ndarray]:
        """Of a sentence that is longer than a passage, the words that were not read take the mean of the others."""
        unread = (len(split_words(sentence)) - len(read) for sentence, read in zip(sentences, tokens, strict=True))
        return [
            np.pad(read, ((0, n), (0, 0)), "mean" if len(read) else "constant") if n > 0 else read
            for read, n in zip(tokens, unread, strict=True)
        ]

    def _score_rows(self, encoded: EncodedInputs, sequences: Sequence[SequenceToWrite]) -> torch.Tensor:
        batch = encoded.batch(sequences)
        memory = encoded.memory(sequences, batch)
        if encoded.network.scores_words == "summary":
            written = zip(sequences, self.runner.search(encoded, sequences, batch, memory), strict=True)
            batch = encoded.batch(
                [
                    replace(each, text=encoded.sources[each.documents].decode(best.tokens))
                    for each, [best, *_] in written
                ]
            )
        return encoded.network.word_scores(batch, memory).cpu()


def _as_input(passage: Sequence[str]) -> Documents:
    return (" ".join(passage),)


def _passages(sentences: Sequence[str], lengths: Sequence[int], limit: int) -> Iterator[Sequence[str]]:
    starts, used = [0], 0
    for index, length in enumerate(lengths):
        if index and used + length > limit:
            starts.append(index)
            used = 0
        used += length
    return (sentences[start:end] for start, end in itertools.pairwise([*starts, len(sentences)]))
