"""Inference with a network: batches of inputs, the encoder probe, and the search."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import torch
from lightning_fabric.plugins.precision.utils import _DtypeContextManager
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.data.batches.epoch import group_by_length
from aspectsum.data.example import Example, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.decoding import Decoding, Hypothesis, beam_search
from aspectsum.decoding.precision import resolve
from aspectsum.decoding.request import LEAST_PART
from aspectsum.decoding.settings import Precision
from aspectsum.errors import InputError, located
from aspectsum.models.inference import Absent, Inference, skipped
from aspectsum.models.segmentation import score_words
from aspectsum.networks.calibration import blend, constant_prediction
from aspectsum.networks.inputs import EncodedInputs, SequenceToWrite
from aspectsum.networks.interface import SourceText
from aspectsum.networks.labelling import follow_request, label
from aspectsum.progress import counter, progress

if TYPE_CHECKING:
    from aspectsum.models.summarizer import Summarizer

T = TypeVar("T")

_CPU_MEMORY = 2 << 30
_GPU_MEMORY_SHARE = 0.25
# More inputs in a batch than this gain nothing, and pad each other more.
_MOST_INPUTS = {"cpu": 32, "cuda": 512}


class NeuralInference(Inference):
    """A model with one set of decoding settings. An input is tokenized, and shown to the probe, only once."""

    can_write = True

    def __init__(self, model: "Summarizer", settings: Decoding) -> None:
        super().__init__(model.example_encoder.aspects, constant_prediction(model.probes.prior.cpu()))
        model.network.require_positions(max_tokens=settings.max_tokens)
        self.model, self.codec = model, model.example_encoder.codec
        self.given_limit = settings.max_tokens
        self.settings = model.facts.complete(settings)
        self.joint = model.example_encoder.view == "joint"
        self.takes_requests = model.facts.takes_requests
        self.can_rule_out = self.has_probe = "document" in model.facts.trained_probes
        scoring = model.network.scores_words
        self.can_segment = self.has_probe if scoring == "probe" else bool(scoring and self.aspects.names)
        if self.has_probe:
            self.detector, self.thresholds = "detect", model.probes.thresholds.cpu()
        elif self.can_segment:
            self.detector = "segments"
        self._sources: dict[tuple[str, ...], SourceText] = {}
        self._logits: dict[tuple[str, ...], Tensor] = {}
        self._blended: dict[tuple[str, ...], Tensor] = {}

    def write(self, examples: Sequence[Example], absent: Absent) -> list[Summary]:
        if not self.joint and self.can_segment and not self.has_probe:
            detected = iter(self.detect([example for example in examples if not example.aspects]))
            examples = [e if e.aspects else e.replace(aspects=tuple(self.names(next(detected) > 0))) for e in examples]
        return self.map(lambda reading: self._summarize(reading, absent), examples, "Summarizing")

    def score_words(self, texts: Sequence[Sequence[str]], aspects: Sequence[str]) -> list[ScoredText]:
        return score_words(self, texts, aspects) if self.can_segment else super().score_words(texts, aspects)

    def detect(self, examples: Sequence[Example]) -> Tensor:
        if not self.has_probe:
            return super().detect(examples)
        unread = [example.replace(aspects=None) for example in examples if example.documents not in self._logits]
        self.map(self._probe, unread, "Detecting")
        return torch.stack(list(map(self._probabilities, examples)))

    def detections(self, examples: Sequence[Example], scores: Tensor) -> dict[str, Tensor]:
        if not self.has_probe:
            return super().detections(examples, scores)
        alone = torch.stack([self._logits[example.documents] for example in examples]).sigmoid()
        threshold = self.model.facts.probe_threshold  # None until the two have been blended
        found = super().detections(examples, scores)
        return {"probe": found["detect"] if threshold is None else alone > threshold} | found

    def missing(self, scores: Tensor) -> Tensor:
        return scores < self.model.probes.floors.cpu() if self.has_probe else super().missing(scores)

    def checked(self, example: Example) -> Example:
        example = super().checked(example)
        request = self._sequence_request(example.aspects or ())
        least = len(self.codec.opening) + (LEAST_PART * max(1, len(request)) if self.codec.markers else 1)
        if (limit := self._limit(request)) < least:
            what = f"a request of {len(request)} aspects" if len(request) > 1 else "a summary"
            with located(example.place):
                raise InputError(f"{what} needs a max_tokens of at least {least}, not {limit}.")
        return example

    def map(
        self, work: Callable[[EncodedInputs], Iterable[T]], examples: Sequence[Example], description: str
    ) -> list[T]:
        """Do `work` on batches of inputs with similar lengths. It gives one result for each input."""
        model = self.model
        inputs = [example.replace(summary=(), absent=(), segments=()) for example in examples]
        sources = [self._read(example.documents) for example in progress(inputs, "Encoding")]
        costs = [self._cost(example, source) for example, source in zip(inputs, sources, strict=True)]
        precision = resolve(self.settings.precision, model.device)
        results: dict[int, T] = {}
        # The twin has its precision in its weights, so autocast would only cast back and forth.
        with (
            torch.no_grad(),
            _DtypeContextManager(torch.float32),
            torch.autocast(model.device.type, enabled=False),
            counter(description, len(inputs)) as bar,
        ):
            network = model.inference_copy.get(model.network, precision)
            for group in group_by_length(costs, _MOST_INPUTS.get(model.device.type, 32), self._budget(precision)):
                chosen = [inputs[index] for index in group], [sources[index] for index in group]
                results |= zip(
                    group, work(EncodedInputs(network, model.probes, model.example_encoder, *chosen)), strict=True
                )
                bar.update(len(group))
        if model.training:  # a fused optimizer changes the weights without a trace that the cache could see
            model.inference_copy.clear()
        return [results[index] for index in range(len(inputs))]

    def search(
        self, reading: EncodedInputs, tasks: Sequence[SequenceToWrite], batch: Batch, memory: Tensor
    ) -> list[list[Hypothesis]]:
        for constraint in self.settings.constraints:
            constraint.setup(batch, functools.partial(reading.tokenize, tasks))
        limits = [self._limit(task.request) for task in tasks]
        step = reading.network.step(batch, memory, self.settings.beams, max(limits))
        settings = replace(
            self.settings, min_tokens=max(self.settings.min_tokens or 0, len(step.opening) + 1), max_tokens=None
        )
        found = beam_search(step, limits, settings, memory.device)
        if not all(found):
            raise InputError("The decoding settings and constraints leave no summary that could be written.")
        return found

    def _read(self, documents: tuple[str, ...]) -> SourceText:
        if documents not in self._sources:
            self._sources[documents] = self.codec.read(documents)
            self.cuts[documents] = self._sources[documents].cut
        return self._sources[documents]

    def _probe(self, reading: EncodedInputs) -> Tensor:
        logits = reading.logits.cpu()
        self._logits |= zip((example.documents for example in reading.examples), logits, strict=True)
        return logits

    def _probabilities(self, example: Example) -> Tensor:
        """(aspects,), once the probe has read the example."""
        documents, weights = example.documents, self.model.facts.blend
        if documents not in self._blended:
            lexical = self.model.topics.presence(example, self.aspects.names)
            self._blended[documents] = blend(weights, self._logits[documents], lexical)
        return self._blended[documents]

    def _sequence_request(self, request: tuple[str, ...]) -> tuple[str, ...]:
        return request if self.joint else request[:1]

    def _limit(self, request: tuple[str, ...]) -> int:
        """A request that is longer than those of training gets more room, unless the limit was set."""
        assert self.settings.max_tokens is not None
        wanted = self.given_limit or max(self.settings.max_tokens, self.model.facts.room_for(len(request)))
        return min(wanted, self.codec.room(request))

    def _cost(self, example: Example, source: SourceText) -> int:
        sequences = 1 if self.joint else len(set(example.aspects or self.aspects.names)) or 1
        limit = self._limit(self._sequence_request(example.aspects or ()))
        return sequences * self.model.network.search_size(len(source.tokens(())), self.settings.beams, limit)

    def _budget(self, precision: Precision) -> int:
        """How many numbers a search may hold."""
        device, memory = self.model.device, float(_CPU_MEMORY)
        if self.settings.memory_gb is not None:
            memory = self.settings.memory_gb * 2**30
        elif device.type == "cuda":
            memory = _GPU_MEMORY_SHARE * torch.cuda.get_device_properties(device).total_memory
        return int(memory / (2 if precision == "bf16" else 4))

    def _summarize(self, reading: EncodedInputs, absent: Absent) -> list[Summary]:
        summaries = [Summary([], id=example.id) for example in reading.examples]
        requested = [example.aspects for example in reading.examples]
        needs_probe = (absent == "skip" and any(requested)) or not (reading.network.reads_request and any(requested))
        if self.has_probe and (needs_probe or not (self.joint or all(requested))):
            self._probe(reading)
        tasks: list[SequenceToWrite] = []
        for index, (example, summary) in enumerate(zip(reading.examples, summaries, strict=True)):
            if example.aspects and absent == "skip" and self.has_probe:
                missing = self.names(self.missing(self._probabilities(example)))
                summary.absent = skipped(example, missing, absent)
            tasks += [SequenceToWrite(index, request) for request in self._requests(example, summary.absent)]
        if tasks:
            self._write(reading, tasks, summaries)
        for example, best in zip(reading.examples, summaries, strict=True):
            if example.aspects and not self.joint:
                for summary in (best, *best.alternatives):
                    summary.parts = follow_request(summary.parts, example.aspects)
        return summaries

    def _requests(self, example: Example, absent: list[str]) -> list[tuple[str, ...]]:
        """One request for each sequence to write."""
        if example.aspects:
            request = tuple(aspect for aspect in example.aspects if aspect not in absent)
        elif self.joint or not self.has_probe:
            return [()]
        else:
            scores = self._probabilities(example)
            request = tuple(self.names((scores > self.thresholds) | (scores == scores.max())))
        if self.joint:
            return [request] if request else []
        return [(aspect,) for aspect in dict.fromkeys(request)]

    def _write(self, reading: EncodedInputs, tasks: list[SequenceToWrite], summaries: list[Summary]) -> None:
        """The n-th best summary of an input is made of the n-th best sequence of each of its tasks."""
        batch = reading.batch(tasks)
        memory = reading.memory(tasks, batch)
        found = self.search(reading, tasks, batch, memory)
        use_probe = "summary" in self.model.facts.trained_probes
        for rank in range(min(map(len, found))):
            ranked = [own[rank] for own in found]
            labelled = label(reading, tasks, [hypothesis.tokens for hypothesis in ranked], memory, use_probe)
            for task, hypothesis, parts in zip(tasks, ranked, labelled, strict=True):
                best = summaries[task.index]
                if len(best.alternatives) < rank:
                    best.alternatives.append(Summary([], best.absent, best.id))
                summary = best.alternatives[-1] if rank else best
                summary.parts += parts
                summary.score = (summary.score or 0) + hypothesis.score
