"""A batch of inputs at inference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from aspectsum.data.batches.batch import Batch, collate
from aspectsum.data.example import Example, Part, View
from aspectsum.networks.example_encoder import ExampleEncoder
from aspectsum.networks.interface import Network, SourceText
from aspectsum.networks.probes import Probes


@dataclass
class SequenceToWrite:
    """One sequence to write for the input at `index`, and then its text."""

    index: int
    request: tuple[str, ...] = ()
    text: str = ""


@dataclass
class EncodedInputs:
    """What does not depend on a request is computed once for each input, and only if it is needed."""

    network: Network
    probes: Probes
    encoder: ExampleEncoder
    examples: list[Example]
    sources: list[SourceText]

    def batch(self, tasks: Sequence[SequenceToWrite]) -> Batch:
        """A row for each task, with its text as the target."""
        views = (View(self.examples[task.index], task.request, (Part(None, task.text),)) for task in tasks)
        rows = [self.encoder.row(self.sources[task.index], view) for task, view in zip(tasks, views, strict=True)]
        return collate(rows).to(self.probes.prior.device)

    def tokenize(self, tasks: Sequence[SequenceToWrite], text: str) -> Tensor:
        """(tasks, tokens), without special tokens."""
        encoded = (self.sources[task.index].encode(text) for task in tasks)
        return torch.tensor([ids[ends > 0].tolist() for ids, ends in encoded], device=self.probes.prior.device)

    def memory(self, tasks: Sequence[SequenceToWrite], batch: Batch) -> Tensor:
        """The encoder's states for `batch`, which is made of `tasks`."""
        if self.network.reads_request and batch.request.size(1):
            return self.network.encode(batch)
        return self.plain_states[[task.index for task in tasks], : batch.source.size(1)]

    @cached_property
    def logits(self) -> Tensor:
        """(inputs, aspects), from the encoder probe."""
        return self.probes.read_documents(self.plain_states, self._plain.source_mask)

    @cached_property
    def _plain(self) -> Batch:
        return self.batch([SequenceToWrite(index) for index in range(len(self.examples))])

    @cached_property
    def plain_states(self) -> Tensor:
        return self.network.encode(self._plain)
