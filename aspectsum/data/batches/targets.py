"""A split as a model has encoded it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from aspectsum.data.aspects import Aspects
from aspectsum.data.batches.batch import Encoded, Ids
from aspectsum.data.example import Example

#: One target's encodings: one for each alternative reference.
Item = Sequence[Encoded]


class Encoder(Protocol):
    """What a model gives the DataModule, which knows no tokenizer."""

    aspects: Aspects
    request_dropout: float

    @property
    def fingerprint(self) -> str:
        """Equal for two encoders only if they encode alike."""

    def items(self, example: Example) -> list[list[Encoded]]:
        """One for each target of the example."""


class Lengths(NamedTuple):
    """Of each target, in tokens. Planning an epoch and describing the data need no more than these.

    Attributes:
        row: The source and the longest of its references together.
        summary: The target before any cut.
        request: In parts.
    """

    row: Ids
    source: Ids
    source_cut: Ids
    target: Ids
    summary: Ids
    shortest_part: Ids
    request: Ids


def measure(item: Item) -> tuple[int, ...]:
    """One target's entry in each field of `Lengths`."""
    row, lengths = item[0], item[0].aspect_lengths
    longest = len(row.source) + max(len(each.target) for each in item)
    shortest = int(lengths[lengths > 0].min(initial=len(row.target) - 1))
    return longest, len(row.source), row.source_cut, len(row.target), row.summary_length, shortest, len(row.request)


@dataclass
class Targets:
    """The items, in memory or on disk, and their sizes."""

    items: Sequence[Item]
    sizes: Lengths

    @classmethod
    def of(cls, items: Sequence[Item]) -> Self:
        return cls(items, Lengths(*np.array(list(map(measure, items)), dtype=np.int32).T))
