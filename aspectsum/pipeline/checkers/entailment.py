"""The checker that asks a pretrained model whether each sentence follows from the source."""

import functools
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from aspectsum.data.example import LEAST_SUPPORT, CheckedSentence, Example, Part, Summary
from aspectsum.data.grounding import SourceIndex
from aspectsum.errors import InputError, require_one_of
from aspectsum.pipeline.checkers.inference import EntailmentModel
from aspectsum.pipeline.checkers.premises import Premise, premises
from aspectsum.pipeline.checkers.words import WordChecker, check_parts, written_texts
from aspectsum.pipeline.steps import Checker, Plan
from aspectsum.pipeline.tagging.text_models import Precision
from aspectsum.text.clauses import clause_spans
from aspectsum.text.language import is_foreign
from aspectsum.text.sentences import sentences
from aspectsum.text.strings import whole_characters

log = logging.getLogger(__name__)

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
# Chosen on QAGS' validation data. Even a slight chance of a contradiction is a better sign of an error than "neutral".
_LABEL_WEIGHTS = {"contradiction": 150.0, "neutral": 0.2}
# The sources of so many summaries are indexed at a time, and their pairs share the model's batches.
_SUMMARIES_AT_ONCE = 32
# The language is told from the starts of this many documents, and from this many characters in all.
_SAMPLED_DOCUMENTS, _SAMPLED_CHARACTERS = 10, 800


class EntailmentChecker(Checker):
    """Gives each part a `support`: how surely its least supported sentence follows from the source.

    A sentence is compared with the few source sentences that have its words. So one review is enough to support it,
    whatever the others say.

    Args:
        model: The Hub id or the folder of a transformers classifier that has the label `entailment`. The default
            one reads English, and leaves other languages to `WordChecker`.
        precision: "auto" is int8 on an x86 CPU, and fp32 elsewhere.
        label_weights: What the probabilities of the model's labels are multiplied by, before `support` is taken as
            the share of entailment. Only the default model has weights unless you give some.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        precision: Precision = "auto",
        label_weights: dict[str, float] | None = None,
    ) -> None:
        require_one_of(get_args(Precision), precision=precision)
        if label_weights is None:
            label_weights = _LABEL_WEIGHTS if model == DEFAULT_MODEL else {}
        self.model = EntailmentModel(model, precision, label_weights)
        self._is_missing = self._has_warned_of_language = False

    def check(self, summaries: Sequence[Summary], plans: Sequence[Plan]) -> list[Summary]:
        pairs = list(zip(summaries, plans, strict=True))
        groups = (pairs[start : start + _SUMMARIES_AT_ONCE] for start in range(0, len(pairs), _SUMMARIES_AT_ONCE))
        return [summary for group in groups for summary in self._check(group)]

    def _check(self, pairs: Sequence[tuple[Summary, Plan]]) -> Iterator[Summary]:
        written: dict[tuple[str, ...], list[str]] = {}
        for summary, plan in pairs:
            written.setdefault(plan.example.given, []).extend(written_texts(summary, plan.example.given))
        sources = {
            documents: _Source(documents, texts)
            for documents, texts in written.items()
            if texts and self._has_model() and self._can_read(documents)
        }
        self._judge([claim for source in sources.values() for claim in source.claims.values()])
        for summary, plan in pairs:
            if source := sources.get(plan.example.given):
                yield check_parts(summary, plan.example.given, source.checked)
            else:
                yield from WordChecker().check([summary], [plan])

    def _has_model(self) -> bool:
        """A checkpoint works without its helper. In a new checker, a name that cannot be found is an error."""
        if self.model.is_restored and not self._is_missing:
            try:
                self.model.require_files()
            except InputError as error:
                log.warning(f"Checking by words, which cannot tell a paraphrase from a falsehood. {error}")
                self._is_missing = True
        return not self._is_missing

    def _can_read(self, documents: Sequence[str]) -> bool:
        if self.model.name != DEFAULT_MODEL:
            return True
        some = documents[:: math.ceil(len(documents) / _SAMPLED_DOCUMENTS) or 1]
        sample = whole_characters(" ".join(text[: _SAMPLED_CHARACTERS // len(some)] for text in some))
        if not is_foreign(sample, 0, ["en"]):
            return True
        if not self._has_warned_of_language:
            log.warning(
                f"Checking by words where the documents are not in English, since {DEFAULT_MODEL} reads no other."
            )
            self._has_warned_of_language = True
        return False

    def _judge(self, claims: list["_Claim"]) -> None:
        """A sentence follows if it does as a whole, or if each of its clauses does."""
        self._try_premises(claims)
        clauses = {claim: claim.clauses() for claim in claims if claim.support < LEAST_SUPPORT}
        self._try_premises([clause for group in clauses.values() for clause in group])
        for claim, group in clauses.items():
            if group:
                evidence = [index for clause in group for index in clause.evidence]
                claim.offer(min(clause.support for clause in group), evidence)

    def _try_premises(self, claims: list["_Claim"]) -> None:
        """In each round, every claim that has not passed yet meets its next premise."""
        while tried := [(premise, claim) for claim in claims if (premise := claim.next_premise())]:
            supports = self.model.entailment([(premise.text, claim.text) for premise, claim in tried])
            for (premise, claim), support in zip(tried, supports, strict=True):
                claim.offer(round(support, 3), premise.indices)


class _Claim:
    """A sentence or a clause of a summary, with its best support so far and the source sentences that gave it."""

    def __init__(self, text: str, source: SourceIndex) -> None:
        self.text, self.source = text, source
        self.evidence: Sequence[int] = source.copied(text)
        self.support = float(bool(self.evidence))
        self._untried = premises(text, source)

    def next_premise(self) -> Premise | None:
        return next(self._untried, None) if self.support < LEAST_SUPPORT else None

    def offer(self, support: float, evidence: Sequence[int]) -> None:
        """Until the claim passes, it cites its first premise, which has the most of its words."""
        if support >= LEAST_SUPPORT or not self.evidence:
            self.evidence = evidence
        self.support = max(self.support, support)

    def clauses(self) -> list["_Claim"]:
        spans = list(clause_spans(self.text))
        return [_Claim(self.text[start:end], self.source) for start, end in spans] if len(spans) > 1 else []

    def result(self) -> CheckedSentence:
        indices = dict.fromkeys(self.evidence or self.source.closest(self.text))
        return CheckedSentence(self.text, self.support, tuple(self.source.citations[index] for index in indices))


class _Source:
    """One input's documents, with a claim for each sentence that was written about them."""

    def __init__(self, documents: Sequence[str], texts: Sequence[str]) -> None:
        self.index = SourceIndex(documents, texts)
        self.claims = {sentence: _Claim(sentence, self.index) for text in texts for sentence in sentences(text)}

    def checked(self, part: Part) -> Part:
        results = tuple(self.claims[sentence].result() for sentence in sentences(part.text))
        return replace(
            part,
            support=min((result.support for result in results), default=None),
            checked_by="entailment",
            checked_sentences=results,
            sources=tuple(dict.fromkeys(source for result in results for source in result.sources)),
            unsupported=self.index.lacking(part.text),
        )


def check(summary: Summary | str, documents: str | Sequence[str]) -> Summary:
    """`summary` with the `support`, `sources` and `unsupported` of its parts. A plain text becomes one part."""
    if isinstance(summary, str):
        summary = Summary([Part(None, summary.strip())])
    if not isinstance(summary, Summary):
        raise InputError(f"The summary to check must be a Summary or a text, not {summary!r:.60}.")
    example = Example(documents)
    [checked] = _default_checker().check([summary], [Plan(example, ())])
    return replace(checked, documents=example.given)


@functools.cache
def _default_checker() -> EntailmentChecker:
    return EntailmentChecker()
