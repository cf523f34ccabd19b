"""The metrics of written summaries."""

import itertools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from aspectsum.data.example import Example, Part, Summary, by_aspect, join
from aspectsum.metrics.base import SummaryMetric
from aspectsum.metrics.classifiers import aspect_accuracy
from aspectsum.metrics.controls import Case, cases_of, control_values, mean_scores
from aspectsum.metrics.rouge import NAMES, References, RougeTotals, words
from aspectsum.metrics.statistics import Values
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


def references_of(metrics: Mapping[str, SummaryMetric]) -> References:
    """How a model's ROUGE takes alternative references. The other scores that use ROUGE follow it."""
    return rouge.references if isinstance(rouge := metrics.get("rouge"), Rouge) else "best"


class WholeSplitMetric(SummaryMetric):
    """A metric that needs the other examples to score each one. An example's `aspects` is its summary's request."""

    cases: list[Case]

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)
        self.add_state("cases", [], dist_reduce_fx=None)

    @abstractmethod
    def values(self, cases: Sequence[Case]) -> Values: ...

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        self.cases += cases_of(summaries, examples)

    def compute(self) -> dict[str, Tensor]:
        scores = mean_scores(self.values(self.cases))
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in scores.items()}


class Controls(WholeSplitMetric):
    """The ROUGE of a fixed text and of the model on the wrong input, and the model's gain in ROUGE-1 over each.

    The gain over the wrong input is `specific`. It takes two examples with different documents.
    """

    references: References = "best"

    def follow(self, metrics: Mapping[str, SummaryMetric]) -> None:
        self.references = references_of(metrics)

    def values(self, cases: Sequence[Case]) -> Values:
        return control_values(cases, self.references)


class AspectAccuracy(WholeSplitMetric):
    """The share of the aspects whose text a classifier gives that aspect. A requested one with no text is a miss.

    The classifier learns from the other examples' references. It takes 10 distinct labelled ones and two aspects.
    """

    def values(self, cases: Sequence[Case]) -> Values:
        return aspect_accuracy(cases)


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

    A quotation is always supported, so the first is never given without the second. `replaced` is the share of the
    parts that took the place of a text that failed the check, if any did.
    """

    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_sum("sums", 5)

    def update(self, summaries: Sequence[Summary], examples: Sequence[Example]) -> None:
        parts = [part for summary in summaries for part in summary.parts]
        supports = [part.support for part in parts if part.support is not None]
        quoted, replaced = sum(part.is_quotation for part in parts), sum(part.replaces is not None for part in parts)
        self.sums += self.sums.new_tensor([sum(supports), len(supports), quoted, replaced, len(parts)])

    def compute(self) -> dict[str, Tensor]:
        support, judged, quoted, replaced, parts = self.sums
        scores = {"support": support / judged} if judged else {}
        scores |= {"quoted": quoted / parts} if judged or quoted else {}
        return scores | {"replaced": replaced / parts} if replaced else scores


def has_replacements(summaries: Sequence[Summary]) -> bool:
    return any(part.replaces is not None for summary in summaries for part in summary.parts)


def unchecked(summary: Summary) -> Summary:
    """What the writer first wrote."""
    parts = [part if part.replaces is None else Part(part.aspect, part.replaces) for part in summary.parts]
    return replace(summary, parts=parts)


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
