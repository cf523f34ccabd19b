"""Whether a new network is to read whole sources, or each aspect's evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from aspectsum.data.example import Example, by_aspect, join
from aspectsum.errors import InputError
from aspectsum.metrics.rouge import words
from aspectsum.networks.evidence import Evidence
from aspectsum.text.content import is_content_word, plain_words
from aspectsum.text.words import count_words

_LEAST_WORDS, _TIMES_A_PART = 150, 4
_WORDS_IN_A_TOKEN = 0.7
# A shorter source is read whole, since choosing from it would save little.
_LONG_SOURCE, _TIMES_THE_EVIDENCE = 400, 2
# An aspect's evidence must hold this much more of its summary than the other aspects' evidence does.
_LEAST_GAIN = 0.15
# Of a source this many times as long as what fits, any evidence is better than the little that would be read.
_FAR_TOO_LONG = 4
_MOST_MEASURED = 30


@dataclass
class SourceChoice:
    """What the network is to read.

    Attributes:
        evidence_words: The most words of an aspect's evidence, or 0 to read whole sources.
        reason: For the data report.
    """

    evidence_words: int
    reason: str = ""


def usual_evidence_words(part_words: float, max_source_tokens: int) -> int:
    """Several times the words of a part, if they fit."""
    wanted = max(_LEAST_WORDS, 10 * round(_TIMES_A_PART * part_words / 10))
    return min(wanted, int(_WORDS_IN_A_TOKEN * max_source_tokens))


def choose_source(
    setting: Literal["auto"] | int | None,
    examples: Sequence[Example],
    evidence: Evidence,
    max_source_tokens: int,
    only_if_cut: bool,
) -> SourceChoice:
    """Evidence serves where sources are long, and each part draws on its own aspect's sentences.

    Args:
        setting: The model's `evidence`.
        examples: Labelled ones. Those that the lexicon was not counted on should come first.
        only_if_cut: For a network that finds an aspect's sentences by itself, in whatever it can read.
    """
    if isinstance(setting, int):
        if not examples:
            raise InputError("Evidence is chosen for each aspect, and no summary has any. Set evidence to null.")
        return SourceChoice(setting)
    if setting is None or not examples:
        return SourceChoice(0)
    examples = examples[:_MOST_MEASURED]
    length = np.median([sum(map(count_words, example.documents)) for example in examples])
    room = _WORDS_IN_A_TOKEN * max_source_tokens
    if length < max(_LONG_SOURCE, _TIMES_THE_EVIDENCE * evidence.max_words):
        return SourceChoice(0, "they are short")
    if only_if_cut and length <= room:
        return SourceChoice(0, "most of them fit")
    held, elsewhere = _coverage(examples, evidence)
    found = f"an aspect's evidence holds {held:.0%} of its summary's words, and another's {elsewhere:.0%}"
    helps = held - elsewhere >= _LEAST_GAIN or (0 < held >= elsewhere and length > _FAR_TOO_LONG * room)
    return SourceChoice(evidence.max_words if helps else 0, found)


def _coverage(examples: Sequence[Example], evidence: Evidence) -> tuple[float, float]:
    """The share of a part's content words that are in its aspect's evidence, and in that of another aspect."""
    held, elsewhere = list[float](), list[float]()
    for example in examples:
        present = sorted(set(example.plan))
        rival = [aspect for aspect in evidence.aspects if aspect not in present][: len(present) == 1]
        chosen = evidence.of(example.documents, present + rival)
        stems = {aspect: _content_stems(" ".join(sentences)) for aspect, sentences in chosen.items()}
        for aspect, parts in by_aspect(example.summary).items():
            wanted = _content_stems(join(parts))
            shares = {other: len(wanted & found) / max(1, len(wanted)) for other, found in stems.items()}
            held.append(shares.pop(str(aspect)))
            elsewhere += shares.values()
    return float(np.mean(held)), float(np.mean(elsewhere or held))


def _content_stems(text: str) -> set[str]:
    return set(words(" ".join(filter(is_content_word, plain_words(text)))))
