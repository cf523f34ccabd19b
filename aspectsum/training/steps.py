"""What surrounds a step of the Trainer: its random numbers, and the check for NaN."""

import contextlib
import random
from collections.abc import Iterator

import torch
from pytorch_lightning import Trainer
from torch import Tensor

from aspectsum.errors import InputError
from aspectsum.training.processes import gather


@contextlib.contextmanager
def seeded(trainer: Trainer, seed: int, batch_index: int) -> Iterator[None]:
    """Dropout follows from the seed, the batch and the rank alone, so a resumed run draws what it would have."""
    seed = random.Random(f"{seed} {trainer.current_epoch} {batch_index} {trainer.global_rank}").getrandbits(63)
    device = trainer.strategy.root_device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.manual_seed(seed)
        yield


def require_finite(values: Tensor, what: str, trainer: Trainer) -> None:
    if not all(gather(bool(values.isfinite().all()), trainer)):
        raise InputError(
            f"{what} is not finite at step {trainer.global_step}, so training stops; earlier checkpoints are "
            "intact. Lower the learning rate, or use the precision bf16-mixed or 32-true."
        )
