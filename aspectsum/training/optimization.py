"""The optimizer and its schedule."""

import functools
import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import BaseFinetuning
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from aspectsum.data.datamodule import AspectDataModule, callbacks_of
from aspectsum.errors import require_at_least, require_one_of
from aspectsum.networks.interface import Network
from aspectsum.training.processes import is_sharded, named_parameters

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

    def of(self, model: nn.Module, with_frozen: bool = True) -> dict[str, list[nn.Parameter]]:
        """The model's parameters by role. The "heads" are those of the probes and the losses."""
        groups: dict[str, list[nn.Parameter]] = {"matrices": [], "vectors": [], "heads": []}
        for weight, name in {weight: name for name, weight in named_parameters(model)}.items():
            if with_frozen or weight.requires_grad:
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

    def make_optimizer(self, trainer: Trainer, roles: ParameterRoles) -> Optimizer:
        """Whatever starts untrained has a rate of its own."""
        # A fine-tuning callback adds the weights that it unfreezes.
        parameters = roles.of(trainer.lightning_module, with_frozen=not callbacks_of(trainer, BaseFinetuning))
        settings = {
            "matrices": {"weight_decay": self.weight_decay},
            "vectors": {},
            "heads": {"lr": self.probe_learning_rate},
            "fresh_matrices": {"lr": self.decoder_learning_rate, "weight_decay": self.weight_decay},
            "fresh_vectors": {"lr": self.decoder_learning_rate},
        }
        groups = [{"params": weights, "name": role, **settings[role]} for role, weights in parameters.items()]
        # Under a gradient scaler, a fused optimizer unscales for itself, which is too late for clipping.
        fused = self.optimizer == "adamw" and getattr(trainer.precision_plugin, "scaler", None) is None
        return _OPTIMIZERS[self.optimizer](groups, lr=self.learning_rate, weight_decay=0.0, fused=fused or None)

    def clip(self, trainer: Trainer, limit: float | None, algorithm: str | None) -> None:
        """Lightning's clipping refuses a fused optimizer under mixed precision, and a norm under FSDP."""
        model: Any = trainer.model
        if not (limit := self.max_grad_norm if limit is None else limit):
            return
        if algorithm == "value":
            torch.nn.utils.clip_grad_value_(model.parameters(), limit)
        elif is_sharded(trainer):
            model.clip_grad_norm_(limit)
        else:
            torch.nn.utils.clip_grad_norm_(model.parameters(), limit)


class Schedule(LRScheduler):
    """Linear warm-up, then linear decay to 0 at `steps`, which is infinite for a run with no set end.

    Each group's peak is its `initial_lr`, so a group may be added, or its peak changed, during a run.
    """

    def __init__(self, optimizer: Optimizer, settings: Optimization, steps: float) -> None:
        self.warmup_steps, self.linear_decay, self.steps = settings.warmup_steps, settings.linear_decay, steps
        super().__init__(optimizer)

    def get_lr(self) -> list[Any]:
        return [group.setdefault("initial_lr", group["lr"]) * self._factor() for group in self.optimizer.param_groups]

    def step(self, epoch: int | None = None) -> None:
        if self.last_epoch:
            return super().step(epoch)
        with warnings.catch_warnings():  # a gradient scaler skips its first steps, which torch takes for a mistake
            warnings.filterwarnings("ignore", "Detected call of `lr_scheduler.step")
            return super().step(epoch)

    def set_length(self, steps: float) -> None:
        self.steps = steps
        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
            group["lr"] = rate

    def _factor(self) -> float:
        step, warmup = self.last_epoch, self.warmup_steps
        if warmup is None:
            warmup = int(min(_WARMUP_SHARE * self.steps, _LONGEST_WARMUP))
        if step < warmup:
            return (step + 1) / (warmup + 1)
        if not self.linear_decay or math.isinf(self.steps):
            return 1.0
        return max(self.steps - step, 1) / max(self.steps - warmup, 1)


def replan(trainer: Trainer, data: AspectDataModule) -> None:
    """A checkpoint or a tuner may have changed the run since the optimizer was made."""
    # A run that resumes in mid-epoch skips the hook in which Lightning's scheduler sets this.
    trainer.accumulate_grad_batches = data.accumulation(trainer.current_epoch)
    for config in trainer.lr_scheduler_configs:
        if isinstance(config.scheduler, Schedule):
            config.scheduler.set_length(planned_steps(trainer, data))


def planned_steps(trainer: Trainer, data: AspectDataModule) -> float:
    """The optimizer steps of the whole run. Lightning's estimate takes every epoch's accumulation to be the first's."""
    most = math.inf if trainer.max_steps == -1 else trainer.max_steps
    if trainer.max_epochs is None or trainer.max_epochs == -1:
        return most
    limit, steps_with = trainer.limit_train_batches, dict[int, int]()
    accumulations = [data.accumulation(epoch) for epoch in range(trainer.max_epochs)]
    for accumulation in set(accumulations):
        batches = len(data.plan(accumulations.index(accumulation)))
        batches = min(batches, limit) if isinstance(limit, int) else int(batches * limit)
        steps_with[accumulation] = math.ceil(batches / accumulation)
    return min(most, sum(steps_with[accumulation] for accumulation in accumulations))
