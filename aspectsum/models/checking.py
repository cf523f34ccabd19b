"""How a new model checks its summaries, and when it replaces a part, as the references show."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from aspectsum.data.example import LEAST_SUPPORT, LEAST_WORD_SUPPORT, Example, Part, Summary
from aspectsum.errors import InputError
from aspectsum.pipeline.checkers.entailment import EntailmentChecker
from aspectsum.pipeline.replacement import threshold_of
from aspectsum.pipeline.steps import Checker, Plan

log = logging.getLogger(__name__)

# At most this share of people's own parts would be replaced.
_MOST_REPLACED = 1 / 3
# Below this, one support says no more than another.
_NEGLIGIBLE_SUPPORT = 0.05
_MOST_PARTS, _PARTS_FOR_AN_ASPECT, _ENOUGH_PARTS = 150, 24, 8


def entailment_if_available() -> Literal["words", "entailment"]:
    """The checker that nobody has asked for must not stop a run that has its backbone but no network."""
    try:
        EntailmentChecker().model.require_files()
    except InputError as error:
        log.warning(f"This model will check its summaries by words, and not by entailment. {error}")
        return "words"
    return "entailment"


def replacement_thresholds(checker: Checker, examples: Iterable[Example]) -> dict[str, dict[str, float]]:
    """For each aspect, the support that most references have, up to that of the verdict.

    So where people's summaries go beyond their sources, as a decision does, the model's are not replaced either.
    """
    summaries, plans = _to_check(examples)
    supports = defaultdict[str, dict[str, list[float]]](lambda: defaultdict(list))
    for part in (part for summary in checker.check(summaries, plans) for part in summary.parts):
        for aspect in {"", part.aspect or ""} if part.support is not None else ():
            supports[part.checked_by or ""][aspect].append(part.support or 0)
    return {
        kind: {aspect: _threshold(found, kind) for aspect, found in sorted(each.items()) if len(found) >= _ENOUGH_PARTS}
        for kind, each in supports.items()
    }


def describe_thresholds(thresholds: dict[str, dict[str, float]], aspects: Sequence[str]) -> str:
    kind = next(iter(thresholds), "")
    replaced = [aspect for aspect in aspects or [""] if threshold_of(thresholds, kind, aspect)]
    checked = f"by {kind}; " if kind else ""
    if not replaced:
        return f"{checked}a part that fails is marked but kept, since too few references pass"
    kept = [aspect for aspect in aspects if aspect not in replaced]
    return f"{checked}a part that fails is replaced" + (f", except for {', '.join(kept)}" if kept else "")


def _to_check(examples: Iterable[Example]) -> tuple[list[Summary], list[Plan]]:
    """The first few reference parts of each aspect."""
    summaries, plans, counts = [], [], defaultdict[str | None, int](int)
    for example in examples:
        parts = []
        for part in example.summary:
            texts = (part.text, *part.alternatives)[: max(0, _PARTS_FOR_AN_ASPECT - counts[part.aspect])]
            counts[part.aspect] += len(texts)
            parts += [Part(part.aspect, text) for text in texts]
        if parts:
            summaries.append(Summary(parts))
            plans.append(Plan(example, example.plan))
        if sum(counts.values()) >= _MOST_PARTS:
            break
    return summaries, plans


def _threshold(supports: Sequence[float], kind: str) -> float:
    support = float(np.quantile(supports, _MOST_REPLACED, method="lower"))
    verdict = LEAST_WORD_SUPPORT if kind == "words" else LEAST_SUPPORT
    return min(support, verdict) if support >= _NEGLIGIBLE_SUPPORT else 0.0
