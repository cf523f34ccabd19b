"""The writer that runs a network and the beam search."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

from aspectsum.data.example import Example, Summary
from aspectsum.decoding.request import LEAST_PART
from aspectsum.errors import InputError
from aspectsum.networks.inputs import SequenceToWrite
from aspectsum.networks.punctuation import without_fragment
from aspectsum.networks.runner import Runner
from aspectsum.pipeline.steps import Plan, Writer
from aspectsum.pipeline.writers.labelling import follow_request, label
from aspectsum.progress import progress

_CHARACTERS_IN_A_WORD = 6


class NetworkWriter(Writer):
    """Writes one sequence for each input in the joint view, and otherwise one for each of its aspects."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.joint = self.chooses_aspects = runner.example_encoder.view == "joint"
        # Each sequence's best texts. `test` asks for many of them twice: with the plan given, and without.
        self._written: dict[Hashable, list[Summary]] = {}

    def validate(self, example: Example) -> None:
        codec, request = self.runner.codec, self._requests(example.aspects or ())[0]
        least = len(codec.opening) + (LEAST_PART * max(1, len(request)) if codec.markers else 1)
        if (limit := self.runner.limit(request)) < least:
            what = f"a request of {len(request)} aspects" if len(request) > 1 else "a summary"
            raise InputError(f"{what} needs a max_tokens of at least {least}, not {limit}.")

    def batches(self, examples: Sequence[Example]) -> Sequence[Sequence[int]]:
        unasked = () if self.joint else tuple(self.runner.example_encoder.aspects.names)
        sizes = []
        for example in progress(examples, "Encoding"):
            requests = self._requests(example.aspects or unasked)
            sizes.append(len(requests) * self.runner.search_size(self._as_long_as_read(example), requests[0]))
        return self.runner.batches(sizes)

    def write(self, plans: Sequence[Plan]) -> list[Summary]:
        """The n-th best summary of an input is made of the n-th best hypothesis for each of its sequences."""
        by_plan = list(map(self._sequences, plans))
        new = {_key(each): each for each in itertools.chain(*by_plan) if _key(each) not in self._written}
        use_probe = "summary" in self.runner.statistics.trained_probes
        if sequences := list(new.values()):
            with self.runner.encoded(sequence.documents for sequence in sequences) as encoded:
                batch = encoded.batch(sequences)
                memory = encoded.memory(sequences, batch)
                results = self.runner.search(encoded, sequences, batch, memory)
                for rank in range(max(map(len, results))):
                    hypotheses = [_nth(found, rank) for found in results]
                    labelled = label(encoded, sequences, [each.tokens for each in hypotheses], memory, use_probe)
                    for key, parts, each in zip(new, labelled, hypotheses, strict=True):
                        self._written.setdefault(key, []).append(Summary(parts, score=each.score))
        groups = [[self._written[_key(sequence)] for sequence in group] for group in by_plan]
        ranked = [
            list(map(self._joined, ([_nth(found, rank) for found in group] for group in groups), plans))
            for rank in range(max(map(len, itertools.chain(*groups))))
        ]
        for summaries in zip(*ranked, strict=True):
            parts = [summary.parts for summary in summaries]
            summaries[0].alternatives = [s for rank, s in enumerate(summaries) if 0 < rank == parts.index(s.parts)]
        for summary, group in zip(ranked[0], by_plan, strict=True):
            sources = [self.runner.source(sequence.documents) for sequence in group]
            if cut := sum(source.cut for source in sources):
                summary.unread_share = cut / (cut + sum(len(source.tokens(())) for source in sources))
        return ranked[0]

    def _as_long_as_read(self, example: Example) -> tuple[str, ...]:
        evidence = self.runner.example_encoder.evidence
        if evidence is None:
            return example.documents
        return (" ".join(example.documents)[: _CHARACTERS_IN_A_WORD * evidence.max_words],)

    def _requests(self, aspects: tuple[str, ...]) -> list[tuple[str, ...]]:
        """One request for each sequence to write."""
        return [aspects] if self.joint or not aspects else [(aspect,) for aspect in dict.fromkeys(aspects)]

    def _sequences(self, plan: Plan) -> list[SequenceToWrite]:
        """With a selector, a sequence's source is the evidence for the aspects that it is about."""
        requests = self._requests(plan.aspects if self.runner.statistics.takes_requests or not self.joint else ())
        sequences = [SequenceToWrite(plan.example.documents, request, absent=plan.absent) for request in requests]
        for sequence in sequences if plan.text else ():
            evidence = itertools.chain(*map(plan.sentences, sequence.request or plan.evidence))
            sequence.documents = (" ".join(dict.fromkeys(evidence)),)
        return sequences

    def _joined(self, pieces: Sequence[Summary], plan: Plan) -> Summary:
        parts = [replace(part) for piece in pieces for part in piece.parts]  # a piece may serve several summaries
        statistics = self.runner.statistics
        if self.runner.codec.markers and statistics.writes_sentences:
            for part in (part for part in parts if part.aspect not in statistics.phrase_aspects):
                part.text = without_fragment(part.text, statistics.endings)
        if plan.aspects and not self.joint:
            parts = follow_request(parts, plan.aspects)
        return Summary(parts, score=sum(piece.score or 0 for piece in pieces))


T = TypeVar("T")


def _nth(ranked: Sequence[T], rank: int) -> T:
    """Constraints may allow fewer hypotheses than were asked for."""
    return ranked[min(rank, len(ranked) - 1)]


def _key(sequence: SequenceToWrite) -> Hashable:
    """All that its text depends on."""
    return sequence.documents, sequence.request, () if sequence.request else tuple(sequence.absent)
