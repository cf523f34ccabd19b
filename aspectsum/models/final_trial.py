"""The last step of `fit`: summaries of held-out examples, which show how long to write and whether the model works."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from aspectsum.data.example import Example, Summary
from aspectsum.metrics.controls import compare_with_controls
from aspectsum.metrics.rouge import References
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.text.words import count_words

log = logging.getLogger(__name__)

LENGTH_LIMITS = "min_relative_length", "max_relative_length"

_MOST_WRITTEN = 24
# Summaries whose words are within this factor of the references' are as long as those.
_NEAR = 1.08
# The first value to try for either setting, and the bounds of the second.
_FIRST, _LEAST, _MOST = 0.8, 0.3, 1.5
# A limit forces words on the network or takes them away, so it aims at the near side of what counts as long enough.
_AIMS = {"min_relative_length": 0.95, "max_relative_length": 1.05}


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

    best = choose_length(write, usual_words(examples, training), limits)
    log.info(f"{'Length:':14}{best}")
    comparison = compare_with_controls(examples, best.summaries, training, given_plan=given_plan, references=rule)
    if comparison.warning:
        log.warning(comparison.warning)
    return [best.settings.get(name, 0.0) for name in LENGTH_LIMITS]


def usual_words(examples: Sequence[Example], training: Sequence[Example]) -> float:
    """How many words people write for such parts as `examples` have. The few examples alone would not tell."""
    lengths = defaultdict[str | None, list[int]](list)
    for part in (part for example in (*examples, *training) for part in example.summary):
        lengths[part.aspect] += map(count_words, (part.text, *part.alternatives))
    means = {aspect: fmean(counts) for aspect, counts in lengths.items()}
    return sum(means[part.aspect] for example in examples for part in example.summary)


def choose_length(write: Callable[..., list[Summary]], wanted: float, names: Collection[str]) -> LengthTrial:
    """Which value of the settings `names` makes `write` give about `wanted` words."""

    def trial(**settings: float) -> LengthTrial:
        summaries = write(**settings)
        return LengthTrial(settings, summaries, sum(count_words(each.text) for each in summaries) / max(1, wanted))

    trials = [trial(**dict.fromkeys(names, 0.0))]
    name = "min_relative_length" if trials[0].ratio < 1 else "max_relative_length"
    if name in names and not trials[0].is_near:
        trials.append(trial(**{name: _FIRST}))
        if not trials[1].is_near:  # the words grow about in proportion to the limit
            scaled = _FIRST * _AIMS[name] / max(trials[1].ratio, 0.01)
            trials.append(trial(**{name: round(min(max(scaled, _LEAST), _MOST), 2)}))
    return min(trials, key=lambda each: abs(each.ratio - 1))
