"""A network's inference copy: in the precision asked for, and with the fastest linear layers at hand."""

import copy
from functools import cached_property
from typing import TypeVar

import torch
from torch import Tensor, nn

from aspectsum.decoding.linear import Linear, fast_linear, has_onednn
from aspectsum.decoding.settings import Precision
from aspectsum.errors import InputError

M = TypeVar("M", bound=nn.Module)


def resolve(precision: Precision, device: torch.device) -> Precision:
    """What "auto" stands for on `device`, here and now."""
    if precision in ("fp16", "int8") and not has_onednn(device):
        raise InputError(f"The precision {precision} needs an x86 CPU. Use auto, or load the model with device='cpu'.")
    if precision != "auto":
        return precision
    if torch.is_autocast_enabled(device.type) and torch.get_autocast_dtype(device.type) == torch.bfloat16:
        return "bf16"
    if has_onednn(device):
        return "fp16"
    return "bf16" if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"


def inference_copy(network: M, precision: Precision) -> M:
    """A copy of `network` in eval mode. It shares the weights that `precision` leaves as they are.

    If the network has a method `prepare_inference(precision)`, that is called on the copy, whose weights never change.
    """
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    replacements: dict[int, object] = {
        # Rotary frequencies are multiplied by the position, and so would their rounding errors be.
        id(buffer): buffer.to(torch.float32 if name.endswith("inv_freq") else dtype)
        for name, buffer in network.named_buffers()
        if buffer.is_floating_point()
    }
    for module in network.modules():
        # An LSTM's weights are left alone: cuDNN needs them in one block of memory, and few CPUs have a bf16 kernel.
        for weight in module.parameters(recurse=False):
            converted = weight.detach() if isinstance(module, nn.LSTM) else weight.detach().to(dtype)
            replacements[id(weight)] = nn.Parameter(converted, requires_grad=False)
    copied = copy.deepcopy(network, replacements).eval()
    if prepare := getattr(copied, "prepare_inference", None):
        prepare(precision)
    if has_onednn(next(network.parameters()).device):
        for module in list(copied.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Linear:
                    setattr(module, name, FastLinear(child, precision))
    return copied


class FastLinear(nn.Module):
    """Stands in for an nn.Linear, and has its attributes, since networks look at them."""

    def __init__(self, linear: nn.Linear, precision: Precision) -> None:
        super().__init__()
        self.weight, self.bias, self.precision = linear.weight, linear.bias, precision
        self.in_features, self.out_features = linear.in_features, linear.out_features

    @cached_property
    def kernel(self) -> Linear:
        """Made at the first call, so that a layer that is never used costs nothing."""
        return fast_linear(self.weight, self.bias, self.precision)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.kernel(inputs.reshape(-1, self.in_features)).view(*inputs.shape[:-1], self.out_features)
