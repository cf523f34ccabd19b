"""The target's log-probabilities, computed a block of tokens at a time."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from aspectsum.devices import compute_dtype
from aspectsum.models.salas.forward.cpu import product

# Logits at a time: enough rows that the weights are read seldom, and on a GPU that few kernels are launched.
_CPU_BLOCK, _GPU_BLOCK = 1 << 25, 1 << 27
_CPU_CACHE = 1 << 18


def target_log_probs(states: Tensor, weight: Tensor, bias: Tensor | None, target: Tensor) -> Tensor:
    """(tokens,) log softmax(states Wᵀ + b)[target] in fp32, from (tokens, hidden)."""
    dtype = compute_dtype(states)
    keeps = states.is_cpu and torch.is_grad_enabled()
    with torch.autocast(states.device.type, enabled=False):
        bias = None if bias is None else bias.to(dtype)
        return _Blockwise.apply(states.to(dtype), weight.to(dtype), bias, target[:, None], keeps)[:, 0]


class _Blockwise(torch.autograd.Function):
    """With `keeps`, one number for each token and word waits for the backward pass, where the plain way holds three.

    That suits a CPU, which is short of time. A GPU is short of memory, so it computes each block again.
    """

    @staticmethod
    def forward(
        context: Any, states: Tensor, weight: Tensor, bias: Tensor | None, target: Tensor, keeps: bool
    ) -> Tensor:
        chosen, kept = [], []
        for rows in _blocks(states, weight):
            logits = product(states[rows], weight, bias)
            for piece in _cache_sized(logits):
                log_probs = logits[piece].log_softmax(-1, dtype=torch.float32)
                chosen.append(log_probs.gather(1, target[rows][piece]))
            if keeps:
                kept.append(_to_slopes(logits, target[rows]))
        context.save_for_backward(states, weight, bias, target, *kept)
        return torch.cat(chosen)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        states, weight, bias, target, *kept = context.saved_tensors
        to_states, to_weight, to_bias = torch.empty_like(states), None, None
        for number, rows in enumerate(_blocks(states, weight)):
            slopes = kept[number] if kept else _to_slopes(product(states[rows], weight, bias), target[rows])
            to_states[rows] = product(slopes, weight.T) * gradient[rows]
            if context.needs_input_grad[1]:
                part = product(slopes.T, (states[rows] * gradient[rows]).to(slopes.dtype).T)
                to_weight = part.float() if to_weight is None else to_weight.add_(part)
            if context.needs_input_grad[2]:
                part = gradient[rows, 0] @ slopes.float()
                to_bias = part if to_bias is None else to_bias.add_(part)
        return to_states, to_weight, to_bias, None, None


def _to_slopes(logits: Tensor, target: Tensor) -> Tensor:
    """Overwrite the logits with the derivative of the target's log-probability: one-hot minus softmax."""
    for piece in _cache_sized(logits):
        slopes = logits[piece].softmax(-1, dtype=torch.float32).neg_()
        logits[piece] = slopes.scatter_add_(1, target[piece], slopes.new_ones(len(slopes), 1))
    return logits


def _blocks(states: Tensor, weight: Tensor) -> Iterator[slice]:
    stride = max(1, (_CPU_BLOCK if states.is_cpu else _GPU_BLOCK) // len(weight))
    return (slice(first, first + stride) for first in range(0, len(states), stride))


def _cache_sized(logits: Tensor) -> Iterator[slice]:
    """Rows that stay in a CPU's cache through the several passes of a softmax. A GPU takes all at once."""
    stride = max(1, _CPU_CACHE // logits.size(1)) if logits.is_cpu else len(logits)
    return (slice(first, first + stride) for first in range(0, len(logits), stride))
