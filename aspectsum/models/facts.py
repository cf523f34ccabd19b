"""What a model takes from its training data, beside its weights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aspectsum.data.batch import Encoded
from aspectsum.decoding import Decoding
from aspectsum.specs import Record


@dataclass
class Facts(Record):
    """Stored with the model.

    Attributes:
        min_tokens: The fewest tokens that one aspect, or an unlabelled summary, took.
        max_tokens: The tokens of the longest target.
        takes_requests: Whether training ever showed a request.
        trained_probes: The probes that a loss has taught.
    """

    aspects: list[str]
    min_tokens: int = 0
    max_tokens: int = 1
    takes_requests: bool = False
    trained_probes: Sequence[str] = ()

    def learn_from(self, rows: Sequence[Encoded], request_dropout: float, probes: Collection[str]) -> None:
        lengths = (row.aspect_lengths[row.aspect_lengths > 0] for row in rows)
        shortest = (np.min(own, initial=len(row.target) - 1) for row, own in zip(rows, lengths, strict=True))
        self.min_tokens = int(min(shortest))
        self.max_tokens = max(self.max_tokens, *(len(row.target) for row in rows))
        self.takes_requests |= request_dropout < 1 and any(len(row.request) for row in rows)
        self.trained_probes = sorted({*self.trained_probes, *probes})

    def complete(self, settings: Decoding) -> Decoding:
        """`settings`, with the length limits that it leaves open."""
        most = settings.max_tokens or max(self.max_tokens, (settings.min_tokens or 0) + 1)
        least = min(self.min_tokens, most) if settings.min_tokens is None else settings.min_tokens
        return replace(settings, min_tokens=least, max_tokens=most)
