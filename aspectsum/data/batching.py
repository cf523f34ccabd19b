"""Which rows go into which batch."""

import math
import random
from collections.abc import Sequence

from torch.utils.data import Dataset

from aspectsum.data.batch import Batch, Encoded, collate, count

# Lengths within this factor count as equal when shuffling, so that batches differ from epoch to epoch.
_BUCKET_RATIO = 1.1


def group_by_length(
    lengths: Sequence[int], batch_size: int, max_tokens: int, shuffle: random.Random | None = None
) -> list[list[int]]:
    """Batches of indices with similar lengths, the longest first unless shuffled.

    A batch has at most `batch_size` rows and, padding included, `max_tokens` tokens. A row that is longer
    than that is a batch of its own. Every shuffle gives the same number of batches.
    """
    order = list(range(len(lengths)))
    if shuffle:
        shuffle.shuffle(order)
        longest = max(lengths)
        buckets = (math.ceil(math.log(length, _BUCKET_RATIO)) for length in lengths)
        lengths = [min(longest, math.ceil(_BUCKET_RATIO**bucket)) for bucket in buckets]
    order.sort(key=lambda index: -lengths[index])
    batches, start = [], 0
    while start < len(order):
        size = max(1, min(batch_size, max_tokens // lengths[order[start]]))
        batches.append(order[start : start + size])
        start += size
    if shuffle:
        shuffle.shuffle(batches)
    return batches


class Epoch(Dataset[Batch]):
    """One pass over the data, planned ahead so that each batch knows the totals of its optimizer step.

    Args:
        items: For each target, its encodings: one for each alternative reference.
        generator: Decides the order, the reference that is drawn, and which requests are dropped.
        accumulation: The batches in an optimizer step.
    """

    def __init__(
        self,
        items: Sequence[Sequence[Encoded]],
        generator: random.Random,
        *,
        batch_size: int,
        max_tokens: int,
        request_dropout: float = 0.0,
        accumulation: int = 1,
    ) -> None:
        lengths = [max(len(row.source) + len(row.target) for row in item) for item in items]
        groups = group_by_length(lengths, batch_size, max_tokens, generator)
        rows = [generator.choice(item) for item in items]
        rows = [row.without_request() if generator.random() < request_dropout else row for row in rows]
        self.batches = [[rows[index] for index in group] for group in groups]
        self.accumulation = accumulation

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> Batch:
        first = index - index % self.accumulation
        step = self.batches[first : first + self.accumulation]
        return collate(self.batches[index], count([row for batch in step for row in batch]))
