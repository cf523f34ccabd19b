"""The code that runs the four steps, for every system."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, located, require_one_of
from aspectsum.pipeline.steps import Checker, Plan, Presence, Scorer, Selector, Writer, cannot_score
from aspectsum.progress import counter

Absent = Literal["skip", "write"]


@dataclass
class Pipeline:
    """A choice for each step. What it can do follows from the steps that it has. Results keep the input's order.

    Attributes:
        selector: Without one, the writer reads the whole input.
        request_refusal: Why it takes no request, if it does not.
        cuts: For each input that a network has read, how many of its tokens did not fit.
    """

    aspects: Aspects
    scorer: Scorer | None = None
    selector: Selector | None = None
    writer: Writer | None = None
    checker: Checker | None = None
    request_refusal: str | None = None
    cuts: Mapping[tuple[str, ...], int] = field(default_factory=dict)

    def summarize(self, examples: Sequence[Example], absent: Absent = "skip") -> list[Summary]:
        """Score, select, write and check. Each example's request is its `aspects`."""
        require_one_of(get_args(Absent), absent=absent)
        if self.writer is None:
            raise InputError("This model writes no summaries. It is for `segment`, `detect` and `extract`.")
        examples = list(map(self.validated, examples))
        summaries: dict[int, Summary] = {}
        with counter("Summarizing", len(examples)) as bar:
            for batch in self.writer.batches(examples):
                plans = self._plan([examples[index] for index in batch], absent)
                to_write = [plan for plan in plans if not plan.is_empty]
                written = self.writer.write(to_write) if to_write else []
                if self.checker:
                    written = self.checker.check(written, to_write)
                by_plan = dict(zip(map(id, to_write), written, strict=True))
                for index, plan in zip(batch, plans, strict=True):
                    summaries[index] = _completed(by_plan.get(id(plan), Summary([])), plan)
                bar.update(len(batch))
        return [summaries[index] for index in range(len(examples))]

    def detect(self, examples: Sequence[Example]) -> list[Presence]:
        if self.scorer is None:
            raise InputError("This model cannot detect aspects: train one with the loss `document_aspects`.")
        return self.scorer.detect(examples, self.aspects.names)

    def score(self, example: Example) -> ScoredText:
        """The scores for the example's request, or else for the aspects that may be present."""
        if self.scorer is None:
            raise cannot_score()
        aspects = self.validated(example).aspects or self._possible([example], self.absent([example]))[0]
        return self.scorer.score([example.sentences()], list(dict.fromkeys(aspects)))[0]

    def absent(self, examples: Sequence[Example]) -> list[list[str]] | None:
        """For each input, the aspects that it does not speak of, if the scorer can tell."""
        return self.scorer.absent(examples, self.aspects.names) if self.scorer else None

    def validated(self, example: Example) -> Example:
        """`example` with its request checked, and spelled as the model spells it."""
        with located(example.place):
            if example.aspects and self.request_refusal:
                raise InputError(self.request_refusal)
            example = example.replace(aspects=example.aspects and tuple(map(self.aspects.spell, example.aspects)))
            if self.writer:
                self.writer.validate(example)
        return example

    def _plan(self, examples: Sequence[Example], absent: Absent) -> list[Plan]:
        """Score and select."""
        ruled_out = self.absent(examples) if self.selector or absent == "skip" else None
        plans = []
        for example, missing in zip(examples, ruled_out or itertools.repeat([]), strict=False):
            left_out = missing if absent == "skip" else []
            plans.append(Plan(example, tuple(a for a in example.aspects or () if a not in left_out), left_out))
            if not example.aspects and left_out and len(left_out) == len(self.aspects):
                plans[-1].example = example.replace(aspects=tuple(left_out))  # so that all are reported as absent
        if self.selector:
            for plan, text in zip(plans, self._read(examples, ruled_out), strict=True):
                _select(self.selector, plan, text)
        elif self.scorer and self.writer and not self.writer.chooses_aspects:
            unasked = [plan for plan in plans if not plan.example.aspects]
            for plan, presence in zip(unasked, self.detect([plan.example for plan in unasked]), strict=True):
                found = [aspect for aspect in presence.found if aspect not in plan.absent]
                plan.aspects = tuple(found or presence.best(without=plan.absent))
        return plans

    def _read(self, examples: Sequence[Example], ruled_out: list[list[str]] | None) -> list[ScoredText]:
        """Each input, scored for its request and for the aspects that compete with it for a sentence."""
        if self.scorer is None:
            return [ScoredText(example.sentences(), [], []) for example in examples]
        possible = self._possible(examples, ruled_out)
        wanted = [list(dict.fromkeys([*(e.aspects or ()), *more])) for e, more in zip(examples, possible, strict=True)]
        texts = self.scorer.read(examples, list(dict.fromkeys(itertools.chain(*wanted))))
        return [text.only(aspects) for text, aspects in zip(texts, wanted, strict=True)]

    def _possible(self, examples: Sequence[Example], ruled_out: list[list[str]] | None) -> list[list[str]]:
        """For each input, the aspects that a sentence may be labelled with."""
        if ruled_out is None:
            return [self.aspects.names] * len(examples)
        names, pairs = self.aspects.names, zip(self.detect(examples), ruled_out, strict=True)
        return [[a for a in names if a not in missing] or presence.best() for presence, missing in pairs]


def _select(selector: Selector, plan: Plan, text: ScoredText) -> None:
    """Give `plan` its evidence. With no request, its aspects are those that the text has."""
    aspects: Sequence[str | None] = plan.aspects
    if not plan.example.aspects:
        aspects = [aspect for aspect in text.mentioned() if aspect not in plan.absent] if text.aspects else [None]
    chosen = {aspect: list(selector.select(text, aspect, plan.example)) for aspect in dict.fromkeys(aspects)}
    plan.text, plan.evidence = text, {aspect: indices for aspect, indices in chosen.items() if indices}
    plan.aspects = tuple(aspect for aspect in aspects if aspect and chosen[aspect])
    plan.absent = [*plan.absent, *(aspect for aspect, indices in chosen.items() if aspect and not indices)]


def _completed(summary: Summary, plan: Plan) -> Summary:
    alternatives = [_completed(alternative, plan) for alternative in summary.alternatives]
    absent = [aspect for aspect in dict.fromkeys(plan.example.aspects or ()) if aspect in plan.absent]
    summary = dataclasses.replace(
        summary, id=plan.example.id, absent=absent, alternatives=alternatives, documents=plan.example.given
    )
    return plan.text.annotate(summary) if plan.text else summary
