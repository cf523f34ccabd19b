"""The fastest linear layer that a machine has, for inference.

On an x86 CPU that is one of the oneDNN and FBGEMM kernels that ship with PyTorch. They have no public name, but calling
them directly needs no compiler, and without one, torchao's int8 layers are no faster than fp32 on a few rows.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aspectsum.decoding.settings import Precision
from aspectsum.devices import large_zeros

#: From (rows, inputs) to (rows, outputs).
Linear = Callable[[Tensor], Tensor]
#: On few rows a layer is bound by reading its weights, and some layouts are read faster. A copy in such a layout
#: costs as much as it saves in some dozens of calls, so it is made only after these many.
CALLS_BEFORE_COPYING = 32


def fast_linear(weight: Tensor, bias: Tensor | None, precision: Precision) -> Linear:
    """inputs Wᵀ + b, without gradients. The weights are already in bf16 if that is the precision."""
    weight, bias = weight.detach(), None if bias is None else bias.detach()
    if not has_onednn(weight.device) or (precision == "bf16" and not has_bf16()):
        return functools.partial(functional.linear, weight=weight, bias=bias)
    if precision == "int8":
        return (FbgemmInt8 if _prefers_fbgemm() else OneDnnInt8)(weight, bias)
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return (PackedLinear if has_avx512 or precision == "bf16" else Avx2Linear)(weight, bias)


def has_onednn(device: torch.device) -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def has_bf16() -> bool:
    """Whether oneDNN has bf16 kernels for this CPU."""
    return has_onednn(torch.device("cpu")) and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _prefers_fbgemm() -> bool:
    """Without VNNI it is twice as fast as oneDNN on a few rows. PyTorch means to remove it one day."""
    is_there = hasattr(torch, "_make_per_channel_quantized_tensor") and hasattr(torch.ops.quantized, "linear_prepack")
    return is_there and torch.backends.quantized.engine in ("x86", "fbgemm") and not torch.cpu._is_vnni_supported()


class PackedLinear:
    """oneDNN, which with AVX-512 is about twice as fast as PyTorch's default, and on few rows with packed weights."""

    FEW_ROWS = 128

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self.bias, self.calls = weight, bias, 0
        self.product = _unwrapped(torch.ops.mkldnn._linear_pointwise)

    def __call__(self, inputs: Tensor) -> Tensor:
        if inputs.size(0) <= self.FEW_ROWS:
            self.calls += 1
            if self.calls == CALLS_BEFORE_COPYING:
                self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, max(len(inputs), 16))
        return self.product(inputs, self.weight, self.bias, "none", [], "")


class Avx2Linear:
    """With AVX2 alone, the fastest way depends on the number of rows.

    Few rows take (W inputsᵀ)ᵀ, so that the kernel rearranges the inputs and not the weights. That is oneDNN's kernel,
    but for four rows, where PyTorch's default one wins. A single row is fastest with a transposed copy of the weights.
    """

    FEW_ROWS, BLOCK = 32, 768

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        # Weights that are mapped from a file start anywhere, and on few rows that halves the default kernel's speed.
        if weight.data_ptr() % 64 or not weight.is_contiguous():
            weight = large_zeros(weight, *weight.shape).copy_(weight)
        self.weight, self.bias, self.single_calls = weight, bias, 0
        self.transposed = self.weight.T
        self.product = _unwrapped(torch.ops.mkldnn._linear_pointwise)

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = inputs.size(0)
        if rows == 1:
            self.single_calls += 1
            if self.single_calls == CALLS_BEFORE_COPYING:
                self.transposed = self.transposed.contiguous()
            outputs = torch.mm(inputs, self.transposed)
        elif rows == 4:
            outputs = torch.mm(self.weight, inputs.T).T.contiguous()
        elif 0 < rows <= self.FEW_ROWS:
            outputs = self.product(self.weight, inputs.contiguous(), None, "none", [], "").T.contiguous()
        elif len(self.weight) > 8 * self.BLOCK:  # a whole vocabulary would not stay in the cache
            outputs = inputs.new_empty(rows, len(self.weight))
            for weights, block in zip(self.weight.split(self.BLOCK), outputs.split(self.BLOCK, 1), strict=True):
                torch.mm(inputs, weights.T, out=block)
        else:
            outputs = torch.mm(inputs, self.weight.T)
        return outputs if self.bias is None else outputs.add_(self.bias)


class AfterRelu:
    """For a layer on a CPU whose inputs are mostly 0, as after T5's ReLU.

    It reads only the weights of the other inputs, which in fp32 is faster than reading all of them in int8.
    """

    MOST_NONZERO = 0.15

    def __init__(self, weight: Tensor) -> None:
        self.by_input = weight.detach().T.contiguous()

    def __call__(self, inputs: Tensor) -> Tensor:
        values, width = inputs.numpy().ravel(), inputs.size(1)
        places = np.flatnonzero(values != 0)  # several times as fast as in PyTorch
        if len(places) > self.MOST_NONZERO * len(values):
            return torch.mm(inputs, self.by_input)
        row_starts = places.searchsorted(np.arange(0, len(values), width))
        columns, starts, factors = map(torch.from_numpy, (places % width, row_starts, values[places]))
        return functional.embedding_bag(columns, self.by_input, starts, mode="sum", per_sample_weights=factors)


class _Int8:
    """Weights are scaled for each output, and inputs for each row as they come, so no row depends on another."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        # Without VNNI, the kernels add pairs of products in 16 bits, where full 8-bit weights would overflow.
        scales = _largest(weight) / (127 if torch.cpu._is_vnni_supported() else 63)
        levels = torch.empty(weight.shape, dtype=torch.int8)
        for block, block_scales, block_levels in zip(*(t.split(256) for t in (weight, scales, levels)), strict=True):
            block_levels.copy_((block / block_scales).round_())  # in blocks that stay in the cache
        self.product = self.pack(levels, scales.flatten(), torch.zeros(len(scales), dtype=torch.long))
        self.bias = bias

    def pack(self, levels: Tensor, scales: Tensor, zeros: Tensor) -> Linear:
        """The product with inputs between -1 and 1, which it may overwrite."""
        raise NotImplementedError

    def __call__(self, inputs: Tensor) -> Tensor:
        scales = _largest(inputs)
        outputs = self.product(inputs / scales)
        return outputs.mul_(scales) if self.bias is None else torch.addcmul(self.bias, outputs, scales, out=outputs)


class OneDnnInt8(_Int8):
    def pack(self, levels: Tensor, scales: Tensor, zeros: Tensor) -> Linear:
        packed = torch.ops.onednn.qlinear_prepack(levels, None)

        def product(inputs: Tensor) -> Tensor:
            # Unsigned, around 128: the kernel for signed inputs is a thousand times slower. The half rounds.
            unsigned = inputs.mul_(127).add_(128.5).to(torch.uint8)
            return torch.ops.onednn.qlinear_pointwise(
                unsigned, 1 / 127, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
            )

        return product


class FbgemmInt8(_Int8):
    def pack(self, levels: Tensor, scales: Tensor, zeros: Tensor) -> Linear:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that quantized tensors are deprecated
            quantized = torch._make_per_channel_quantized_tensor(levels, scales.double(), zeros, 0)
        packed = torch.ops.quantized.linear_prepack(quantized, None)
        kernel = _unwrapped(torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32)
        return lambda inputs: kernel(inputs, 1 / 127, 128, packed)


def _unwrapped(operator: Any) -> Callable[..., Tensor]:
    """The operator without its Python wrapper, whose checks take as long as a small product."""
    return getattr(operator.default, "_op", operator)


def _largest(matrix: Tensor) -> Tensor:
    """(rows, 1), each row's largest magnitude."""
    return matrix.abs().amax(-1, True).clamp_min_(1e-12)
