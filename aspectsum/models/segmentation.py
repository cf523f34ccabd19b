"""How much each word of a source is about each aspect, as a network sees it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText, over_words
from aspectsum.networks.inputs import EncodedInputs, SequenceToWrite
from aspectsum.text.words import split_words

if TYPE_CHECKING:
    from aspectsum.models.neural import NeuralInference

# Against the probe, as chosen on validation mixes of BBC articles.
_LEXICON_WEIGHT = 3


def score_words(
    inference: "NeuralInference", texts: Sequence[Sequence[str]], aspects: Sequence[str]
) -> list[ScoredText]:
    """Score every word of `texts`, each a list of sentences. A long one is read in several passages."""
    codec = inference.codec
    passages = [
        (owner, own)
        for owner, text in enumerate(texts)
        for own in _passages(text, codec.count(text), codec.passage_tokens)
    ]
    by_probe = inference.model.network.scores_words == "probe"
    inputs = [Example(" ".join(own)).replace(aspects=None if by_probe else tuple(aspects)) for _, own in passages]
    read = _by_probe if by_probe else lambda reading: _by_mechanism(inference, reading, aspects)
    scored = [ScoredText(text, aspects, []) for text in texts]
    for (owner, own), (ends, scores) in zip(passages, inference.map(read, inputs, "Segmenting"), strict=True):
        sentence_ends = np.cumsum([len(sentence) + 1 for sentence in own[:-1]])
        by_sentence = np.split(scores[ends > 0], np.searchsorted(ends[ends > 0], sentence_ends, side="right"))
        scored[owner].scores += (
            _by_sentence(inference, own, by_sentence, aspects) if by_probe else map(_filled, own, by_sentence)
        )
    return scored


def _by_mechanism(
    inference: "NeuralInference", reading: EncodedInputs, aspects: Sequence[str]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each input, where its tokens end and their scores (Frermann and Klementiev, section 5)."""
    tasks = [SequenceToWrite(index, (aspect,)) for index in range(len(reading.examples)) for aspect in aspects]
    batch = reading.batch(tasks)
    memory = reading.memory(tasks, batch)
    if reading.network.scores_words == "summary":
        found = inference.search(reading, tasks, batch, memory)
        texts = (reading.sources[task.index].decode(own[0].tokens) for task, own in zip(tasks, found, strict=True))
        batch = reading.batch([replace(task, text=text) for task, text in zip(tasks, texts, strict=True)])
    scores = reading.network.word_scores(batch, memory).float().cpu().unflatten(0, (-1, len(aspects))).mT
    return _with_ends(reading, scores)


def _by_probe(reading: EncodedInputs) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The same from φ. It is linear, so it reads a single state as well as their mean."""
    return _with_ends(
        reading,
        (reading.probes.document(reading.plain_states) - torch.logit(reading.probes.prior.float(), eps=1e-4)).cpu(),
    )


def _with_ends(reading: EncodedInputs, scores: torch.Tensor) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for source, own in zip(reading.sources, scores.numpy(), strict=True):
        ends = source.ends()
        yield ends, own[: len(ends)]


def _by_sentence(
    inference: "NeuralInference", sentences: Sequence[str], logits: list[np.ndarray], aspects: Sequence[str]
) -> list[np.ndarray]:
    """A sentence's words share its probabilities, from the mean of φ's logits and from the lexicon.

    φ learns only of aspects that some documents lack, and the lexicon only the words that summaries use.
    """
    probed = np.stack([own.sum(axis=0) / max(1, len(own)) for own in logits])
    lexical, words = inference.model.topics.evidence(sentences, inference.aspects.names)
    shares = torch.from_numpy(probed + _LEXICON_WEIGHT * lexical / np.sqrt(words[:, None] + 1)).softmax(dim=1).numpy()
    shares = shares[:, list(map(inference.aspects.index, aspects))]
    return over_words(sentences, shares)


def _filled(sentence: str, scores: np.ndarray) -> np.ndarray:
    """Of a sentence that is longer than a passage, the words that were not read take the mean of the others."""
    unread = len(split_words(sentence)) - len(scores)
    return np.pad(scores, ((0, unread), (0, 0)), "mean") if unread > 0 else scores


def _passages(sentences: Sequence[str], lengths: Sequence[int], limit: int) -> Iterator[Sequence[str]]:
    starts, used = [0], 0
    for index, length in enumerate(lengths):
        if index and used + length > limit:
            starts.append(index)
            used = 0
        used += length
    return (sentences[start:end] for start, end in itertools.pairwise([*starts, len(sentences)]))
