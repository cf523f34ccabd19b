"""Working on several processes."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch.distributed
from pytorch_lightning import Trainer
from pytorch_lightning.strategies import FSDPStrategy

from aspectsum.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def gather(own: T, trainer: Trainer | None) -> list[T]:
    """What each process passed, in the order of their ranks."""
    if trainer is None or trainer.world_size == 1 or not torch.distributed.is_initialized():
        return [own]
    gathered: list = [None] * trainer.world_size
    with torch.inference_mode(False):
        torch.distributed.all_gather_object(gathered, own)
    return gathered


def share_out(work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T], trainer: Trainer | None) -> list[R]:
    """Each process does `work` on its share of `items`, and gets all the results, in order and each once."""
    if trainer is None or not torch.distributed.is_initialized():
        return list(work(items))
    first, last = (len(items) * rank // trainer.world_size for rank in (trainer.global_rank, trainer.global_rank + 1))
    return list(itertools.chain(*gather(work(items[first:last]) if last > first else [], trainer)))


def is_sharded(trainer: Trainer) -> bool:
    return isinstance(trainer.strategy, FSDPStrategy)


def require_whole_weights(trainer: Trainer, what: str) -> None:
    """A search takes different steps on each process, so it cannot fetch weights from the others."""
    if is_sharded(trainer):
        raise InputError(f"FSDP is for training, not for {what}. Use --trainer.strategy ddp on the saved model.")
