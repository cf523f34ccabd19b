"""The checker that needs no model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from aspectsum.data.example import Part, Summary
from aspectsum.data.grounding import SourceIndex, quotations
from aspectsum.pipeline.steps import Checker, Plan
from aspectsum.text.sentences import sentences


class WordChecker(Checker):
    """Gives each part a `support`: the share of its least supported sentence's word pairs that the source has.

    It also cites the source sentences with the most words in common, and flags numbers and names that the source lacks.
    """

    def check(self, summaries: Sequence[Summary], plans: Sequence[Plan]) -> list[Summary]:
        return [_check(summary, plan.example.given) for summary, plan in zip(summaries, plans, strict=True)]


def _check(summary: Summary, documents: Sequence[str]) -> Summary:
    texts = written_texts(summary, documents)
    source = SourceIndex(documents if texts else [], texts)

    def checked(part: Part) -> Part:
        support = min(map(source.word_support, sentences(part.text)), default=None)
        return replace(source.ground(part), support=support, checked_by="words", checked_sentences=())

    return check_parts(summary, documents, checked)


def written_texts(summary: Summary, documents: Sequence[str]) -> list[str]:
    """The texts of the parts that are no quotations, also those of the alternatives."""
    parts = (part for each in (summary, *summary.alternatives) for part in each.parts)
    return [part.text for part in parts if not quotations(part, documents)]


def check_parts(summary: Summary, documents: Sequence[str], check: Callable[[Part], Part]) -> Summary:
    """Apply `check` to the parts that have the `written_texts`. A quotation is supported as it is."""
    parts = [
        replace(part, support=1.0, unsupported=()) if quotations(part, documents) else check(part)
        for part in summary.parts
    ]
    alternatives = [check_parts(other, documents, check) for other in summary.alternatives]
    return replace(summary, parts=parts, alternatives=alternatives)
