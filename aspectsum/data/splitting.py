"""Holding examples back."""

import random
from collections.abc import Sequence

from aspectsum.data.example import Example
from aspectsum.errors import InputError


def identity(example: Example) -> int:
    """Equal for examples with the same documents, in whatever order, case or spacing."""
    return hash(frozenset(" ".join(text.casefold().split()) for text in example.documents))


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """The examples to train on, and a seeded share of them to validate on. Those of one identity stay together."""
    keys = list(map(identity, examples))
    groups = list(dict.fromkeys(keys))
    if share and len(groups) < 2:
        raise InputError(
            "Holding out validation data takes at least two examples with different documents. "
            "Add examples, give `val`, or set `val_share` to 0."
        )
    size = min(max(1, round(share * len(groups))), len(groups) - 1) if share else 0
    held = set(random.Random(seed).sample(groups, size))
    pairs = list(zip(examples, keys, strict=True))
    return [e for e, key in pairs if key not in held], [e for e, key in pairs if key in held]


def sample(examples: Sequence[Example], size: int, seed: int) -> list[Example]:
    """A seeded choice of at most `size` examples, in their order."""
    chosen = random.Random(seed).sample(range(len(examples)), min(size, len(examples)))
    return [examples[index] for index in sorted(chosen)]
