"""The checker that needs no model."""

from collections.abc import Sequence

from aspectsum.data.example import Summary
from aspectsum.data.grounding import ground
from aspectsum.pipeline.steps import Checker, Plan


class WordChecker(Checker):
    """Cites the source sentences with the most words in common, and flags numbers and names that the source lacks."""

    def check(self, summaries: Sequence[Summary], plans: Sequence[Plan]) -> list[Summary]:
        pairs = zip(summaries, plans, strict=True)
        return [summary if _is_cited(summary) else ground(summary, plan.example) for summary, plan in pairs]


def _is_cited(summary: Summary) -> bool:
    """Quotations that know their place need no search."""
    return all(part.is_quotation and part.sources for part in summary.parts)
