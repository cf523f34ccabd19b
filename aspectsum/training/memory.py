"""Training within a budget of memory: a batch that would need more is computed in parts."""

import itertools
import math
from collections.abc import Callable

import numpy as np
import torch
from pytorch_lightning import Trainer
from torch import Tensor

from aspectsum.data.batches.batch import Batch
from aspectsum.networks.interface import Network
from aspectsum.training.processes import is_sharded

# A CPU is no faster with more. It is the same on every machine, since dropout depends on where a batch is cut.
_CPU_GB = 1.0


def split_batch(batch: Batch, network: Network, gigabytes: float | None, trainer: Trainer) -> list[Batch]:
    """Parts of about equal size, whose activations each take about `gigabytes` at most. A row is never cut."""
    if gigabytes is None:
        gigabytes = _CPU_GB if batch.source.is_cpu else math.inf
    if is_sharded(trainer):  # every process must run the same layers equally often
        return [batch]
    passes = 1 + network.reads_request  # the encoder probe reads the source again, without the request
    sizes = np.array([network.training_size(passes * len(row.source), len(row.target)) for row in batch.rows])
    rows = max(1.0, gigabytes * 2**30 / (4 * max(1, sizes.max())))
    if rows >= len(batch):
        return [batch]
    count = math.ceil(len(batch) / int(rows))
    bounds = [len(batch) * number // count for number in range(count + 1)]
    return [batch.part(slice(*pair)) for pair in itertools.pairwise(bounds)]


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
