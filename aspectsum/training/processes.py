"""Working on several processes."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch.distributed
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.strategies import DDPStrategy, FSDPStrategy
from torch import nn

from aspectsum.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def gather(value: T, trainer: Trainer | None) -> list[T]:
    """What each process passed, in the order of their ranks."""
    if trainer is None or trainer.world_size == 1 or not torch.distributed.is_initialized():
        return [value]
    gathered: list = [None] * trainer.world_size
    with torch.inference_mode(False):
        torch.distributed.all_gather_object(gathered, value)
    return gathered


def share_out(work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T], trainer: Trainer | None) -> list[R]:
    """Each process does `work` on its share of `items`, and gets all the results, in order and each once."""
    if trainer is None or not torch.distributed.is_initialized():
        return list(work(items))
    first, last = (len(items) * rank // trainer.world_size for rank in (trainer.global_rank, trainer.global_rank + 1))
    return list(itertools.chain(*gather(work(items[first:last]) if last > first else [], trainer)))


class ShardedLayers(FSDPStrategy):
    """Lightning's FSDP, with each layer of a transformer as a unit, so that only one is whole at a time."""

    def __init__(self, cpu_offload: bool = False) -> None:
        from transformers.modeling_layers import GradientCheckpointingLayer

        super().__init__(auto_wrap_policy={GradientCheckpointingLayer}, cpu_offload=cpu_offload)


def suit_strategy(model: LightningModule) -> None:
    strategy = model.trainer.strategy
    if isinstance(strategy, DDPStrategy):
        # A probe with no loss may get no gradient. Lightning takes this only in the strategy's constructor.
        strategy._ddp_kwargs.setdefault("find_unused_parameters", True)
    if isinstance(strategy, FSDPStrategy):
        model.strict_loading = False  # FSDP loads a checkpoint before any hook could bring it to today's format


def is_sharded(trainer: Trainer) -> bool:
    return isinstance(trainer.strategy, FSDPStrategy)


def named_parameters(model: nn.Module) -> Iterator[tuple[str, nn.Parameter]]:
    """Under every name that each has in a state dict, which leaves out the wrappers of FSDP."""
    for name, weight in model.named_parameters(remove_duplicate=False):
        yield re.sub(r"_(fsdp|checkpoint)_wrapped_module\.", "", name), weight


def require_whole_weights(trainer: Trainer, what: str) -> None:
    """Refuse work that takes other steps on each process, and so cannot fetch weights from the others."""
    if is_sharded(trainer):
        raise InputError(
            f"FSDP splits the weights, so it cannot serve {what}. Use one device or DDP, from a checkpoint."
        )
