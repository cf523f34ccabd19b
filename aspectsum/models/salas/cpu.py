"""Faster kernels for the operations that take most of a transformer's training step on a CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from aspectsum.decoding.precision import has_onednn

# Below this many multiplications, choosing a oneDNN kernel for a new shape costs more than the kernel saves.
_LARGE_PRODUCT = 1 << 24


class CpuKernels(TorchFunctionMode):
    """Inside it, any model's linear layers, attention and dropout are the ones below."""

    def __torch_function__(self, function: Callable, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        return _FASTER.get(function, function)(*arguments, **keywords or {})


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """inputs Wᵀ + b, without gradients."""
    if _suits_onednn(inputs, weight):
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return functional.linear(inputs, weight, bias)


def _suits_onednn(inputs: Tensor, weight: Tensor) -> bool:
    """In half precision, PyTorch goes to oneDNN by itself."""
    plain = inputs.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return plain and inputs.numel() * len(weight) >= _LARGE_PRODUCT and has_onednn(inputs.device)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    **others: Any,
) -> Tensor:
    """`scaled_dot_product_attention`. In bf16, or with dropout, two matrix products are over twice as fast."""
    if any(others.values()) or (value.dtype == torch.float32 and not dropout_p):
        fused = functional.scaled_dot_product_attention
        return fused(query, key, value, attn_mask, dropout_p, is_causal, scale=scale, **others)
    scores = (query * (scale or query.size(-1) ** -0.5)) @ key.mT
    if is_causal:
        scores += scores.new_full(scores.shape[-2:], -torch.inf).triu_(1)
    if attn_mask is not None:
        scores += attn_mask if attn_mask.is_floating_point() else attn_mask.to(scores.dtype).log()
    return _dropout(scores.softmax(dim=-1), dropout_p) @ value


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        inputs, weight = context.saved_tensors
        rows = gradient.flatten(0, -2)
        to_bias = rows.sum(dim=0) if context.needs_input_grad[2] else None
        return product(gradient, weight.T), product(rows.T, inputs.flatten(0, -2).T), to_bias


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return (_Linear.apply if _suits_onednn(input, weight) else functional.linear)(input, weight, bias)


def _dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Each random 64-bit number decides four elements, where PyTorch draws one for each."""
    if not (training and 0 < p < 1):
        return functional.dropout(input, p, training, inplace)
    bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    kept = bits.view(torch.int16)[: input.numel()].view(input.shape).ge_(int(p * 2**16) - 2**15)
    return (input * kept.to(input.dtype)).div_(1 - p)


_FASTER: dict[Callable, Callable] = {
    functional.linear: _linear,
    functional.dropout: _dropout,
    functional.scaled_dot_product_attention: attention,
}
