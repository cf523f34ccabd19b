"""The last step of `fit`: summaries of held-out examples, which show how long to write and whether the model works."""

import logging
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aspectsum.data.example import Example, Summary, join, references
from aspectsum.metrics.controls import compare_with_controls
from aspectsum.metrics.rouge import References
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.text.words import count_words

log = logging.getLogger(__name__)

LENGTH_LIMITS = "min_relative_length", "max_relative_length"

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


def try_out(
    make_pipeline: Callable[..., Pipeline],
    held_out: Sequence[Example],
    training: Sequence[Example],
    limits: Collection[str],
    rule: References,
) -> list[float]:
    """The values for `LENGTH_LIMITS`, of which `limits` may be tried. It warns if a control does as well."""
    pipeline = make_pipeline()
    given_plan = not pipeline.request_refusal
    some = map(pipeline.aspects.respell, held_out[:: math.ceil(len(held_out) / _MOST_WRITTEN)])
    examples = [example.replace(aspects=example.plan if given_plan and example.plan else None) for example in some]

    def write(**lengths: float) -> list[Summary]:
        return replace(make_pipeline(precision="auto", **lengths), checker=None).summarize(examples, "write")

    best = choose_length(write, examples, limits)
    log.info(f"{'Length:':14}{best}")
    comparison = compare_with_controls(examples, best.summaries, training, given_plan=given_plan, references=rule)
    if comparison.warning:
        log.warning(comparison.warning)
    return [best.settings.get(name, 0.0) for name in LENGTH_LIMITS]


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
