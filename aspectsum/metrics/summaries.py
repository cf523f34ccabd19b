"""The metrics of written summaries."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

from aspectsum.data.example import Example, Part, Summary, by_aspect, join
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.rouge import NAMES, References, RougeTotals, words
from aspectsum.text.words import count_words


class Rouge(SummaryMetric):
    """The exact mean of stemmed ROUGE-1, 2, L and Lsum F1, from 0 to 100, overall and for each aspect.

    An aspect is scored on the examples whose reference has it. `update` also takes two lists of plain texts.

    Args:
        references: With alternative references, each score is the `best` over them, or their `mean`.
    """

    sums: Tensor

    def __init__(self, references: References = "best") -> None:
        super().__init__()
        self.references = RougeTotals(references).references  # which refuses any other word
        self.setup([])

    def setup(self, aspects: list[str]) -> None:
        self.aspects = aspects
        self.add_sum("sums", 1 + len(aspects), len(NAMES) + 1)  # the rows of RougeTotals.sums

    def update(self, summaries: Sequence[Summary | str], examples: Sequence[Example | str]) -> None:
        totals = RougeTotals(self.references, self.aspects)
        for summary, example in zip(summaries, examples, strict=True):
            prediction = [Part(None, summary)] if isinstance(summary, str) else summary.parts
            totals.add(prediction, [Part(None, example)] if isinstance(example, str) else example.summary)
        self.sums += self.sums.new_tensor([totals.sums[aspect].tolist() for aspect in [None, *self.aspects]])

    def compute(self) -> dict[str, Tensor]:
        totals = RougeTotals(self.references)
        totals.sums = dict(zip([None, *self.aspects], self.sums.cpu().numpy(), strict=True))
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in totals.means().items()}


class Length(SummaryMetric):
    """The mean number of words written, and in the references. ROUGE depends on how near the two are."""

    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_sum("sums", 3)

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        written = sum(count_words(summary.text) for summary in summaries)
        wanted = sum(count_words(join(example.summary)) for example in examples)
        self.sums += self.sums.new_tensor([written, wanted, len(summaries)])

    def compute(self) -> dict[str, Tensor]:
        return {"words": self.sums[0] / self.sums[2], "reference_words": self.sums[1] / self.sums[2]}


class Support(SummaryMetric):
    """The mean `support` of the parts that a checker judged, and the share of all parts that are `quoted`.

    A quotation is always supported, so the first is never given without the second.
    """

    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_sum("sums", 4)

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        parts = [part for summary in summaries for part in summary.parts]
        supports = [part.support for part in parts if part.support is not None]
        self.sums += self.sums.new_tensor(
            [sum(supports), len(supports), sum(p.is_quotation for p in parts), len(parts)]
        )

    def compute(self) -> dict[str, Tensor]:
        support, judged, quoted, parts = self.sums
        scores = {"support": support / judged} if judged else {}
        return scores | {"quoted": quoted / parts} if judged or quoted else {}


class Focus(SummaryMetric):
    """The share of parts that draw on their own aspect's source text more than on any other's.

    What a part draws from a text is the number of distinct words and word pairs that they share; a tie is a
    miss. It is scored on the examples whose `segments` have two or more aspects.
    """

    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_sum("sums", 2)

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        for summary, example in zip(summaries, examples, strict=True):
            sources = {aspect: _phrases(parts) for aspect, parts in by_aspect(example.segments).items() if aspect}
            written = by_aspect(summary.parts)
            if len(sources) < 2:
                continue
            if None in written:  # the summaries that do have labels would be a biased sample
                self.sums += torch.nan
            for aspect in sources.keys() & (example.aspects or written):
                phrases = _phrases(written.get(aspect, ()))
                drawn = {other: len(phrases & source) for other, source in sources.items()}
                self.sums += self.sums.new_tensor([drawn.pop(aspect) > max(drawn.values()), 1])

    def compute(self) -> dict[str, Tensor]:
        return {"on_aspect": self.sums[0] / self.sums[1]} if self.sums[1] > 0 else {}


def _phrases(parts: Sequence[Part]) -> set[str | tuple[str, str]]:
    stems = words(join(parts))
    return {*stems, *itertools.pairwise(stems)}
