"""The optimizer and its schedule."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Self

import torch
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from aspectsum.errors import require_at_least, require_one_of
from aspectsum.networks.interface import Network
from aspectsum.training.processes import named_parameters

OptimizerName = Literal["adamw", "adagrad"]

_OPTIMIZERS: dict[OptimizerName, Callable[..., Optimizer]] = {
    "adamw": torch.optim.AdamW,
    "adagrad": functools.partial(torch.optim.Adagrad, initial_accumulator_value=0.1),  # as See and others (2017)
}
_WARMUP_SHARE = 0.06
_LONGEST_WARMUP = 200


@dataclass(frozen=True)
class ParameterRoles:
    """What each parameter of a network is, by its name. It is noted early, since FSDP flattens the parameters."""

    by_name: Mapping[str, str]

    @classmethod
    def find(cls, network: Network) -> Self:
        fresh = set(network.fresh_parameters())
        return cls(
            {
                f"network.{name}": "fresh_" * (weight in fresh) + ("matrices" if weight.dim() > 1 else "vectors")
                for name, weight in named_parameters(network)
            }
        )

    def of(self, model: nn.Module) -> dict[str, list[nn.Parameter]]:
        """The model's parameters by role. The "heads" are those of the probes and the losses."""
        groups: dict[str, list[nn.Parameter]] = {"matrices": [], "vectors": [], "heads": []}
        for weight, name in {weight: name for name, weight in named_parameters(model)}.items():
            groups.setdefault(self.by_name.get(name, "heads"), []).append(weight)
        return groups


@dataclass(frozen=True)
class Optimization:
    """`Summarizer` describes the settings."""

    optimizer: OptimizerName
    learning_rate: float
    probe_learning_rate: float
    decoder_learning_rate: float
    weight_decay: float
    warmup_steps: int | None
    linear_decay: bool
    max_grad_norm: float | None

    def __post_init__(self) -> None:
        require_one_of(_OPTIMIZERS, optimizer=self.optimizer)
        require_at_least(0, **{name: value for name, value in vars(self).items() if name != "optimizer"})

    def make_optimizer(self, parameters: Mapping[str, list[nn.Parameter]], fused: bool) -> Optimizer:
        """`parameters` are by role. Whatever starts untrained has a rate of its own."""
        settings = {
            "matrices": {"weight_decay": self.weight_decay},
            "vectors": {},
            "heads": {"lr": self.probe_learning_rate},
            "fresh_matrices": {"lr": self.decoder_learning_rate, "weight_decay": self.weight_decay},
            "fresh_vectors": {"lr": self.decoder_learning_rate},
        }
        groups = [{"params": own, **settings[role]} for role, own in parameters.items()]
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
