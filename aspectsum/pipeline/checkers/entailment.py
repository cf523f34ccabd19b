"""The checker that asks a pretrained model whether each sentence follows from the source."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from aspectsum.data.example import LEAST_SUPPORT, Example, Part, Summary
from aspectsum.data.grounding import SourceIndex
from aspectsum.errors import InputError, require_one_of
from aspectsum.pipeline.checkers.inference import EntailmentModel
from aspectsum.pipeline.checkers.premises import Premise, premises
from aspectsum.pipeline.checkers.words import WordChecker, check_parts, written_texts
from aspectsum.pipeline.steps import Checker, Plan
from aspectsum.pipeline.tagging.text_models import Precision
from aspectsum.text.clauses import clause_spans
from aspectsum.text.sentences import sentences

log = logging.getLogger(__name__)

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"
# Once a claim has this much support, no further premise is tried.
_CERTAIN = 0.95


class EntailmentChecker(Checker):
    """Gives each part a `support`: the probability that its least supported sentence follows from the source.

    A sentence is compared with a few source sentences that share its words, and the best of them counts. So one
    review is enough to support it, whatever the others say.

    Args:
        model: The Hub id or the folder of a transformers classifier that has the label `entailment`.
        precision: "auto" is int8 on an x86 CPU, and fp32 elsewhere.
    """

    def __init__(self, model: str | Path = DEFAULT_MODEL, precision: Precision = "auto") -> None:
        require_one_of(get_args(Precision), precision=precision)
        self.model = EntailmentModel(model, precision)
        self._is_missing = False

    def check(self, summaries: Sequence[Summary], plans: Sequence[Plan]) -> list[Summary]:
        if not self._has_model():
            return WordChecker().check(summaries, plans)
        return [self._check(summary, plan.example.given) for summary, plan in zip(summaries, plans, strict=True)]

    def _has_model(self) -> bool:
        """A checkpoint works without its helper. In a new checker, a name that cannot be found is an error."""
        if self.model.is_restored and not self._is_missing:
            try:
                self.model.require_files()
            except InputError as error:
                log.warning(f"Checking by words, which cannot tell a paraphrase from a falsehood. {error}")
                self._is_missing = True
        return not self._is_missing

    def _check(self, summary: Summary, documents: Sequence[str]) -> Summary:
        texts = written_texts(summary, documents)
        source = SourceIndex(documents if texts else [], texts)
        claims = self._judge([sentence for text in texts for sentence in sentences(text)], source)

        def checked(part: Part) -> Part:
            judged = [claims[sentence] for sentence in sentences(part.text)]
            part = replace(source.ground(part), support=min((claim.support for claim in judged), default=None))
            cited = dict.fromkeys(source.citations[index] for claim in judged for index in claim.sources(source))
            return replace(part, sources=tuple(cited), checked_by="entailment")

        return check_parts(summary, documents, checked)

    def _judge(self, written: Sequence[str], source: SourceIndex) -> dict[str, "_Claim"]:
        """A sentence follows if it does as a whole, or if each of its clauses does."""
        claims = {sentence: _Claim.of(sentence, source) for sentence in written}
        self._try_premises(list(claims.values()))
        doubted = (claim for claim in claims.values() if claim.support < _CERTAIN)
        clauses = {
            claim.text: [_Claim.of(claim.text[start:end], source) for start, end in spans]
            for claim in doubted
            if len(spans := list(clause_spans(claim.text))) > 1
        }
        self._try_premises([clause for group in clauses.values() for clause in group])
        for sentence, group in clauses.items():
            indices = [index for clause in group for index in clause.evidence]
            claims[sentence].offer(min(clause.support for clause in group), indices)
        return claims

    def _try_premises(self, claims: list["_Claim"]) -> None:
        """In each round, every claim that is still in doubt meets its next premise."""
        while claims := [claim for claim in claims if claim.untried and claim.support < _CERTAIN]:
            tried = [(claim.untried.pop(0), claim) for claim in claims]
            supports = self.model.entailment([(premise.text, claim.text) for premise, claim in tried])
            for (premise, claim), support in zip(tried, supports, strict=True):
                claim.offer(round(support, 3), premise.indices)


@dataclass
class _Claim:
    """A sentence or a clause of a summary, with its best support so far and the source sentences that gave it."""

    text: str
    untried: list[Premise] = field(default_factory=list)
    support: float = 0.0
    evidence: Sequence[int] = ()

    @classmethod
    def of(cls, text: str, source: SourceIndex) -> "_Claim":
        if copied := source.copied(text):
            return cls(text, support=1.0, evidence=copied)
        return cls(text, premises(text, source))

    def offer(self, support: float, evidence: Sequence[int]) -> None:
        if support > self.support:
            self.support, self.evidence = support, evidence

    def sources(self, source: SourceIndex) -> Sequence[int]:
        """What it follows from or, if it does not follow, what comes closest to it."""
        return self.evidence if self.support >= LEAST_SUPPORT else source.closest(self.text)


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
