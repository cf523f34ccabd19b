"""What takes the place of a part that fails the check."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from aspectsum.data.example import Part, Summary, by_aspect
from aspectsum.data.scored import ScoredText
from aspectsum.pipeline.selectors.top import TopSentences
from aspectsum.pipeline.steps import Plan, Selector
from aspectsum.pipeline.writers.quote import leading, quotation
from aspectsum.text.sentences import sentence_spans
from aspectsum.text.words import count_words

#: For each kind of check (`Part.checked_by`) and aspect, the support below which a part is replaced.
#: The key "" stands for any other.
Thresholds = Mapping[str, Mapping[str, float]]
Check = Callable[[Sequence[Summary], Sequence[Plan]], list[Summary]]

_IN_PASSING = 0.2
# The first sentences of a part may stand for it if they have this share of its words.
_LEAST_OPENING = 0.25


def threshold_of(thresholds: Thresholds, kind: str | None, aspect: str | None) -> float:
    by_aspect = thresholds.get(kind or "", thresholds.get("", {}))
    return by_aspect.get(aspect or "", by_aspect.get("", 0))


@dataclass(frozen=True)
class Replacement:
    """A part that fails gives way to another hypothesis, else to its own first sentences, else to a quotation.

    Attributes:
        quoted_words: About how much of the evidence to quote. By default, all of it.
        shown: How many of a summary's alternatives the user has asked for. The others only serve as replacements.
        selector: Chooses the quotation anew, where the start of the writer's evidence would not do.
    """

    thresholds: Thresholds
    quoted_words: int | None = None
    shown: int | None = None
    selector: Selector | None = None

    def fails(self, part: Part) -> bool:
        return not part.is_quotation and part.support is not None and part.support < self._threshold(part)

    def _may_replace(self, other: Part, first: Part) -> bool:
        """New text needs more support than the first did, since of several wrong hypotheses, one may pass by luck."""
        least = self._threshold(other)
        return (other.support or 0) >= (least if first.text.startswith(other.text) else (1 + least) / 2)

    def _threshold(self, part: Part) -> float:
        return threshold_of(self.thresholds, part.checked_by, part.aspect)

    def with_hypotheses(self, written: Sequence[Summary], plans: Sequence[Plan], check: Check) -> list[Summary]:
        """Check the summaries. A further hypothesis is checked only for a part that has failed so far."""
        shown = [dataclasses.replace(each, alternatives=each.alternatives[: self.shown]) for each in written]
        summaries = [dataclasses.replace(each, parts=list(each.parts)) for each in check(shown, plans)]
        untried = {
            (row, place): [*others, *_openings(checked.parts[place])]
            for row, (summary, checked) in enumerate(zip(written, summaries, strict=True))
            for place, others in enumerate(_other_hypotheses(checked.parts, summary.alternatives))
            if self.fails(checked.parts[place])
        }
        while untried := {key: others for key, others in untried.items() if others}:
            tried = check([Summary([others.pop(0)]) for others in untried.values()], [plans[row] for row, _ in untried])
            for (row, place), result in zip(untried, tried, strict=True):
                parts = summaries[row].parts
                if result.parts and self._may_replace(part := result.parts[0], parts[place]):
                    parts[place], untried[row, place] = dataclasses.replace(part, replaces=parts[place].text), []
        return summaries

    def with_quotations(self, summary: Summary, plan: Plan) -> Summary:
        """A part stays, marked, if the text of `plan` has nothing left to quote on its aspect."""
        parts, quoted = list(summary.parts), set[int]()
        for place, part in enumerate(parts):
            if self.fails(part) and (chosen := self._to_quote(plan, part, quoted)):
                quoted.update(chosen)
                quote = quotation(dataclasses.replace(plan, evidence={part.aspect: chosen}), part.aspect)
                parts[place] = dataclasses.replace(quote, support=1.0, checked_by=part.checked_by, replaces=part.text)
        return dataclasses.replace(summary, parts=parts)

    def _to_quote(self, plan: Plan, part: Part, quoted: set[int]) -> list[int]:
        if (text := plan.text) is None:
            return []
        aspect = part.aspect if part.aspect in text.aspects else None
        if aspect and not text.about(aspect):  # a sentence may still speak of it in passing
            scores = text.sentence_scores(aspect)
            indices: Sequence[int] = [index for index in _closest(part, text) if scores[index] >= _IN_PASSING]
        elif part.aspect in plan.evidence:
            select = self.selector and self.selector.select
            indices = select(text, part.aspect, plan.example) if select else plan.evidence[part.aspect]
        elif aspect:
            indices = TopSentences(self.quoted_words or count_words(part.text) or 1).select(text, aspect, plan.example)
        else:
            indices = _closest(part, text)
        indices = [index for index in indices if index not in quoted]
        return leading(text.sentences, indices, self.quoted_words) if indices and self.quoted_words else indices


def _closest(part: Part, text: ScoredText) -> list[int]:
    """The sentences that the checker found closest to what was written."""
    return [index for index, citation in enumerate(text.citations or ()) if citation in part.sources]


def _openings(part: Part) -> list[Part]:
    """Its first sentences, the most first. None is skipped, since a later one might refer to it.

    What passes a check by words is as good as copied, so there a whole quotation serves better.
    """
    if part.checked_by == "words":
        return []
    texts = [part.text[:end] for _, end in sentence_spans(part.text)][-2::-1]
    return [Part(part.aspect, text) for text in texts if count_words(text) >= _LEAST_OPENING * count_words(part.text)]


def _other_hypotheses(parts: Sequence[Part], alternatives: Sequence[Summary]) -> list[list[Part]]:
    """For an aspect's n-th part, the different n-th parts that the alternatives have for that aspect."""
    groups = [by_aspect(alternative.parts) for alternative in alternatives]
    seen, found = Counter[str | None](), []
    for part in parts:
        others = (other for group in groups for other in group.get(part.aspect, ())[seen[part.aspect] :][:1])
        found.append(list({other.text: other for other in others if other.text != part.text}.values()))
        seen[part.aspect] += 1
    return found
