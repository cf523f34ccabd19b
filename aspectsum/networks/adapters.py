"""Merging peft's adapters into the weights that they change."""

import copy
import sys
from typing import Any, TypeVar

import torch
from torch import nn

M = TypeVar("M", bound=nn.Module)

#: The name of the adapter that the setting `lora` adds. Unlike any other, it is saved apart from the weights.
BUILT_IN = "aspectsum"


def is_adapter(module: nn.Module) -> bool:
    if "peft" not in sys.modules:  # it takes a second to import
        return False
    from peft.tuners.tuners_utils import BaseTunerLayer
    from peft.utils.other import AuxiliaryTrainingWrapper

    return isinstance(module, BaseTunerLayer | AuxiliaryTrainingWrapper)


def merged(module: M, dtype: torch.dtype = torch.float32) -> M:
    """`module` with plain layers in place of its adapters, and their weights in `dtype`.

    `module` is not changed. The result shares the memory of all other weights with it.
    """
    if not any(map(is_adapter, module.modules())):
        return module
    shared = {id(weight): nn.Parameter(weight.detach(), requires_grad=False) for weight in module.parameters()}
    return _merge(copy.deepcopy(module, shared), dtype)


def _merge(module: Any, dtype: torch.dtype) -> Any:
    if not is_adapter(module):
        for name, child in module.named_children():
            setattr(module, name, _merge(child, dtype))
        return module
    for weight in module.parameters():  # peft adds in place, and in the dtype that it finds
        weight.data = weight.data.to(torch.float32, copy=True)
    is_active = not module.disable_adapters
    if hasattr(module, "unload_and_optionally_merge_module"):
        return module.unload_and_optionally_merge_module(is_active, safe_merge=False, adapter_names=None).to(dtype)
    if is_active and not module.merged:
        module.merge()
    return module.get_base_layer().to(dtype)
