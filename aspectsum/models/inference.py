"""From examples to summaries and detected aspects, in batches."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeVar, get_args

import torch
from torch import Tensor

from aspectsum.data.batch import Batch
from aspectsum.data.batching import group_by_length
from aspectsum.data.example import Example, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.decoding import Decoding, Found, beam_search
from aspectsum.decoding.precision import resolve
from aspectsum.decoding.settings import Precision
from aspectsum.errors import InputError, located, require_one_of
from aspectsum.models.labelling import label
from aspectsum.models.network import SourceText
from aspectsum.models.reading import Reading, Task
from aspectsum.models.segmentation import score_words
from aspectsum.progress import counter, progress

if TYPE_CHECKING:
    from aspectsum.models.summarizer import Summarizer

log = logging.getLogger(__name__)

Absent = Literal["skip", "write"]
T = TypeVar("T")

_CPU_MEMORY = 2 << 30
_GPU_MEMORY_SHARE = 0.25
# More inputs in a batch than this gain nothing, and pad each other more.
_MOST_INPUTS = {"cpu": 32, "cuda": 512}


def warn_of_cuts(cuts: Sequence[int]) -> None:
    """`cuts` has each input's tokens that did not fit."""
    if count := sum(map(bool, cuts)):
        log.warning(f"{count} of {len(cuts)} inputs are cut to max_source_tokens, by {sum(cuts)} tokens.")


class Inference:
    """A model with one set of decoding settings. Results keep the order of the input."""

    def __init__(self, model: "Summarizer", settings: Decoding) -> None:
        assert settings.max_tokens is not None
        model.network.require_positions(max_tokens=settings.max_tokens)
        self.model = model
        self.settings = settings
        self.max_tokens = settings.max_tokens
        self.report_cuts = True
        self.aspects = model.encoder.aspects
        self.joint = model.encoder.view == "joint"
        self.has_probe = "document" in model.facts.trained_probes
        self.can_segment = bool(model.network.scores_words and self.aspects.names)
        self.can_detect = self.has_probe or self.can_segment
        # Without the probe, an aspect is detected if any sentence is about it.
        self.thresholds = model.probes.thresholds.cpu() if self.has_probe else torch.zeros(len(self.aspects))

    def detect(self, examples: Sequence[Example]) -> Tensor:
        """(examples, aspects): the probe's probabilities or, without it, each aspect's share of the sentences."""
        if self.has_probe:
            return torch.stack(self.map(lambda reading: reading.probabilities.cpu(), examples, "Detecting"))
        if not self.can_segment:
            raise InputError("This model cannot detect aspects: train it with the loss `document_aspects`.")
        texts = score_words(self, [example.sentences() for example in examples], self.aspects.names)
        return torch.tensor([text.shares() for text in texts])

    def score(self, example: Example) -> ScoredText:
        """Among the example's `aspects`, or else among those that may be present."""
        among = self.checked(example).aspects or self._possible(example)
        return score_words(self, [example.sentences()], list(dict.fromkeys(among)))[0]

    def extract(self, example: Example, absent: Absent, max_words: int, fill: bool) -> Summary:
        require_one_of(get_args(Absent), absent=absent)
        possible, asked = self._possible(example), dict.fromkeys(self.checked(example).aspects or ())
        left_out = [aspect for aspect in asked if aspect not in possible and absent == "skip"]
        wanted = [aspect for aspect in asked if aspect not in left_out]
        [text] = score_words(self, [example.sentences()], list(dict.fromkeys(wanted + possible)))
        if not asked:
            wanted = list(dict.fromkeys(text.sentence_labels(text.aspects)))
        return Summary([text.extract(aspect, max_words, fill) for aspect in wanted], left_out)

    def summarize(self, examples: Sequence[Example], absent: Absent) -> list[Summary]:
        """Each example's request is its `aspects`. Its reference is not looked at."""
        require_one_of(get_args(Absent), absent=absent)
        if not self.joint and self.can_segment and not self.has_probe:
            examples = self._with_detected_requests(examples)
        return self.map(lambda reading: self._summarize(reading, absent), examples, "Summarizing")

    def map(self, work: Callable[[Reading], Iterable[T]], examples: Sequence[Example], description: str) -> list[T]:
        """Do `work` on batches of inputs with similar lengths. It gives one result for each input."""
        model = self.model
        inputs = [self.checked(example) for example in examples]
        sources = [model.encoder.codec.read(example.documents) for example in progress(inputs, "Encoding")]
        if self.report_cuts:
            warn_of_cuts([source.cut for source in sources])
        costs = [self._cost(example, source) for example, source in zip(inputs, sources, strict=True)]
        precision = resolve(self.settings.precision, model.device)
        results: dict[int, T] = {}
        # The twin has its precision in its weights, so autocast would only cast back and forth.
        with (
            torch.no_grad(),
            torch.autocast(model.device.type, enabled=False),
            counter(description, len(inputs)) as bar,
        ):
            network = model.twins.get(model.network, precision)
            for group in group_by_length(costs, _MOST_INPUTS.get(model.device.type, 32), self._budget(precision)):
                chosen = [inputs[index] for index in group], [sources[index] for index in group]
                results |= zip(group, work(Reading(network, model.probes, model.encoder, *chosen)), strict=True)
                bar.update(len(group))
        if model.training:  # a fused optimizer changes the weights without a trace that the cache could see
            model.twins.clear()
        return [results[index] for index in range(len(inputs))]

    def search(self, reading: Reading, tasks: Sequence[Task], batch: Batch, memory: Tensor) -> list[list[Found]]:
        for constraint in self.settings.constraints:
            constraint.setup(batch, functools.partial(reading.tokenize, tasks))
        step = reading.network.step(batch, memory, self.settings.beams, self.max_tokens)
        found = beam_search(step, len(tasks), self.settings, memory.device)
        if not all(found):
            raise InputError("The decoding settings and constraints leave no summary that could be written.")
        return found

    def checked(self, example: Example) -> Example:
        """The documents and the checked request, and nothing else."""
        if example.aspects and not self.model.facts.takes_requests:
            with located(example.place):
                raise InputError("this model was trained without requests, so it cannot follow one.")
        return self.aspects.respell(example.replace(summary=(), absent=(), segments=()))

    def _possible(self, example: Example) -> list[str]:
        """The aspects that the probe does not rule out. It can rule out only what it has read all of."""
        if not self.has_probe or self.model.encoder.codec.read(example.documents).cut:
            return list(self.aspects.names)
        [scores] = self.detect([example])
        return self._names((scores >= self.model.probes.floors.cpu()) | (scores == scores.max()))

    def _with_detected_requests(self, examples: Sequence[Example]) -> list[Example]:
        detected = iter(self.detect([example for example in examples if not example.aspects]))
        return [e if e.aspects else e.replace(aspects=tuple(self._names(next(detected) > 0))) for e in examples]

    def _cost(self, example: Example, source: SourceText) -> int:
        sequences = 1 if self.joint else len(set(example.aspects or self.aspects.names)) or 1
        return sequences * self.model.network.search_size(len(source.tokens(())), self.settings.beams, self.max_tokens)

    def _budget(self, precision: Precision) -> int:
        """How many numbers a search may hold."""
        device, memory = self.model.device, float(_CPU_MEMORY)
        if self.settings.memory_gb is not None:
            memory = self.settings.memory_gb * 2**30
        elif device.type == "cuda":
            memory = _GPU_MEMORY_SHARE * torch.cuda.get_device_properties(device).total_memory
        return int(memory / (2 if precision == "bf16" else 4))

    def _summarize(self, reading: Reading, absent: Absent) -> list[Summary]:
        summaries = [Summary([], id=example.id) for example in reading.examples]
        tasks: list[Task] = []
        for index, (example, summary) in enumerate(zip(reading.examples, summaries, strict=True)):
            # What the probe has not read all of, it cannot rule anything out of.
            if example.aspects and absent == "skip" and self.has_probe and not reading.sources[index].cut:
                missing = self._names(reading.probabilities[index] < reading.probes.floors)
                summary.absent = [aspect for aspect in dict.fromkeys(example.aspects) if aspect in missing]
            tasks += [Task(index, request) for request in self._requests(reading, index, summary.absent)]
        if tasks:
            self._write(reading, tasks, summaries)
        return summaries

    def _requests(self, reading: Reading, index: int, absent: list[str]) -> list[tuple[str, ...]]:
        """One request for each sequence to write."""
        if asked := reading.examples[index].aspects:
            request = tuple(aspect for aspect in asked if aspect not in absent)
        elif self.joint or not self.has_probe:
            return [()]
        else:
            scores = reading.probabilities[index]
            request = tuple(self._names((scores > reading.probes.thresholds) | (scores == scores.max())))
        if self.joint:
            return [request] if request else []
        return [(aspect,) for aspect in dict.fromkeys(request)]

    def _names(self, chosen: Tensor) -> list[str]:
        return list(itertools.compress(self.aspects.names, chosen.tolist()))

    def _write(self, reading: Reading, tasks: list[Task], summaries: list[Summary]) -> None:
        """The n-th best summary of an input is made of the n-th best sequence of each of its tasks."""
        batch = reading.batch(tasks)
        memory = reading.memory(tasks, batch)
        found = self.search(reading, tasks, batch, memory)
        for rank in range(min(map(len, found))):
            ranked = [own[rank] for own in found]
            written = [
                replace(task, text=reading.sources[task.index].decode(hypothesis.tokens))
                for task, hypothesis in zip(tasks, ranked, strict=True)
            ]
            labelled = label(reading, written, memory, use_probe="summary" in self.model.facts.trained_probes)
            for task, hypothesis, parts in zip(tasks, ranked, labelled, strict=True):
                best = summaries[task.index]
                if len(best.alternatives) < rank:
                    best.alternatives.append(Summary([], best.absent, best.id))
                summary = best.alternatives[-1] if rank else best
                summary.parts += parts
                summary.score = (summary.score or 0) + hypothesis.score
