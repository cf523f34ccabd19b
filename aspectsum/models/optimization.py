"""The optimizer and its schedule."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from aspectsum.errors import require_at_least, require_one_of

OptimizerName = Literal["adamw", "adagrad"]

_OPTIMIZERS: dict[OptimizerName, Callable[..., Optimizer]] = {
    "adamw": torch.optim.AdamW,
    "adagrad": functools.partial(torch.optim.Adagrad, initial_accumulator_value=0.1),  # as See and others (2017)
}
_WARMUP_SHARE = 0.06
_LONGEST_WARMUP = 200


@dataclass(frozen=True)
class Optimization:
    """`Summarizer` describes the settings."""

    optimizer: OptimizerName
    learning_rate: float
    probe_learning_rate: float
    weight_decay: float
    warmup_steps: int | None
    linear_decay: bool
    max_grad_norm: float | None

    def __post_init__(self) -> None:
        require_one_of(_OPTIMIZERS, optimizer=self.optimizer)
        require_at_least(0, **{name: value for name, value in vars(self).items() if name != "optimizer"})

    def make_optimizer(self, network: nn.Module, heads: Iterable[nn.Parameter], fused: bool) -> Optimizer:
        """`heads` are the parameters of the probes and the losses, which start untrained."""
        groups = [
            {"params": [p for p in network.parameters() if p.dim() > 1], "weight_decay": self.weight_decay},
            {"params": [p for p in network.parameters() if p.dim() <= 1]},
            {"params": list(heads), "lr": self.probe_learning_rate},
        ]
        fused = fused and self.optimizer == "adamw"
        return _OPTIMIZERS[self.optimizer](groups, lr=self.learning_rate, weight_decay=0.0, fused=fused or None)

    def make_schedule(self, optimizer: Optimizer, steps: float) -> LambdaLR:
        """Linear warm-up, then linear decay to 0 at `steps`, which is infinite for a run with no set end."""
        warmup = self.warmup_steps
        if warmup is None:
            warmup = int(min(_WARMUP_SHARE * steps, _LONGEST_WARMUP))

        def factor(step: int) -> float:
            if step < warmup:
                return (step + 1) / (warmup + 1)
            if not self.linear_decay or math.isinf(steps):
                return 1.0
            return max(steps - step, 1) / max(steps - warmup, 1)

        return LambdaLR(optimizer, factor)
