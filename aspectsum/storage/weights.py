"""From a model to the tensors that are stored, and back."""

import copy
import sys
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from aspectsum.errors import InputError
from aspectsum.networks.adapters import BUILT_IN, is_adapter, merged


def plain_state_dict(model: nn.Module, state: Mapping[str, Tensor] | None = None) -> dict[str, Tensor]:
    """The state dict that `model` would have with no compiled part, and with peft's adapters merged.

    The model is not changed. Only the layers that have an adapter are copied. The adapter of the setting `lora`
    stays as it is, so that the model can be fitted further.

    Args:
        state: A state dict of `model` to convert in place of its current one, such as averaged weights.
    """
    state = dict(model.state_dict() if state is None else state)
    plain, wrapper = dict(state), None
    for name, module in model.named_modules(remove_duplicate=False):
        prefix = f"{name}." if name else ""
        if (wrapper is not None and prefix.startswith(wrapper)) or not _is_wrapper(module):
            continue
        wrapper = prefix
        inside = {key.removeprefix(prefix): plain.pop(key) for key in state if key.startswith(prefix)}
        plain |= {prefix + key: tensor for key, tensor in _unwrapped(module, inside).items()}
    return plain


def without_wrappers(model: nn.Module) -> Any:
    """The model inside the wrappers of torch.compile and of peft, if it has any."""
    while name := _wrapped_name(model):
        model = model.get_submodule(name)
    return model


def _is_wrapper(module: Any) -> bool:
    return _wrapped_name(module) is not None or (is_adapter(module) and BUILT_IN not in module.active_adapters)


def _wrapped_name(module: nn.Module) -> str | None:
    """The name of the model inside, if `module` only wraps one."""
    if "peft" in sys.modules:
        from peft import PeftModel
        from peft.tuners.tuners_utils import BaseTuner

        if isinstance(module, PeftModel) and module.active_peft_config.is_prompt_learning:
            raise InputError("A learned prompt cannot be merged into the weights, so it cannot be saved. Use LoRA.")
        if isinstance(module, PeftModel | BaseTuner):
            return "base_model" if isinstance(module, PeftModel) else "model"
    # torch.compile's wrapper has no public class, and this is the name that it puts in a state dict.
    return "_orig_mod" if "_orig_mod" in dict(module.named_children()) else None


def _unwrapped(wrapper: nn.Module, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    if name := _wrapped_name(wrapper):
        inside = {key.removeprefix(f"{name}."): tensor for key, tensor in state.items()}
        return plain_state_dict(wrapper.get_submodule(name), inside)
    layer: Any = copy.deepcopy(wrapper)
    layer.load_state_dict(state)
    return merged(layer, next(layer.parameters()).dtype).state_dict()


def assign_weights(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Give the module these very tensors, without a copy, and tied exactly as they were when saved."""
    parameters = dict(module.named_parameters(remove_duplicate=False))
    state = {name: nn.Parameter(tensor) if name in parameters else tensor for name, tensor in weights.items()}
    state |= {name: state[original] for name, original in tied_names(weights).items()}
    try:
        module.load_state_dict(state, assign=True)
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()
        raise WeightsError(f"The saved weights do not fit the model's settings: {cause:.200}") from error


class WeightsError(InputError):
    """The stored tensors are not those that the model has room for."""


def tied_names(weights: Mapping[str, Tensor]) -> dict[str, str]:
    """For each tensor that is another name for an earlier one, that one's name."""
    first: dict[tuple[int, torch.Size], str] = {}
    originals = {name: first.setdefault((t.data_ptr(), t.shape), name) for name, t in weights.items() if t.numel()}
    return {name: original for name, original in originals.items() if name != original}
