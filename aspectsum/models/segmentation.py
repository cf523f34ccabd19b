"""Segments, extracts and detected aspects from a network's word scores (Frermann and Klementiev, section 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from aspectsum.data.example import Example
from aspectsum.data.scored import ScoredText
from aspectsum.data.text import split_words
from aspectsum.errors import InputError
from aspectsum.models.reading import Reading, Task

if TYPE_CHECKING:
    from aspectsum.models.inference import Inference


def score_words(inference: "Inference", texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
    """Score every word of `texts`, each a list of sentences. A long one is read in several windows."""
    if not inference.can_segment:
        raise InputError(
            "This model cannot segment or extract. A PointerGenerator with an aspect mechanism, "
            "trained on labelled summaries, can."
        )
    limit = inference.model.encoder.codec.max_source_tokens
    windows = [(owner, window) for owner, text in enumerate(texts) for window in _windows(text, limit)]
    inputs = [Example(window, aspects=aspects) for _, window in windows]
    results = inference.map(lambda reading: _score_reading(inference, reading, aspects), inputs, "Segmenting")
    scored = [ScoredText(text, aspects, []) for text in texts]
    for (owner, window), scores in zip(windows, results, strict=True):
        scored[owner].scores += np.split(scores, np.cumsum([len(split_words(sentence)) for sentence in window[:-1]]))
    return scored


def _score_reading(inference: "Inference", reading: Reading, aspects: Sequence[str]) -> Iterator[np.ndarray]:
    """For each input, (words, aspects)."""
    tasks = [Task(index, (aspect,)) for index in range(len(reading.examples)) for aspect in aspects]
    batch = reading.batch(tasks)
    memory = reading.memory(tasks, batch)
    if reading.network.scores_words == "summary":
        found = inference.search(reading, tasks, batch, memory)
        texts = (reading.sources[task.index].decode(own[0].tokens) for task, own in zip(tasks, found, strict=True))
        batch = reading.batch([replace(task, text=text) for task, text in zip(tasks, texts, strict=True)])
    scores = reading.network.word_scores(batch, memory).float().cpu().unflatten(0, (-1, len(aspects))).numpy()
    for own, source in zip(scores, reading.sources, strict=True):
        yield own.T[: len(source.tokens(()))]


def _windows(sentences: Sequence[str], limit: int) -> Iterator[list[str]]:
    window: list[str] = []
    used = 0
    for sentence in sentences:
        words = len(split_words(sentence))
        if window and used + words > limit:
            yield window
            window, used = [], 0
        window.append(sentence)
        used += words
    yield window
