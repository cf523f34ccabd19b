"""The writer that copies."""

from collections.abc import Sequence

from aspectsum.data.example import Part, Summary
from aspectsum.pipeline.steps import Plan, Writer
from aspectsum.text.clauses import join_quotations


class Quote(Writer):
    """Each aspect's part is its evidence, word for word."""

    needs_evidence = True

    def write(self, plans: Sequence[Plan]) -> list[Summary]:
        return [Summary([quotation(plan, aspect) for aspect in plan.evidence]) for plan in plans]


def quotation(plan: Plan, aspect: str | None) -> Part:
    citations = plan.text and plan.text.citations
    sources = tuple(citations[index] for index in plan.evidence[aspect]) if citations else ()
    return Part(aspect, join_quotations(plan.sentences(aspect)), sources=sources, is_quotation=True)
