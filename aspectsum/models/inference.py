"""From examples to summaries and detected aspects, in batches."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import torch
from torch import Tensor

from aspectsum.data.batch import Batch, collate
from aspectsum.data.batching import group_by_length
from aspectsum.data.example import Example, Part, Summary, View
from aspectsum.data.text import sentence_spans
from aspectsum.decoding import Decoding
from aspectsum.errors import InputError, located, require_one_of
from aspectsum.models.network import SourceText
from aspectsum.models.probes import mean_state
from aspectsum.progress import counter, progress

if TYPE_CHECKING:
    from aspectsum.models.summarizer import Summarizer

log = logging.getLogger(__name__)

Absent = Literal["skip", "write"]


class Reading:
    """A batch of inputs. What does not depend on a request is computed once, and only if it is needed."""

    def __init__(self, model: "Summarizer", examples: list[Example], sources: list[SourceText]) -> None:
        self.model = model
        self.examples = examples
        self.sources = sources

    def batch(self, views: Sequence[tuple[int, View]]) -> Batch:
        """A row for each view, given with the index of its input."""
        rows = [self.model.encoder.row(self.sources[index], view) for index, view in views]
        return collate(rows).to(self.model.device)

    def memory(self, indices: Sequence[int], batch: Batch) -> Tensor:
        """The encoder's states for `batch`, whose rows belong to the inputs at `indices`."""
        if self.model.network.reads_request and batch.request.size(1):
            return self.model.network.encode(batch)
        return self._plain_states[list(indices), : batch.source.size(1)]

    @cached_property
    def probabilities(self) -> Tensor:
        """(inputs, aspects), from the encoder probe."""
        return self.model.probes.document(mean_state(self._plain_states, self._plain.source_mask)).sigmoid()

    @cached_property
    def _plain(self) -> Batch:
        return self.batch([(index, View(example)) for index, example in enumerate(self.examples)])

    @cached_property
    def _plain_states(self) -> Tensor:
        return self.model.network.encode(self._plain)


class Inference:
    """A model with one set of decoding settings. Results keep the order of the input."""

    def __init__(self, model: "Summarizer", settings: Decoding) -> None:
        self.model = model
        self.settings = settings
        self.aspects = model.encoder.aspects
        self.joint = model.encoder.view == "joint"
        self.can_detect = "document" in model.facts.trained_probes

    def detect(self, examples: Sequence[Example]) -> Tensor:
        """(examples, aspects) probabilities."""
        if not self.can_detect:
            raise InputError("This model cannot detect aspects: train it with the loss `document_aspects`.")
        probabilities = torch.empty(len(examples), len(self.aspects))
        with self._evaluating():
            for indices, reading in self._readings(examples, "Detecting"):
                probabilities[indices] = reading.probabilities.cpu()
        return probabilities

    def summarize(self, examples: Sequence[Example], absent: Absent) -> list[Summary]:
        """Each example's request is its `aspects`. Its reference is not looked at."""
        require_one_of(get_args(Absent), absent=absent)
        summaries: dict[int, Summary] = {}
        with self._evaluating():
            for indices, reading in self._readings(examples, "Summarizing"):
                summaries |= zip(indices, self._summarize(reading, absent), strict=True)
        return [summaries[index] for index in range(len(examples))]

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        training = [module for module in self.model.modules() if module.training]
        self.model.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            for module in training:
                module.training = True

    def _readings(self, examples: Sequence[Example], description: str) -> Iterator[tuple[list[int], Reading]]:
        """Batches of inputs with similar lengths, with their positions in `examples`."""
        inputs = [self._input(example) for example in examples]
        sources = [self.model.encoder.codec.read(example.documents) for example in progress(inputs, "Encoding")]
        if cut := [source.cut for source in sources if source.cut]:
            log.warning(f"{len(cut)} of {len(inputs)} inputs are cut to max_source_tokens, by {sum(cut)} tokens.")
        costs = [self._cost(example, source) for example, source in zip(inputs, sources, strict=True)]
        with counter(description, len(inputs)) as bar:
            for group in group_by_length(costs, len(inputs), self.settings.batch_tokens):
                yield group, Reading(self.model, [inputs[i] for i in group], [sources[i] for i in group])
                bar.update(len(group))

    def _input(self, example: Example) -> Example:
        """The documents and the checked request, and nothing else."""
        if example.aspects and not self.model.facts.takes_requests:
            with located(example.place):
                raise InputError("this model was trained without requests, so it cannot follow one.")
        return self.aspects.respell(example.replace(summary=(), absent=(), segments=()))

    def _cost(self, example: Example, source: SourceText) -> int:
        assert self.settings.max_tokens is not None
        sequences = 1 if self.joint else len(example.aspects or self.aspects.names) or 1
        return sequences * (len(source.tokens(())) + self.settings.max_tokens)

    def _summarize(self, reading: Reading, absent: Absent) -> list[Summary]:
        summaries = [Summary([], id=example.id) for example in reading.examples]
        views: list[tuple[int, View]] = []
        for index, (example, summary) in enumerate(zip(reading.examples, summaries, strict=True)):
            if example.aspects and absent == "skip" and self.can_detect:
                missing = self._names(reading.probabilities[index] < self.model.probes.floors)
                summary.absent = [aspect for aspect in dict.fromkeys(example.aspects) if aspect in missing]
            views += [(index, View(example, request)) for request in self._requests(reading, index, summary.absent)]
        if views:
            for (index, _), parts in zip(views, self._write(reading, views), strict=True):
                summaries[index].parts += parts
        return summaries

    def _requests(self, reading: Reading, index: int, absent: list[str]) -> list[tuple[str, ...]]:
        """One request for each sequence to write."""
        if asked := reading.examples[index].aspects:
            request = tuple(aspect for aspect in asked if aspect not in absent)
        elif self.joint or not self.can_detect:
            return [()]
        else:
            scores = reading.probabilities[index]
            request = tuple(self._names((scores > self.model.probes.thresholds) | (scores == scores.max())))
        if self.joint:
            return [request] if request else []
        return [(aspect,) for aspect in dict.fromkeys(request)]

    def _names(self, chosen: Tensor) -> list[str]:
        return list(itertools.compress(self.aspects.names, chosen.tolist()))

    def _write(self, reading: Reading, views: list[tuple[int, View]]) -> list[list[Part]]:
        batch = reading.batch(views)
        memory = reading.memory([index for index, _ in views], batch)
        found = self.model.network.search(batch, memory, self.settings)
        texts = [reading.sources[index].decode(tokens) for (index, _), tokens in zip(views, found, strict=True)]
        # With one aspect asked for, the whole text is about it.
        asked = [view.request[0] if len(set(view.request)) == 1 else None for _, view in views]
        parts = [[Part(aspect, text)] if text else [] for aspect, text in zip(asked, texts, strict=True)]
        if all(asked) or "summary" not in self.model.facts.trained_probes:
            return parts
        written = [
            (index, View(view.example, view.request, (Part(None, text),)))
            for (index, view), text in zip(views, texts, strict=True)
        ]
        states = self.model.network.decoder_states(reading.batch(written), memory)
        ramps = self.model.probes.summary(states).sigmoid().cpu()  # (rows, target, aspects)
        return [
            self._label(text, reading.sources[index], ramp, view.request)
            for (index, view), text, ramp in zip(views, texts, ramps, strict=True)
        ]

    def _label(self, text: str, source: SourceText, ramps: Tensor, request: Sequence[str]) -> list[Part]:
        """Give each sentence the aspect whose progress, as the decoder probe reads it, rises most across it."""
        candidates = list(dict.fromkeys(request)) or self.aspects.names
        ramps = ramps[:, [self.aspects.index(name) for name in candidates]]
        token_ends = np.maximum.accumulate(source.encode(text)[1][:-1])
        runs: list[tuple[str, int, int]] = []
        for start, end in sentence_spans(text):
            before, after = np.searchsorted(token_ends, [start, end], side="right").clip(max=len(ramps) - 1)
            aspect = candidates[int((ramps[after] - ramps[before]).argmax())]
            if runs and runs[-1][0] == aspect:
                start = runs.pop()[1]
            runs.append((aspect, start, end))
        return [Part(aspect, text[start:end]) for aspect, start, end in runs]
