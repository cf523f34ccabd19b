"""What a model takes from held-out summaries: when to replace a part, and how long to write."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from aspectsum.data.example import LEAST_SUPPORT, LEAST_WORD_SUPPORT, Example, Part, Summary, join, references
from aspectsum.errors import InputError
from aspectsum.pipeline.checkers.entailment import EntailmentChecker
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.pipeline.steps import Checker, Plan
from aspectsum.text.words import count_words

log = logging.getLogger(__name__)

# At most this share of people's own parts would be replaced.
_MOST_REPLACED = 1 / 3
# Below this, one support says no more than another.
_NEGLIGIBLE_SUPPORT = 0.05
_MOST_PARTS, _PARTS_FOR_AN_ASPECT, _ENOUGH_PARTS = 150, 24, 8

_MOST_WRITTEN = 24
# Summaries whose words are within this factor of the references' are as long as those.
_NEAR = 1.08
# For each setting, the value to try first, and then the next if that gives too few words or too many.
_TRIALS = {"min_relative_length": (0.7, 1.0, 0.45), "max_relative_length": (0.8, 1.2, 0.55)}


@dataclass
class LengthTrial:
    """Summaries that were written with some settings of `Decoding`, and their words over the references'."""

    settings: dict[str, float]
    summaries: list[Summary]
    ratio: float

    @property
    def is_near(self) -> bool:
        return 1 / _NEAR <= self.ratio <= _NEAR

    def __str__(self) -> str:
        chosen = "".join(f", with decoding.{name} {value:g}" for name, value in self.settings.items() if value)
        return f"summaries have {self.ratio:.0%} of the references' words{chosen}"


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
    [(kind, found), *_] = thresholds.items() or [("", {})]
    replaced = [aspect for aspect in aspects or [""] if found.get(aspect, found.get("", 0))]
    checked = f"by {kind}; " if kind else ""
    if not replaced:
        return f"{checked}a part that fails is marked but kept, since too few references pass"
    kept = [aspect for aspect in aspects if aspect not in replaced]
    return f"{checked}a part that fails is replaced" + (f", except for {', '.join(kept)}" if kept else "")


def choose_length(
    write: Callable[..., list[Summary]], examples: Sequence[Example], names: Collection[str]
) -> LengthTrial:
    """Which value of the settings `names` makes `write` give about as many words as the references have."""
    wanted = sum(np.mean([count_words(join(parts)) for parts in references(each.summary)]) for each in examples)

    def trial(**settings: float) -> LengthTrial:
        summaries = write(**settings)
        return LengthTrial(settings, summaries, float(sum(count_words(each.text) for each in summaries) / wanted))

    trials = [trial(**dict.fromkeys(names, 0.0))]
    name = "min_relative_length" if trials[0].ratio < 1 else "max_relative_length"
    if name in names and not trials[0].is_near:
        first, longer, shorter = _TRIALS[name]
        trials.append(trial(**{name: first}))
        if not trials[1].is_near:
            trials.append(trial(**{name: longer if trials[1].ratio < 1 else shorter}))
    return min(trials, key=lambda each: abs(each.ratio - 1))


def length_trial_examples(held_out: Sequence[Example], pipeline: Pipeline) -> list[Example]:
    """An even share of the examples, each with its reference's plan as the request."""
    examples = map(pipeline.aspects.respell, held_out[:: math.ceil(len(held_out) / _MOST_WRITTEN)])
    return [each.replace(aspects=None if pipeline.request_refusal else each.plan or None) for each in examples]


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
