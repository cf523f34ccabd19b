"""A network's inference copy: in the precision asked for, and with the fastest linear layers at hand.

On an x86 CPU those are PyTorch's oneDNN kernels, which are what torch.compile and torchao lower to. Calling
them directly needs no compiler; without one, torchao's int8 layers are no faster than fp32 on a few rows.
"""

import copy
from typing import TypeVar

import torch
from torch import Tensor, nn

from aspectsum.decoding.settings import Precision
from aspectsum.errors import InputError

M = TypeVar("M", bound=nn.Module)

# A layer that keeps being called on few rows is bound by reading its weights, and reads them about twice as fast
# in the kernel's own layout. That copy costs as much as it saves in some dozens of calls, so it is made only then.
_FEW_ROWS = 128
_CALLS_BEFORE_PACKING = 32


def resolve(precision: Precision, device: torch.device) -> Precision:
    """What "auto" stands for on `device`, here and now."""
    if precision == "int8" and not has_onednn(device):
        raise InputError("The precision int8 needs an x86 CPU. Use auto, or load the model with device='cpu'.")
    if precision != "auto":
        return precision
    if torch.is_autocast_enabled(device.type) and torch.get_autocast_dtype(device.type) == torch.bfloat16:
        return "bf16"
    return "bf16" if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"


def inference_copy(network: M, precision: Precision) -> M:
    """A copy of `network` in eval mode. It shares the weights that `precision` leaves as they are."""
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    replacements: dict[int, object] = {id(buffer): buffer.to(dtype) for buffer in _floating_buffers(network)}
    for module in network.modules():
        # An LSTM's weights are left alone: cuDNN needs them in one block of memory, and few CPUs have a bf16 kernel.
        for weight in module.parameters(recurse=False):
            converted = weight.detach() if isinstance(module, nn.LSTM) else weight.detach().to(dtype)
            replacements[id(weight)] = nn.Parameter(converted, requires_grad=False)
    copied = copy.deepcopy(network, replacements).eval()
    if has_onednn(next(network.parameters()).device) and (precision != "bf16" or _has_onednn_bf16()):
        for module in list(copied.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Linear:
                    setattr(module, name, Int8Linear(child) if precision == "int8" else OneDnnLinear(child))
    return copied


class _LinearReplacement(nn.Module):
    """Has the attributes of the nn.Linear that it replaces, since networks look at them."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.in_features, self.out_features = linear.in_features, linear.out_features


class OneDnnLinear(_LinearReplacement):
    """An nn.Linear without gradients."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear)
        self.operand: Tensor = linear.weight.detach()
        self.calls = 0

    def forward(self, inputs: Tensor) -> Tensor:
        if (rows := inputs.numel() // inputs.size(-1)) <= _FEW_ROWS:
            self.calls += 1
            if self.calls == _CALLS_BEFORE_PACKING:
                self.operand = torch.ops.mkldnn._reorder_linear_weight(self.operand, max(rows, 16))
        return torch.ops.mkldnn._linear_pointwise(inputs, self.operand, self.bias, "none", [], "")


class Int8Linear(_LinearReplacement):
    """An nn.Linear in 8 bits: weights scaled for each output, and inputs scaled for each row as they come."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear)
        # Without VNNI, the kernel adds pairs of products in 16 bits, where full 8-bit weights would overflow.
        scales = _row_scales(linear.weight, 127 if torch.cpu._is_vnni_supported() else 63)
        self.packed = torch.ops.onednn.qlinear_prepack((linear.weight / scales).round_().to(torch.int8), None)
        self.scales = scales.flatten()
        self.zeros = torch.zeros(len(scales), dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        scales = _row_scales(inputs, 127)
        # Unsigned, around 128: the kernel for signed inputs is a thousand times slower. The half rounds.
        levels = (inputs / scales).add_(128.5).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs.mul_(scales) if self.bias is None else torch.addcmul(self.bias, outputs, scales, out=outputs)


def _row_scales(matrix: Tensor, levels: int) -> Tensor:
    return matrix.abs().amax(dim=-1, keepdim=True).clamp_(min=1e-12).div_(levels)


def _floating_buffers(network: nn.Module) -> list[Tensor]:
    return [buffer for buffer in network.buffers() if buffer.is_floating_point()]


def has_onednn(device: torch.device) -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _has_onednn_bf16() -> bool:
    return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
