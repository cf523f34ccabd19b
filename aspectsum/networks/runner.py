"""Running a network at inference: in batches that fit the memory, and in the precision that was asked for."""

import contextlib
import copy
import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.data.batches.epoch import group_by_length
from aspectsum.decoding import Constraint, Decoding, Hypothesis, beam_search
from aspectsum.decoding.penalties import NoveltyPenalty, RepeatPenalty
from aspectsum.decoding.precision import resolve
from aspectsum.decoding.settings import Precision
from aspectsum.decoding.step import Markers
from aspectsum.devices import expect_large_tensors, plain_precision
from aspectsum.errors import InputError
from aspectsum.networks.example_encoder import ExampleEncoder
from aspectsum.networks.inputs import Documents, EncodedInputs, SequenceToWrite
from aspectsum.networks.interface import Network, SourceText
from aspectsum.networks.probes import Probes
from aspectsum.networks.punctuation import has_sentence
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.progress import progress

_TRIAL_ASPECTS, _TRIAL_TOKENS = 6, 48
_CPU_MEMORY = 2 << 30
_GPU_MEMORY_SHARE = 0.25
# More inputs in a batch than this gain nothing, and pad each other more.
_MOST_INPUTS = {"cpu": 32, "cuda": 512}
# A constraint keeps the state of one batch, so threads take turns with users' constraints.
_CONSTRAINTS_IN_USE = threading.RLock()


class Runner:
    """What a network's scorer and writer share, so that an input is tokenized and encoded once for both.

    Args:
        make_copy: Gives the network's inference copy in a precision.

    Attributes:
        cuts: For each input read so far, how many of its tokens did not fit.
    """

    def __init__(
        self,
        network: Network,
        make_copy: Callable[[Precision], Network],
        probes: Probes,
        example_encoder: ExampleEncoder,
        statistics: TrainingStatistics,
        settings: Decoding,
    ) -> None:
        network.require_positions(max_tokens=settings.max_tokens)
        self.network, self.probes, self.statistics = network, probes, statistics
        self.example_encoder, self.codec = example_encoder, example_encoder.codec
        self.device = probes.prior.device
        expect_large_tensors()
        self.settings = statistics.complete(settings)
        self.precision = resolve(settings.precision, self.device)
        self.cuts: dict[Documents, int] = {}
        self._given_limit = settings.max_tokens
        self._copy = functools.cache(make_copy)
        self._sources: dict[Documents, SourceText] = {}
        self._probe_logits: dict[Documents, Tensor] = {}
        self._latest: EncodedInputs | None = None

    def in_int8(self) -> "Runner":
        """One that reads in int8, if the precision was left open and that is faster. Otherwise this one."""
        if (self.settings.precision, self.precision) != ("auto", "fp16"):
            return self
        runner = copy.copy(self)
        runner.precision, runner._probe_logits, runner._latest = "int8", {}, None
        return runner

    def source(self, documents: Documents) -> SourceText:
        if documents not in self._sources:
            self._sources[documents] = self.codec.read(documents)
            self.cuts[documents] = self._sources[documents].cut
        return self._sources[documents]

    def limit(self, request: Sequence[str]) -> int:
        """The most tokens to write. Unless it was set, a request that is longer than those of training gets more."""
        assert self.settings.max_tokens is not None
        wanted = self._given_limit or max(self.settings.max_tokens, self.statistics.room_for(len(request)))
        return min(wanted, self.codec.room(request))

    def search_size(self, documents: Documents, request: Sequence[str] = ()) -> int:
        """About how many numbers it takes to write one sequence."""
        tokens = len(self.source(documents).tokens(()))
        return self.network.search_size(tokens, self.settings.width, self.limit(request))

    @property
    def budget(self) -> int:
        """How many numbers a batch may hold."""
        memory = float(_CPU_MEMORY)
        if self.settings.memory_gb is not None:
            memory = self.settings.memory_gb * 2**30
        elif self.device.type == "cuda":
            memory = _GPU_MEMORY_SHARE * torch.cuda.get_device_properties(self.device).total_memory
        return int(memory / (2 if self.precision == "bf16" else 4))

    def batches(self, sizes: Sequence[int]) -> list[list[int]]:
        """The indices of inputs that take these many numbers, in groups of similar sizes that fit the budget."""
        return group_by_length(sizes, _MOST_INPUTS.get(self.device.type, 32), self.budget)

    def in_batches(self, inputs: Iterable[Documents], description: str) -> Iterator[list[Documents]]:
        """The distinct `inputs`, in groups to encode together."""
        distinct = list(dict.fromkeys(inputs))
        for batch in progress(self.batches(list(map(self.search_size, distinct))), description):
            yield [distinct[index] for index in batch]

    @contextlib.contextmanager
    def encoded(self, inputs: Iterable[Documents]) -> Iterator[EncodedInputs]:
        """The context to run the network on `inputs` in. The latest batch is used again if it holds them all."""
        sources = {documents: self.source(documents) for documents in inputs}
        # The copy has its precision in its weights, so autocast would only cast back and forth.
        with torch.no_grad(), plain_precision(self.device):
            if self._latest is None or not sources.keys() <= self._latest.sources.keys():
                parts = self.probes, self.example_encoder, sources, self._probe_logits
                self._latest = EncodedInputs(self._copy(self.precision), *parts)
            yield self._latest

    def probe(self, inputs: Sequence[Documents]) -> Tensor:
        """(inputs, aspects), the encoder probe's logits, on the CPU."""
        for batch in self.in_batches((each for each in inputs if each not in self._probe_logits), "Detecting"):
            with self.encoded(batch) as encoded:
                _ = encoded.plain_states
        return torch.stack([self._probe_logits[documents] for documents in inputs]).cpu()

    def search(
        self, encoded: EncodedInputs, sequences: Sequence[SequenceToWrite], batch: Batch, memory: Tensor
    ) -> list[list[Hypothesis]]:
        """The best hypotheses for each of `sequences`, of which `batch` is made."""
        limits = [self.limit(sequence.request) for sequence in sequences]
        step = encoded.network.step(batch, memory, self.settings.width, max(limits))
        if step.markers:
            step.markers = self._restricted(step.markers, encoded, sequences)
        if self.settings.min_relative_length or self.settings.max_relative_length:
            rows = zip(sequences, batch.rows, strict=True)
            limits_by_row = [self.statistics.part_lengths(s.request, self.settings, len(r.source)) for s, r in rows]
            step.part_lengths = torch.tensor(limits_by_row, device=self.device)[:, -len(self.codec.markers) - 1 :]
        step.penalties = list(self._penalties(batch))
        least = max(self.settings.min_tokens or 0, len(step.opening) + 1)
        settings = replace(self.settings, min_tokens=least, max_tokens=None)
        with _CONSTRAINTS_IN_USE if settings.constraints else contextlib.nullcontext():
            for constraint in settings.constraints:
                constraint.setup(batch, functools.partial(encoded.tokenize, sequences))
            # A step is many small operations, and inference mode spares each some bookkeeping.
            with torch.inference_mode() if memory.is_cpu else contextlib.nullcontext():
                hypotheses = beam_search(step, limits, settings, memory.device, batch.rows)
        if not all(hypotheses):
            raise InputError("The decoding settings and constraints leave no summary that could be written.")
        return hypotheses

    def _penalties(self, batch: Batch) -> Iterator[Constraint]:
        repeat, novelty = self.settings.repeat_penalty, self.settings.novelty_penalty
        if (repeat or novelty) and self.codec.token_texts:
            roots = self.example_encoder.content_roots.to(self.device)
            if repeat:
                yield RepeatPenalty(roots, repeat)
            if novelty:
                yield NoveltyPenalty(roots, batch.source.where(batch.source_mask, -1), novelty)

    def _restricted(self, markers: Markers, encoded: EncodedInputs, sequences: Sequence[SequenceToWrite]) -> Markers:
        """With the places where a part may be closed, and the aspects that may not be chosen."""
        encoder = self.example_encoder
        punctuation = encoder.punctuation(self.statistics.endings)
        if self.statistics.writes_sentences is None:
            self.statistics.writes_sentences = bool(punctuation.stops) and self._writes_stops(encoded)
        if self.statistics.writes_sentences:
            phrases = [markers.tokens[encoder.aspects.index(aspect)] for aspect in self.statistics.phrase_aspects]
            markers = replace(markers, phrases=phrases, **vars(punctuation))
            if not (self.statistics.capitalizes and punctuation.capitals):  # the tokenizer may have none
                markers.openers = ()
        if any(sequence.absent for sequence in sequences):
            absent = [[aspect in sequence.absent for aspect in encoder.aspects.names] for sequence in sequences]
            markers = replace(markers, absent=torch.tensor(absent, device=self.device))
        return markers

    def _writes_stops(self, encoded: EncodedInputs) -> bool:
        """Whether a model that has no record of it was trained on sentences, judged by a few parts that it writes."""
        aspects = self.example_encoder.aspects.names[:_TRIAL_ASPECTS]
        documents = (" ".join(aspects),)
        trial = replace(encoded, sources={documents: self.codec.read(documents)}, probe_logits={})
        sequences = [SequenceToWrite(documents, (aspect,)) for aspect in aspects]
        batch = trial.batch(sequences)
        limit = min(_TRIAL_TOKENS, self.codec.room(aspects[:1]))
        step = trial.network.step(batch, trial.memory(sequences, batch), 1, limit)
        written = beam_search(step, [limit] * len(aspects), Decoding(beams=1), self.device)
        parts = (self.example_encoder.parts(trial.sources[documents], best.tokens) for [best] in written)
        return any(has_sentence(part.text) for part in itertools.chain(*parts))
