"""The code that runs the four steps, for every system."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Citation, Example, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.errors import InputError, located, require_one_of
from aspectsum.pipeline.replacement import Replacement
from aspectsum.pipeline.steps import Checker, Plan, Presence, Scorer, Selector, Writer, cannot_score, one_each
from aspectsum.progress import counter
from aspectsum.text.sentences import sentence_spans

Absent = Literal["skip", "write"]


@dataclass
class Pipeline:
    """A choice for each step. What it can do follows from the steps that it has. Results keep the input's order.

    Attributes:
        selector: Without one, the writer reads the whole input.
        request_refusal: Why it takes no request, if it does not.
        cuts: For each input that a network has read, how many of its tokens did not fit.
        replacement: Without it, a part that fails the check is only marked.
    """

    aspects: Aspects
    scorer: Scorer | None = None
    selector: Selector | None = None
    writer: Writer | None = None
    checker: Checker | None = None
    request_refusal: str | None = None
    cuts: Mapping[tuple[str, ...], int] = field(default_factory=dict)
    replacement: Replacement | None = None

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
                written = one_each(self.writer, self.writer.write(to_write), Summary, to_write) if to_write else []
                if self.checker and written:
                    written = self._check_and_replace(written, to_write)
                by_plan = dict(zip(map(id, to_write), written, strict=True))
                for index, plan in zip(batch, plans, strict=True):
                    summaries[index] = _completed(by_plan.get(id(plan), Summary([])), plan)
                bar.update(len(batch))
        return [summaries[index] for index in range(len(examples))]

    def detect(self, examples: Sequence[Example]) -> list[Presence]:
        if self.scorer is None:
            raise InputError("This model cannot detect aspects: train one with the loss `document_aspects`.")
        return one_each(self.scorer, self.scorer.detect(examples, self.aspects.names), Presence, examples)

    def score(self, example: Example) -> ScoredText:
        """The scores for the example's request, or else for the aspects that may be present."""
        if self.scorer is None:
            raise cannot_score()
        aspects = self.validated(example).aspects or self._possible([example], self.absent([example]))[0]
        distinct = list(dict.fromkeys(aspects))
        [text] = one_each(self.scorer, self.scorer.score([example.sentences()], distinct), ScoredText, [example])
        return text.only(distinct)

    def absent(self, examples: Sequence[Example]) -> list[list[str]] | None:
        """For each input, the aspects that it does not speak of, if the scorer can tell."""
        found = self.scorer.absent(examples, self.aspects.names) if self.scorer else None
        return None if found is None else one_each(self.scorer, map(list, found), list, examples)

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
        plans = [Plan(example, example.aspects or ()) for example in examples]
        if absent == "skip" and ruled_out:
            for plan, missing in zip(plans, ruled_out, strict=True):
                self._leave_out(plan, missing)
        goes_by_scores = absent == "skip" and ruled_out is None
        unasked = [plan for plan in plans if not plan.example.aspects]
        if self.selector:
            for plan, text in zip(plans, self._read(examples, ruled_out), strict=True):
                if goes_by_scores:
                    self._leave_out(plan, text.never_scored())
                _select(self.selector, plan, text)
        elif unasked and self.scorer and self.writer and not self.writer.chooses_aspects:
            for plan, presence in zip(unasked, self.detect([plan.example for plan in unasked]), strict=True):
                if goes_by_scores:
                    self._leave_out(plan, [aspect for aspect, score in presence.scores.items() if not score])
                found = [aspect for aspect in presence.found if aspect not in plan.absent]
                plan.aspects = tuple(found or presence.best(without=plan.absent))
        return plans

    def _check(self, written: Sequence[Summary], plans: Sequence[Plan]) -> list[Summary]:
        assert self.checker
        return one_each(self.checker, self.checker.check(written, plans), Summary, plans)

    def _check_and_replace(self, written: Sequence[Summary], plans: Sequence[Plan]) -> list[Summary]:
        if (replacement := self.replacement) is None:
            return self._check(written, plans)
        summaries = replacement.with_hypotheses(written, plans, self._check)
        for row, (summary, plan) in enumerate(zip(summaries, plans, strict=True)):
            if any(map(replacement.fails, summary.parts)):
                summaries[row] = replacement.with_quotations(summary, self._with_text(plan, summary))
        return summaries

    def _with_text(self, plan: Plan, summary: Summary) -> Plan:
        """An input that was read whole is scored only now, for the aspects that were written."""
        if plan.text:
            return plan
        example, labels = plan.example, (part.aspect for part in summary.parts)
        if not (self.scorer and self.scorer.scores_sentences and (aspects := tuple(filter(None, labels)))):
            return dataclasses.replace(plan, text=_cited(ScoredText(example.sentences(), [], []), example))
        [text] = self._read([example.replace(aspects=aspects)], self.absent([example]))
        return dataclasses.replace(plan, text=text)

    def _leave_out(self, plan: Plan, missing: list[str]) -> None:
        plan.aspects, plan.absent = tuple(aspect for aspect in plan.aspects if aspect not in missing), missing
        if not plan.example.aspects and missing and len(missing) == len(self.aspects):
            plan.example = plan.example.replace(aspects=tuple(missing))  # so that all are reported as absent

    def _read(self, examples: Sequence[Example], ruled_out: list[list[str]] | None) -> list[ScoredText]:
        """Each input, scored for its request and for the aspects that compete with it for a sentence."""
        if self.scorer is None:
            return [_cited(ScoredText(example.sentences(), [], []), example) for example in examples]
        possible = self._possible(examples, ruled_out)
        wanted = [list(dict.fromkeys([*(e.aspects or ()), *more])) for e, more in zip(examples, possible, strict=True)]
        texts = self.scorer.read(examples, list(dict.fromkeys(itertools.chain(*wanted))))
        return [_cited(text.only(aspects), e) for text, aspects, e in zip(texts, wanted, examples, strict=True)]

    def _possible(self, examples: Sequence[Example], ruled_out: list[list[str]] | None) -> list[list[str]]:
        """For each input, the aspects that a sentence may be labelled with."""
        if ruled_out is None:
            return [self.aspects.names] * len(examples)
        names, pairs = self.aspects.names, zip(examples, ruled_out, strict=True)
        return [[a for a in names if a not in missing] or self.detect([e])[0].best() for e, missing in pairs]


def _cited(text: ScoredText, example: Example) -> ScoredText:
    """`text` with the place of each sentence. A scorer that cuts the input its own way has to give those itself."""
    if text.citations is not None:
        return text
    places = [Citation(n, *span) for n, document in enumerate(example.given) for span in sentence_spans(document)]
    return dataclasses.replace(text, citations=places) if len(places) == len(text.sentences) else text


def _select(selector: Selector, plan: Plan, text: ScoredText) -> None:
    """Give `plan` its evidence. With no request, its aspects are those that the text has."""
    aspects: Sequence[str | None] = plan.aspects
    if not plan.example.aspects:
        aspects = [aspect for aspect in text.mentioned() if aspect not in plan.absent] if text.aspects else [None]
    chosen = {aspect: _evidence(selector, text, aspect, plan.example) for aspect in dict.fromkeys(aspects)}
    plan.text, plan.evidence = text, {aspect: indices for aspect, indices in chosen.items() if indices}
    plan.aspects = tuple(aspect for aspect in aspects if aspect and chosen[aspect])
    plan.absent = [*plan.absent, *(aspect for aspect, indices in chosen.items() if aspect and not indices)]


def _evidence(selector: Selector, text: ScoredText, aspect: str | None, example: Example) -> list[int]:
    """What the selector chooses, each sentence once. It may give any kind of whole numbers, such as an array."""
    chosen, places = selector.select(text, aspect, example), range(len(text.sentences))
    given = list(chosen) if isinstance(chosen, Iterable) else [None]
    with contextlib.suppress(TypeError, IndexError):
        if not any(isinstance(index, bool) for index in given):  # a mask would pass for the indices 0 and 1
            return list(dict.fromkeys(places[index] for index in given))
    raise InputError(
        f"{type(selector).__name__} must return a list of indices into the {len(places)} sentences, not {chosen!r:.80}."
    )


def _completed(summary: Summary, plan: Plan) -> Summary:
    alternatives = [_completed(alternative, plan) for alternative in summary.alternatives]
    absent = [aspect for aspect in dict.fromkeys(plan.example.aspects or ()) if aspect in plan.absent]
    summary = dataclasses.replace(
        summary, id=plan.example.id, absent=absent, alternatives=alternatives, documents=plan.example.given
    )
    summary.unread_share = _unread_share(summary, plan)
    return plan.text.annotate(summary) if plan.text else summary


def _unread_share(summary: Summary, plan: Plan) -> float | None:
    """What the selector left out, and of the rest what the writer says that it left out."""
    read = 1 - (summary.unread_share or 0)
    if plan.text and any(part.replaces or not part.is_quotation for part in summary.parts):
        lengths = list(map(len, plan.text.sentences))
        read *= sum(lengths[index] for index in set(itertools.chain(*plan.evidence.values()))) / max(1, sum(lengths))
    return 1 - read or None
