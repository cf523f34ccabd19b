"""A batch of inputs, as a network reads it at inference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from aspectsum.data.batches.batch import Batch, collate
from aspectsum.data.example import Example, Part, View
from aspectsum.networks.example_encoder import ExampleEncoder
from aspectsum.networks.interface import Network, SourceText
from aspectsum.networks.probes import Probes

Documents = tuple[str, ...]

_UNLABELLED = Example("-")


@dataclass
class SequenceToWrite:
    """What the decoder is asked for and, once it has written it, its text.

    Attributes:
        absent: The aspects that it may not choose, if it has no request.
    """

    documents: Documents
    request: tuple[str, ...] = ()
    text: str = ""
    absent: Sequence[str] = ()


@dataclass
class EncodedInputs:
    """What does not depend on a request is computed once for each input, and only if it is needed.

    Attributes:
        sources: The inputs, tokenized.
        probe_logits: Gets the encoder probe's (aspects,) logits for each input, whenever the encoder reads it.
    """

    network: Network
    probes: Probes
    example_encoder: ExampleEncoder
    sources: Mapping[Documents, SourceText]
    probe_logits: dict[Documents, Tensor]

    def batch(self, sequences: Sequence[SequenceToWrite]) -> Batch:
        """A row for each sequence, with its text as the target."""
        rows = [
            self.example_encoder.row(self.sources[s.documents], View(_UNLABELLED, s.request, (Part(None, s.text),)))
            for s in sequences
        ]
        return collate(rows).to(self.probes.prior.device)

    def tokenize(self, sequences: Sequence[SequenceToWrite], text: str) -> Tensor:
        """(sequences, tokens), without special tokens."""
        encoded = (self.sources[sequence.documents].encode(text) for sequence in sequences)
        return torch.tensor([ids[ends > 0].tolist() for ids, ends in encoded], device=self.probes.prior.device)

    def memory(self, sequences: Sequence[SequenceToWrite], batch: Batch) -> Tensor:
        """The encoder's states for `batch`, which is made of `sequences`."""
        if self.network.reads_request and batch.request.size(1):
            return self.network.encode(batch)
        if [sequence.documents for sequence in sequences] == list(self.sources):
            return self.plain_states  # not a copy, which is large where it holds keys and values
        rows = {documents: row for row, documents in enumerate(self.sources)}
        return self.plain_states[[rows[sequence.documents] for sequence in sequences], : batch.source.size(1)]

    @cached_property
    def plain_states(self) -> Tensor:
        """(inputs, source, hidden), the encoder's states without a request."""
        batch = self.batch(list(map(SequenceToWrite, self.sources)))
        states = self.network.encode(batch)
        self.probe_logits.update(zip(self.sources, self.probes.read_documents(states, batch.source_mask), strict=True))
        return states
