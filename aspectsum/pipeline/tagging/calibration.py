"""Adapting the aspects to labelled examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aspectsum.data.example import Example
from aspectsum.pipeline.tagging.matching import THRESHOLD, Aspect
from aspectsum.pipeline.tagging.reading import keywords
from aspectsum.pipeline.tagging.tagger import Tagger

_SEEDS = 15
_LEAST_TEXTS = 3
_LEAST_PRECISION = 0.7
_THRESHOLDS = np.linspace(0.1, 1.2, 23)
_READ_AT_ONCE = 32


def with_seeds(aspects: Sequence[Aspect], examples: Sequence[Example]) -> list[Aspect]:
    """Each aspect gains the frequent words of its references and segments that those of the others seldom have."""
    counts: dict[str | None, Counter[str]] = {aspect.name: Counter() for aspect in aspects}
    for example in examples:
        for part in (*example.summary, *example.segments):
            counts.setdefault(part.aspect, Counter()).update(keywords(" ".join((part.text, *part.alternatives))))
    totals = sum(counts.values(), Counter[str]())

    def seeds(aspect: Aspect) -> tuple[str, ...]:
        frequent = counts[aspect.name].most_common()
        telling = [word for word, count in frequent if count >= max(_LEAST_TEXTS, _LEAST_PRECISION * totals[word])]
        return tuple(dict.fromkeys([*aspect.seeds, *telling[:_SEEDS]]))

    return [replace(aspect, seeds=seeds(aspect)) for aspect in aspects]


def with_thresholds(
    aspects: Sequence[Aspect], examples: Sequence[Example], present: np.ndarray, known: np.ndarray, tagger: Tagger
) -> list[Aspect]:
    """Each aspect gets the threshold with the best F1, if it is known both to be in some texts and not in others.

    The texts are the segments if there are any, and otherwise the whole inputs.

    Args:
        present, known: (examples, aspects), whether an input speaks of an aspect, and whether its labels tell.
    """
    texts: Sequence[Sequence[str]] = [example.documents for example in examples]
    if segments := [part for example in examples for part in example.segments]:
        texts = [[part.text] for part in segments]
        present = np.array([[part.aspect == aspect.name for aspect in aspects] for part in segments])
        known = np.ones_like(present)
    has_both = np.minimum((present & known).sum(axis=0), (~present & known).sum(axis=0)) >= _LEAST_TEXTS
    if not has_both.any():
        return list(aspects)
    chunks = (tagger.read(texts[start : start + _READ_AT_ONCE]) for start in range(0, len(texts), _READ_AT_ONCE))
    evidence = np.array(
        [tagger.matcher.evidence(clauses, aspects).max(axis=0, initial=0) for chunk in chunks for clauses in chunk]
    )
    return [
        replace(aspect, threshold=_best_threshold(evidence[known[:, n], n], present[known[:, n], n]))
        if has_both[n]
        else aspect
        for n, aspect in enumerate(aspects)
    ]


def _best_threshold(evidence: np.ndarray, present: np.ndarray) -> float:
    """Among equals, the nearest to the default."""

    def merit(threshold: float) -> tuple[float, float]:
        found = evidence >= threshold
        return 2 * (found & present).sum() / (found.sum() + present.sum()), -abs(threshold - THRESHOLD)

    return round(float(max(_THRESHOLDS, key=merit)), 2)
