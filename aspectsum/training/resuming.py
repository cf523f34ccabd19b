"""What a checkpoint holds beside Lightning's own entries, so that a run goes on as it was."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.callbacks import BaseFinetuning
from torch import Tensor, nn

from aspectsum.data.datamodule import callbacks_of
from aspectsum.errors import InputError
from aspectsum.training.processes import is_sharded, named_parameters
from aspectsum.training.steps import require_finite

_FROZEN = "frozen"
_UNMERGED = "unmerged_state_dict"


def complete_checkpoint(
    model: LightningModule, checkpoint: dict[str, Any], plain_state_dict: Callable[..., Any]
) -> None:
    """Give it weights that `load` opens, and note which are frozen. Weights that are not finite are refused."""
    sums = torch.stack([weight.detach().float().sum() for weight in model.parameters()])
    require_finite(sums, "A weight", model.trainer)
    checkpoint[_FROZEN] = frozen_names(model)
    state = checkpoint["state_dict"]
    if not is_sharded(model.trainer):
        checkpoint["state_dict"] = plain_state_dict(model, state)
        if checkpoint["state_dict"].keys() != state.keys():  # the optimizer's state is that of the adapters
            checkpoint[_UNMERGED] = state
    elif state:  # FSDP gives tied weights a copy each
        first: dict[Tensor, str] = {}
        state.update({name: state[first.setdefault(weight, name)] for name, weight in named_parameters(model)})


def fitting_state(
    model: nn.Module, checkpoint: Mapping[str, Any], weights: Mapping[str, Tensor], resuming: bool
) -> Mapping[str, Tensor] | None:
    """The checkpoint's state dict, if it fits the modules that `model` has. `weights` are its plain ones."""
    state = checkpoint.get(_UNMERGED, weights)
    stored, current = ({name: weight.shape for name, weight in each.items()} for each in (state, model.state_dict()))
    if stored != current and resuming and len(state) != len(weights):
        raise InputError("This run had adapters. To resume it, give the model the same ones before `fit`.")
    return state if stored == current else None


def freeze_as_before(model: LightningModule, checkpoint: Mapping[str, Any]) -> None:
    if callbacks_of(model.trainer, BaseFinetuning):  # it has frozen again what it had unfrozen
        model.requires_grad_(True)
    freeze(model, checkpoint.get(_FROZEN, ()))


def frozen_names(model: nn.Module) -> list[str]:
    return [name for name, weight in named_parameters(model) if not weight.requires_grad]


def freeze(model: nn.Module, names: Iterable[str]) -> None:
    weights = dict(named_parameters(model))
    for name in weights.keys() & names:
        weights[name].requires_grad_(False)
