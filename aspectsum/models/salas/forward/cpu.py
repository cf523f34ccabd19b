"""Faster kernels for the operations that take most of a transformer's training step on a CPU."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from aspectsum.decoding.linear import has_avx512, has_onednn
from aspectsum.devices import compute_dtype

# Below this many multiplications, choosing a oneDNN kernel for a new shape costs more than the kernel saves.
_LARGE_PRODUCT = 1 << 24
# With AVX2 alone, PyTorch's default kernels are as fast as oneDNN's in the forward pass, and faster in the backward.
_HAS_AVX512 = has_avx512()
# Attention scores at a time: few enough to stay in the processor's cache.
_SCORES = 1 << 19
# From this many numbers on, an embedding table's gradient is not written out in full for each lookup.
_LARGE_TABLE = 1 << 22


class CpuKernels(TorchFunctionMode):
    """Inside it, any model's linear layers, embeddings, attention and dropout are the ones below."""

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
    return plain and _HAS_AVX512 and inputs.numel() * len(weight) >= _LARGE_PRODUCT and has_onednn(inputs.device)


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
    """`scaled_dot_product_attention`. PyTorch's fused kernel is slow in bf16, and takes no dropout or learned bias."""
    learns_bias = attn_mask is not None and attn_mask.requires_grad
    if any(others.values()) or query.dim() != 4 or (value.dtype == torch.float32 and not (dropout_p or learns_bias)):
        fused = functional.scaled_dot_product_attention
        return fused(query, key, value, attn_mask, dropout_p, is_causal, scale=scale, **others)
    dtype, shape = compute_dtype(value), (*query.shape[:-1], key.size(-2))
    bias = value.new_zeros((), dtype=dtype) if attn_mask is None else attn_mask.to(dtype)
    if attn_mask is not None and not attn_mask.is_floating_point():
        bias = bias.log().clamp_(min=torch.finfo(dtype).min / 2)  # a padded query may see no key at all
    if is_causal:
        bias = bias + bias.new_full(shape[-2:], -torch.inf).triu_(1)
    query = query * (scale or query.size(-1) ** -0.5)
    with torch.autocast("cpu", enabled=False):
        return _Attention.apply(query.to(dtype), key.to(dtype), value.to(dtype), bias.expand(shape), dropout_p)


class _Attention(torch.autograd.Function):
    """dropout(softmax(Q Kᵀ + bias)) V. The backward pass computes the weights again, so none are kept."""

    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, p: float) -> Tensor:
        context.p, context.seed = p, _draw_seed() if p else 0
        context.save_for_backward(query, key, value, bias)
        output = value.new_empty(*query.shape[:-1], value.size(-1))
        for heads, weights, kept in _attention_weights(query, key, bias, p, context.seed):
            torch.bmm(weights.mul_(kept) if p else weights, value[heads], out=output[heads])
        return output.div_(1 - p)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor | None, None]:
        query, key, value, bias = context.saved_tensors
        to_query, to_key, to_value = (tensor.new_empty(tensor.shape) for tensor in (query, key, value))
        to_bias = bias.new_empty(bias.shape) if context.needs_input_grad[3] else None
        gradient = gradient / (1 - context.p)
        for heads, weights, kept in _attention_weights(query, key, bias, context.p, context.seed):
            dropped = weights * kept if context.p else weights
            torch.bmm(dropped.mT, gradient[heads], out=to_value[heads])
            to_scores = torch.bmm(gradient[heads], value[heads].mT).mul_(dropped)
            to_scores.addcmul_(weights, to_scores.sum(dim=-1, keepdim=True), value=-1)
            torch.bmm(to_scores, key[heads], out=to_query[heads])
            torch.bmm(to_scores.mT, query[heads], out=to_key[heads])
            if to_bias is not None:
                to_bias[heads] = to_scores
        return to_query, to_key, to_value, to_bias, None


def _attention_weights(
    query: Tensor, key: Tensor, bias: Tensor, p: float, seed: int
) -> Iterator[tuple[tuple[int, slice], Tensor, Any]]:
    """Some heads of one row, their weights, and which of those dropout keeps, if there is any."""
    bits = np.random.SFC64(seed) if p else None
    stride = max(1, _SCORES // (query.size(2) * key.size(2)))
    for row in range(len(query)):
        for first in range(0, query.size(1), stride):
            heads = row, slice(first, first + stride)
            scores = torch.bmm(query[heads], key[heads].mT)
            weights = (scores.add_(bias[heads]) if any(bias.stride()) else scores).softmax(dim=-1)
            # A product of two types is many times as slow as converting the mask first.
            yield heads, weights, bits and _keep(weights, p, bits).to(weights.dtype)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        rows, needed = gradient.flatten(0, -2), context.needs_input_grad
        return (
            product(gradient, weight.T) if needed[0] else None,
            product(rows.T, inputs.flatten(0, -2).T) if needed[1] else None,
            rows.sum(dim=0) if needed[2] else None,
        )


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return (_Linear.apply if _suits_onednn(input, weight) else functional.linear)(input, weight, bias)


def _embedding(input: Tensor, weight: Tensor, **options: Any) -> Tensor:
    """The gradient has only the rows that were looked up. They are added to the output layer's, which is dense."""
    if weight.is_leaf and weight.requires_grad and weight.numel() >= _LARGE_TABLE:
        if weight not in _HOOKS:
            _HOOKS[weight] = weight.register_post_accumulate_grad_hook(_make_gradient_dense)
        options["sparse"] = True
    return functional.embedding(input, weight, **options)


def _make_gradient_dense(weight: Tensor) -> None:
    """For a table that the output layer does not share, since the optimizers take no sparse gradient."""
    if weight.grad is not None and weight.grad.is_sparse:
        weight.grad = weight.grad.to_dense()


def _dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    if not (training and 0 < p < 1):
        return functional.dropout(input, p, training, inplace)
    return (input * _keep(input, p, np.random.SFC64(_draw_seed()))).div_(1 - p)


def _keep(like: Tensor, p: float, bits: np.random.BitGenerator) -> Tensor:
    """Bytes that are 0 with probability `p`, and otherwise 1. PyTorch draws such a mask ten times as slowly."""
    numbers = bits.random_raw(like.numel() // 4 + 1).view(np.uint16)[: like.numel()]
    return torch.from_numpy((numbers >= int(p * 2**16)).view(np.uint8)).view(like.shape)


def _draw_seed() -> int:
    """From PyTorch's generator, so that its seed still decides every mask."""
    return int(torch.randint(2**62, ()))


_HOOKS = WeakIdKeyDictionary()
_FASTER: dict[Callable, Callable] = {
    functional.linear: _linear,
    functional.embedding: _embedding,
    functional.dropout: _dropout,
    functional.scaled_dot_product_attention: attention,
}
