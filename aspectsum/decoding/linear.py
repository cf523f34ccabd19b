"""The fastest linear layer that a machine has, for inference.

On an x86 CPU that is one of the oneDNN and FBGEMM kernels that ship with PyTorch. They have no public name, but calling
them directly needs no compiler, and without one, torchao's int8 layers are no faster than fp32 on a few rows.
"""

import functools
import itertools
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
#: A smaller matrix is read in no time, so it keeps its 32 bits.
LEAST_FOR_FP16 = 1 << 18
# How far rounding to 16 bits may move a matrix, as a share of its norm. For "fp32" that is less than fp32's own
# rounding, which holds for weights that were trained in 16 bits, as many published ones were.
_TOLERANCES = {"fp16": 2**-11, "fp32": 2**-25}
# Weights are converted in blocks that stay in the cache.
_CACHED_ROWS = 128


def fast_linear(weight: Tensor, bias: Tensor | None, precision: Precision) -> Linear:
    """inputs Wᵀ + b, without gradients. The weights are already in bf16 if that is the precision."""
    weight, bias = weight.detach(), None if bias is None else bias.detach()
    if not has_onednn(weight.device) or (precision == "bf16" and not has_bf16()):
        return functools.partial(functional.linear, weight=weight, bias=bias)
    if precision == "int8":
        return (FbgemmInt8 if _prefers_fbgemm() else OneDnnInt8)(weight, bias)
    if precision == "bf16":
        return PackedLinear(weight, bias)
    may_shrink = weight.numel() >= LEAST_FOR_FP16 and _has_fbgemm()
    if may_shrink and (rounded := _rounded_to_fp16(weight, _TOLERANCES[precision])) is not None:
        return Fp16Weights(rounded, bias)
    return _fp32_linear(weight, bias)


def _fp32_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    return (PackedLinear if has_avx512() else Avx2Linear)(weight, bias)


def has_onednn(device: torch.device) -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def has_avx512() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512"


def has_bf16() -> bool:
    """Whether oneDNN has bf16 kernels for this CPU."""
    return has_onednn(torch.device("cpu")) and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _has_fbgemm() -> bool:
    """PyTorch means to remove it one day."""
    is_there = hasattr(torch, "_make_per_channel_quantized_tensor") and hasattr(torch.ops.quantized, "linear_prepack")
    return is_there and torch.backends.quantized.engine in ("x86", "fbgemm")


def _prefers_fbgemm() -> bool:
    """In int8 without VNNI, it is twice as fast as oneDNN on a few rows."""
    return _has_fbgemm() and not torch.cpu._is_vnni_supported()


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


class Fp16Weights:
    """Computes in fp32 with weights that 16 bits can hold, so that there is half as much to read.

    FBGEMM's kernel for that needs a packed copy. Until there is one, the usual kernel reads the same numbers. With
    AVX-512 that one is known to be good on many rows, so only calls with few count towards the copy.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self.bias, self.calls = weight, bias, itertools.count(1)
        self.product = _fp32_linear(weight, bias)
        self.most_rows = PackedLinear.FEW_ROWS if has_avx512() else torch.inf

    def __call__(self, inputs: Tensor) -> Tensor:
        if inputs.size(0) <= self.most_rows and next(self.calls) == CALLS_BEFORE_COPYING:
            packed = torch.ops.quantized.linear_prepack_fp16(self.weight, self.bias)
            kernel = _unwrapped(torch.ops.quantized.linear_dynamic_fp16)
            self.product = lambda inputs: kernel(inputs, packed)
            del self.weight
        return self.product(inputs)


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
        blocks = (each.split(_CACHED_ROWS) for each in (weight, scales, levels))
        for block, block_scales, block_levels in zip(*blocks, strict=True):
            block_levels.copy_((block / block_scales).round_())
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


def _rounded_to_fp16(weight: Tensor, tolerance: float) -> Tensor | None:
    """In fp32. None if that changes the weights by more than `tolerance`, as it does to very large or small ones."""
    rounded = large_zeros(weight, *weight.shape)
    for block, result in zip(weight.split(_CACHED_ROWS), rounded.split(_CACHED_ROWS), strict=True):
        if not torch.dist(result.copy_(block.half()), block) <= tolerance * block.norm():
            return None
    return rounded


def _unwrapped(operator: Any) -> Callable[..., Tensor]:
    """The operator without its Python wrapper, whose checks take as long as a small product."""
    return getattr(operator.default, "_op", operator)


def _largest(matrix: Tensor) -> Tensor:
    """(rows, 1), each row's largest magnitude."""
    return matrix.abs().amax(-1, True).clamp_min_(1e-12)
