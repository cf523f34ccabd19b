"""Training within a budget of memory: a batch that would need more is computed in parts."""

import itertools
import math
from collections.abc import Callable

import torch
from pytorch_lightning import Trainer
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.devices import release_freed_memory
from aspectsum.networks.interface import Network
from aspectsum.training.processes import is_sharded

# A CPU is no faster with more. It is the same on every machine, since dropout depends on where a batch is cut.
_CPU_GB = 1.0
# The heap's unused pages go back to the system once this many gigabytes of activations have passed, or batches.
_RELEASE_GB, _RELEASE_BATCHES = 0.5, 16


def split_batch(batch: Batch, network: Network, gigabytes: float | None, trainer: Trainer) -> list[Batch]:
    """Parts of about equal size, whose activations each take about `gigabytes` at most. A row is never cut."""
    if gigabytes is None:
        gigabytes = _CPU_GB if batch.source.is_cpu else math.inf
    if is_sharded(trainer):  # every process must run the same layers equally often
        return [batch]
    rows = max(1.0, gigabytes / max(_gigabytes_by_row(batch, network)))
    if rows >= len(batch):
        return [batch]
    count = math.ceil(len(batch) / int(rows))
    bounds = [len(batch) * number // count for number in range(count + 1)]
    return [batch.part(slice(*pair)) for pair in itertools.pairwise(bounds)]


def _gigabytes_by_row(batch: Batch, network: Network) -> list[float]:
    passes = 1 + network.reads_request  # the encoder probe reads the source again, without the request
    return [4 * max(1, network.training_size(passes * len(row.source), len(row.target))) / 2**30 for row in batch.rows]


class Heap:
    """Each batch's activations leave gaps that the next ones do not fit, so the process grows by gigabytes.

    Taking released pages back costs about as much as they are large. So that is done in step with the work.
    """

    def __init__(self) -> None:
        self._gigabytes, self._batches = 0.0, 0

    def make_room(self, batch: Batch, network: Network) -> None:
        if self._gigabytes >= _RELEASE_GB or self._batches == _RELEASE_BATCHES:
            release_freed_memory()
            self._gigabytes, self._batches = 0.0, 0
        self._gigabytes += sum(_gigabytes_by_row(batch, network)) if batch.source.is_cpu else 0
        self._batches += 1


def loss_in_parts(parts: list[Batch], loss_of: Callable[[Batch], Tensor], trainer: Trainer, index: int) -> Tensor:
    """The sum of the parts' losses, for `training_step` to return. All but the last have had their backward pass.

    Lightning runs the last one's, so several processes exchange their gradients once, as they would for one batch.
    """
    if len(parts) == 1:
        return loss_of(parts[0])
    model, accumulation = trainer.lightning_module, trainer.accumulate_grad_batches
    if index % accumulation == 0:
        model.zero_grad()
    earlier = []
    for part in parts[:-1]:
        loss = loss_of(part)
        with torch.autocast(model.device.type, enabled=False):
            trainer.strategy.backward(loss / accumulation, trainer.optimizers[0])
        earlier.append(loss.detach())
    loss = loss_of(parts[-1]) + sum(earlier)

    # Lightning clears the gradients between `training_step` and the backward pass, so they are put aside until then.
    gradients = {weight: weight.grad for weight in model.parameters()}
    model.zero_grad()

    def put_back(_: Tensor) -> None:
        while gradients:
            weight, gradient = gradients.popitem()
            weight.grad = gradient

    loss.register_hook(put_back)
    return loss


class PartMeans:
    """The means to log for a batch, from those of its parts."""

    def __init__(self) -> None:
        self._sums: dict[str, tuple[Tensor | int, int]] = {}

    def add(self, name: str, mean: Tensor, count: int) -> Tensor:
        """The mean over this part and the earlier ones."""
        earlier, counted = self._sums.get(name, (0, 0))
        total = earlier + mean.detach().float() * count
        self._sums[name] = total, counted + count
        return total / (counted + count)
