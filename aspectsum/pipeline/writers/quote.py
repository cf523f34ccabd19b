"""The writer that copies."""

import itertools
from collections.abc import Sequence

from aspectsum.data.example import Part, Summary
from aspectsum.pipeline.steps import Plan, Writer
from aspectsum.text.clauses import join_quotations
from aspectsum.text.words import count_words

#: About how long a quotation is that stands for a summary.
QUOTED_WORDS = 40


class Quote(Writer):
    """Each aspect's part is its evidence, word for word."""

    needs_evidence = True

    def write(self, plans: Sequence[Plan]) -> list[Summary]:
        return [Summary([quotation(plan, aspect) for aspect in plan.evidence]) for plan in plans]


def quotation(plan: Plan, aspect: str | None) -> Part:
    citations = plan.text and plan.text.citations
    sources = tuple(citations[index] for index in plan.evidence[aspect]) if citations else ()
    return Part(aspect, join_quotations(plan.sentences(aspect)), sources=sources, is_quotation=True)


def leading(sentences: Sequence[str], indices: Sequence[int], words: int) -> list[int]:
    """The first of `indices`, and as many more as bring their sentences closest to that many words."""
    totals = itertools.accumulate(count_words(sentences[index]) for index in indices)
    misses = [abs(total - words) for total in totals]
    return list(indices[: misses.index(min(misses)) + 1])
