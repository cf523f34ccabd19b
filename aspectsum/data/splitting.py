"""Holding examples back."""

import hashlib
import random
from collections.abc import Sequence
from typing import NamedTuple

from aspectsum.data.example import Example
from aspectsum.errors import InputError


class ExampleMetadata(NamedTuple):
    """What splitting and checking need of an example: little enough to hold for a corpus of any size.

    Attributes:
        documents: Sorted digests, equal for the same documents in whatever order, case or spacing.
    """

    documents: tuple[int, ...]
    plan: tuple[str, ...]
    absent: tuple[str, ...]
    request: tuple[str, ...]
    has_summary: bool


def metadata_of(example: Example) -> ExampleMetadata:
    texts = (" ".join(text.casefold().split()).encode() for text in example.documents)
    digests = {int.from_bytes(hashlib.sha256(text).digest()[:8], signed=True) for text in texts}
    return ExampleMetadata(
        tuple(sorted(digests)), example.plan, example.absent, example.aspects or (), bool(example.summary)
    )


def hold_out(metadata: Sequence[ExampleMetadata], share: float, seed: int) -> tuple[list[int], list[int]]:
    """The indices to train on, and a seeded share to validate on. Examples with the same documents stay together."""
    keys = [example.documents for example in metadata]
    groups = list(dict.fromkeys(keys))
    if share and len(groups) < 2:
        raise InputError(
            "Holding out validation data takes at least two examples with different documents. "
            "Add examples, give `val`, or set `val_share` to 0."
        )
    size = min(max(1, round(share * len(groups))), len(groups) - 1) if share else 0
    held = set(random.Random(seed).sample(groups, size))
    return [n for n, key in enumerate(keys) if key not in held], [n for n, key in enumerate(keys) if key in held]


def sample(count: int, size: int, seed: int) -> list[int]:
    """A seeded choice of at most `size` of `count` indices, in their order."""
    return sorted(random.Random(seed).sample(range(count), min(size, count)))
