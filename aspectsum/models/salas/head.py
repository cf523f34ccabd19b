"""The target's log-probabilities, without ever holding tokens × vocabulary."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from aspectsum.devices import compute_dtype
from aspectsum.models.salas.cpu import product

# Logits at a time: enough rows that the weights are read seldom, and on a GPU that few kernels are launched.
_CPU_BLOCK, _GPU_BLOCK = 1 << 25, 1 << 27
_CPU_CACHE = 1 << 18


def target_log_probs(states: Tensor, weight: Tensor, bias: Tensor, target: Tensor) -> Tensor:
    """(tokens,) log softmax(states Wᵀ + b)[target] in fp32, from (tokens, hidden). `bias` gets no gradient."""
    dtype = compute_dtype(states)
    with torch.autocast(states.device.type, enabled=False):
        return _Blockwise.apply(states.to(dtype), weight.to(dtype), bias.to(dtype), target[:, None])[:, 0]


class _Blockwise(torch.autograd.Function):
    """The backward pass computes each block of logits again."""

    @staticmethod
    def forward(context: Any, states: Tensor, weight: Tensor, bias: Tensor, target: Tensor) -> Tensor:
        context.save_for_backward(states, weight, bias, target)
        chosen = [
            logits[piece].log_softmax(-1, dtype=torch.float32).gather(1, target[rows][piece])
            for rows, logits in _logits(states, weight, bias)
            for piece in _cache_sized(logits)
        ]
        return torch.cat(chosen)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        states, weight, bias, target = context.saved_tensors
        to_states, to_weight = torch.empty_like(states), torch.zeros_like(weight, dtype=torch.float32)
        for rows, logits in _logits(states, weight, bias):
            upstream = gradient[rows]
            for piece in _cache_sized(logits):  # the logits become their piece gradient
                shares = logits[piece].softmax(-1, dtype=torch.float32).mul_(-upstream[piece])
                logits[piece] = shares.scatter_add_(1, target[rows][piece], upstream[piece])
            to_states[rows] = product(logits, weight.T)
            to_weight += product(logits.T, states[rows].T)
        return to_states, to_weight, None, None


def _logits(states: Tensor, weight: Tensor, bias: Tensor) -> Iterator[tuple[slice, Tensor]]:
    stride = max(1, (_CPU_BLOCK if states.is_cpu else _GPU_BLOCK) // len(weight))
    for first in range(0, len(states), stride):
        rows = slice(first, first + stride)
        yield rows, product(states[rows], weight, bias)


def _cache_sized(logits: Tensor) -> Iterator[slice]:
    """Rows that stay in a CPU's cache through the several passes of a softmax. A GPU takes all at once."""
    stride = max(1, _CPU_CACHE // logits.size(1)) if logits.is_cpu else len(logits)
    return (slice(first, first + stride) for first in range(0, len(logits), stride))
