"""What ROUGE gives to summaries that ignore the input. This module does not import torch.

A model's score says that it has read its input only as far as it passes two controls:

- The *fixed text* is the same for every input that has the same request.
- The *wrong input* is what the model wrote for other inputs, put together to follow this one's request.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from aspectsum.data.example import Example, Part, Summary, join
from aspectsum.metrics.fixed_text import FixedText
from aspectsum.metrics.rouge import NAMES, References, RougeTotals
from aspectsum.metrics.statistics import Sample, Values, margin
from aspectsum.text.strings import name_key

CONTROLS = ("fixed_text", "wrong_input")
#: With fewer examples, a gain gets no margin, since their spread says too little.
FEWEST_EXAMPLES = 5

_NAMES = NAMES[:3]
_FOLDS = 5
# A small split meets several wrong inputs for each example, until it has this many. So 25 examples meet all 24.
_LEAST_COMPARISONS = 600


class Case(NamedTuple):
    """A summary and what it is scored against, both `keyed`.

    Attributes:
        request: Empty if the model chose its own plan.
        source: A digest of the input. Sorting by it shuffles the cases, whatever their order in the file.
    """

    written: list[Part]
    reference: list[Part]
    request: tuple[str, ...]
    source: bytes

    @classmethod
    def of(
        cls, written: Sequence[Part], reference: Sequence[Part], request: Sequence[str] | None, documents: Sequence[str]
    ) -> "Case":
        """Without documents, the reference tells one input from another."""
        source = hashlib.sha256("\n".join(documents or [join(reference)]).encode(errors="replace")).digest()
        return cls(keyed(written), keyed(reference), tuple(map(name_key, request or ())), source)


def cases_of(summaries: Sequence[Summary], examples: Sequence[Example]) -> list[Case]:
    """Each example's `aspects` is the request that its summary was written for."""
    return [Case.of(s.parts, e.summary, e.aspects, e.documents) for s, e in zip(summaries, examples, strict=True)]


def keyed(parts: Sequence[Part]) -> list[Part]:
    """The texts alone, with each aspect under the key that all its spellings share."""
    return [Part(part.aspect and name_key(part.aspect), part.text, part.alternatives) for part in parts]


def control_values(
    cases: Sequence[Case], references: References = "best", training: Sequence[Example] | None = None
) -> Values:
    """Each control's ROUGE and the model's `gain` in ROUGE-1 over it, for whole summaries and per aspect.

    The names are such as "fixed_text/rouge1" and "wrong_input/per_aspect/gain". The gain over the wrong input is
    also named "specific". A control that cannot be made, as from a single example, is left out.

    Args:
        training: Where the fixed text comes from. By default, from the other cases' references.
    """
    rouge = RougeTotals(references, names=_NAMES)
    controls = dict(zip(CONTROLS, (fixed_texts(cases, training), wrong_inputs(cases)), strict=True))
    values: Values = defaultdict(list)
    for case in cases:
        model = rouge.add(case.written, case.reference)
        for control, summaries in controls.items():
            if not (rounds := [rouge.add(parts, case.reference) for parts in next(summaries, ())]):
                continue
            for level in ("", "per_aspect/"):
                means = np.mean([[each.get(level + name, []) for name in _NAMES] for each in rounds], axis=0)
                gain = model.get(f"{level}rouge1", []) - means[0]
                for name, scores in zip((*_NAMES, "gain"), (*means, gain), strict=True):
                    values[f"{control}/{level}{name}"].append(scores.tolist())
    # There is no score per aspect unless the model, the control and some reference all have labels.
    rows = {name.removesuffix("gain"): gains for name, gains in values.items() if name.endswith("gain")}
    rows = {row: gains for row, gains in rows.items() if any(gains) and not math.isnan(Sample.of(gains).mean)}
    specific = {f"{row.partition('/')[2]}specific": gains for row, gains in rows.items() if "wrong_input" in row}
    return specific | {row + name: values[row + name] for row in rows for name in (*_NAMES, "gain")}


def mean_scores(values: Values) -> dict[str, float]:
    """The mean of each score, and beside each gain its `margin`: half of its 95% interval."""
    scores = {}
    for name, sample in zip(values, map(Sample.of, values.values()), strict=True):
        scores[name] = sample.mean
        if name.endswith("/gain") and np.count_nonzero(sample.counts) >= FEWEST_EXAMPLES:
            scores[name.removesuffix("gain") + "margin"] = margin(sample)
    return scores


def fixed_texts(cases: Sequence[Case], training: Sequence[Example] | None = None) -> Iterator[list[list[Part]]]:
    """For each case, a list of one fixed text. Without `training`, it is chosen in folds that leave the case out."""
    pool = cases if training is None else [Case.of((), e.summary, (), e.documents) for e in training if e.summary]
    pool = sorted(pool, key=lambda case: (case.source, join(case.reference)))
    sources = dict.fromkeys(case.source for case in pool)
    if len(sources) < (2 if training is None else 1):
        return
    folds = {source: n % _FOLDS for n, source in enumerate(sources)} if training is None else {}
    texts = {
        fold: FixedText([case.reference for case in pool if folds.get(case.source, -1) != fold])
        for fold in set(folds.values()) or [0]
    }
    for case in cases:
        yield [texts[folds.get(case.source, 0)].write(case.request)]


class _Slot(NamedTuple):
    """A place in a summary, with what the model wrote there.

    Attributes:
        kinds: What another summary's slot must have in common with it to take its place, the closest match first.
    """

    aspect: str | None
    kinds: list[tuple[object, ...]]
    parts: list[Part]


def wrong_inputs(cases: Sequence[Case]) -> Iterator[list[list[Part]]]:
    """For each case, summaries that stand for what the model would write for its request from another input.

    With no request, that is another input's whole summary. With one, the second part on "price" is the second part
    on "price" of another input that asked for two. Failing that it is any part on "price", and failing that any part.
    """
    slots = list(map(_slots, cases))
    by_source: dict[tuple[object, ...], dict[bytes, list[Part]]] = defaultdict(dict)
    # Inputs with like requests become neighbours, and each takes from those that follow it.
    for index in sorted(range(len(cases)), key=lambda n: (len(cases[n].request), cases[n].request, cases[n].source)):
        for slot in slots[index]:
            for kind in slot.kinds:
                by_source[kind].setdefault(cases[index].source, slot.parts)
    rings = {kind: list(found.values()) for kind, found in by_source.items() if len(found) > 1}
    places = {kind: {source: n for n, source in enumerate(by_source[kind])} for kind in rings}
    if not rings:
        return
    rounds = min(len(rings[()]) - 1, math.ceil(_LEAST_COMPARISONS / len(cases)))
    for case, case_slots in zip(cases, slots, strict=True):
        summaries: list[list[Part]] = [[] for _ in range(rounds)]
        for slot in case_slots:
            kind = next(kind for kind in slot.kinds if kind in rings)
            ring, place = rings[kind], places[kind][case.source]
            for step, summary in enumerate(summaries):
                parts = ring[(place + 1 + step % (len(ring) - 1)) % len(ring)]
                summary += [replace(part, aspect=slot.aspect) for part in parts] if slot.aspect else parts
        yield summaries


def _slots(case: Case) -> list[_Slot]:
    """One for each requested aspect, even if the model left it empty, and one for all that was not requested."""
    written = dict(zip(_numbered([part.aspect for part in case.written]), case.written, strict=True))
    slots = [
        _Slot(key[0], [key, key[:1], ()], [written.pop(key)] if key in written else [])
        for key in _numbered(case.request)
    ]
    return [*slots, _Slot(None, [(None,), ()], list(written.values()))]


def _numbered(aspects: Sequence[str | None]) -> Iterator[tuple[str | None, int]]:
    seen = Counter[str | None]()
    for aspect in aspects:
        seen[aspect] += 1
        yield aspect, seen[aspect]


@dataclass(frozen=True)
class ControlComparison:
    """The ROUGE-1 of a model and of its controls.

    Attributes:
        fixed_text, wrong_input: None if there was nothing to make it from.
        per_aspect: Whether they are means over the pairs of an example and an aspect, or else over whole summaries.
        warning: What to tell the user, unless the model is clearly ahead of both.
    """

    model: float
    fixed_text: float | None
    wrong_input: float | None
    per_aspect: bool
    warning: str | None


def compare_with_controls(
    examples: Sequence[Example],
    summaries: Sequence[Summary],
    training: Sequence[Example],
    *,
    given_plan: bool = True,
    references: References = "best",
) -> ControlComparison:
    """Whether a model's summaries of one or more validation examples beat a fixed text and the wrong input.

    Args:
        training: The fixed text is chosen from their references.
        given_plan: Whether each summary was written for its reference's plan, or else with no request.
    """
    cases = cases_of(summaries, [example.replace(aspects=example.plan if given_plan else None) for example in examples])
    scores = mean_scores(control_values(cases, references, training))
    rouge = RougeTotals(references, names=["rouge1"])
    for case in cases:
        rouge.add(case.written, case.reference)
    per_aspect = all(case.request for case in cases) and "per_aspect/rouge1" in rouge.means()
    level = "per_aspect/" if per_aspect else ""
    model = rouge.means()[f"{level}rouge1"]
    fixed, wrong = (scores.get(f"{control}/{level}rouge1") for control in CONTROLS)
    verdicts = {verdict(scores, f"{c}/{level}") for c in CONTROLS if f"{c}/{level}gain" in scores}
    return ControlComparison(model, fixed, wrong, per_aspect, _warning(model, fixed, wrong, verdicts, len(cases)))


def verdict(scores: Mapping[str, float], row: str) -> str:
    """How the model compares with the control whose scores start with `row`."""
    gain = round(scores[f"{row}gain"], 6)  # the same texts in another order may differ in the last digit
    if gain <= 0:
        return "no better"
    return "better" if gain > scores.get(f"{row}margin", math.inf) else "not clearly better"


def _warning(model: float, fixed: float | None, wrong: float | None, verdicts: set[str], count: int) -> str | None:
    if verdicts == {"better"}:
        return None
    rivals = {"a fixed text that reads nothing": fixed, "its own summaries of other inputs": wrong}
    figures = " and ".join(f"{score:.1f} for {name}" for name, score in rivals.items() if score is not None)
    facts = f"On {count} validation example{'s' * (count != 1)}, the model's ROUGE-1 is {model:.1f}"
    facts += f", against {figures}." if figures else "."
    if count < FEWEST_EXAMPLES:
        return f"{facts} That is too few examples to tell whether it has learned to use its input. Test it on more."
    if "no better" not in verdicts:
        return f"{facts} Its lead is small enough to be chance. Test it on more examples, and read its summaries."
    if wrong is not None and round(model - wrong, 6) <= 0:
        meaning = "It does no better with the right input than with a wrong one"
    else:
        meaning = "It does no better than the fixed text"
    return f"{facts} {meaning}, so read its summaries before you rely on them. More training examples may help."
