"""Which rows go into which batch."""

import dataclasses
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from aspectsum.data.batches.batch import Batch, Encoded, collate, count
from aspectsum.data.batches.targets import Targets

# Lengths within this factor count as equal when shuffling, so that batches differ from epoch to epoch.
_BUCKET_RATIO = 1.1


def group_by_length(
    lengths: Sequence[int], batch_size: float, max_tokens: int, shuffle: random.Random | None = None, together: int = 1
) -> list[list[int]]:
    """Batches of indices with similar lengths, the longest first unless shuffled.

    A batch has at most `batch_size` rows and, padding included, `max_tokens` tokens. A row that is longer
    than that is a batch of its own. Every shuffle gives the same number of batches.

    Args:
        together: Give groups of this many batches' rows instead. `batch_size` is then a mean, and may be a fraction.
    """
    order = list(range(len(lengths)))
    if shuffle:
        shuffle.shuffle(order)
        longest = max(lengths)
        ceilings = {n: math.ceil(_BUCKET_RATIO ** math.ceil(math.log(n, _BUCKET_RATIO))) for n in set(lengths)}
        lengths = [min(longest, ceilings[length]) for length in lengths]
    order.sort(key=lambda index: -lengths[index])
    batches, start = [], 0
    while start < len(order):
        size = round(together * min(batch_size, max(1, max_tokens // lengths[order[start]])))
        batches.append(order[start : start + size])
        start += size
    if shuffle:
        shuffle.shuffle(batches)
    return batches


@dataclass(frozen=True)
class StepDivision:
    """An optimizer step has `accumulation` batches on each of `world_size` processes, of which this is `rank`."""

    accumulation: int = 1
    rank: int = 0
    world_size: int = 1


class Epoch:
    """One process's batches for one pass over the data.

    The optimizer steps are planned first, alike on every process, and their rows are then dealt out. So a step has
    the same rows however it is divided, each batch knows its step's totals, and all processes have as many batches.

    Args:
        seed: Decides the order, the reference that is drawn, and which requests are dropped.

    Attributes:
        dataset: The targets. Lightning's batch size finder stops at their number.
        start: The batch to begin with.
        done: How many batches have been handed out, counting those before `start`.
    """

    def __init__(
        self,
        targets: Targets,
        seed: str,
        *,
        batch_size: float,
        max_tokens: int,
        request_dropout: float = 0.0,
        share: StepDivision = StepDivision(),
    ) -> None:
        generator = random.Random(seed)
        self.dataset, self.share, self.request_dropout = targets.items, share, request_dropout
        self.ways = share.accumulation * share.world_size
        self.draws = np.random.default_rng(generator.getrandbits(64)).random((len(self.dataset), 2))
        self.steps = group_by_length(targets.sizes.row.tolist(), batch_size, max_tokens, generator, self.ways)
        self.start = self.done = 0

    def __len__(self) -> int:
        return len(self.steps) * self.share.accumulation

    def __iter__(self) -> Iterator[Batch]:
        first, skipped = divmod(self.start % len(self), self.share.accumulation)
        for number in range(first, len(self.steps)):
            rows = list(map(self._row, self.steps[number]))
            totals = count(rows)
            for turn in range(skipped if number == first else 0, self.share.accumulation):
                mine = rows[turn * self.share.world_size + self.share.rank :: self.ways]
                self.done = number * self.share.accumulation + turn + 1
                yield collate(mine, totals) if mine else dataclasses.replace(collate(rows[-1:], totals), filler=True)

    def _row(self, index: int) -> Encoded:
        item, (reference, request) = self.dataset[index], self.draws[index]
        row = item[int(reference * len(item))]
        return row.without_request() if request < self.request_dropout else row
