"""Sequences laid end to end with no padding, and attention over them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from aspectsum.devices import to_device
from aspectsum.models.salas.forward.cpu import attention

Kernel = Literal["auto", "sequences", "padded", "varlen"]

#: The name under which transformers finds `attend`.
PACKED_ATTENTION = "aspectsum_packed"


@dataclass
class Layout:
    """Where each sequence lies. All of it follows from lengths that the CPU knows, so nothing waits for the device."""

    lengths: Sequence[int]
    device: torch.device

    @cached_property
    def mask(self) -> Tensor:
        """(sequences, longest)"""
        return self._on_device(self._mask)

    @cached_property
    def positions(self) -> Tensor:
        """(tokens,), each token's place in its sequence."""
        return self._on_device(self._mask.nonzero()[1])

    @cached_property
    def bounds(self) -> Tensor:
        """(sequences + 1,), where each sequence starts, and where the last ends."""
        return self._on_device(np.array([0, *itertools.accumulate(self.lengths)], dtype=np.int32))

    def pack(self, padded: Tensor) -> Tensor:
        """From (sequences, at least the longest, ...) to (tokens, ...)."""
        return padded[:, : max(self.lengths)].flatten(0, 1).index_select(0, self._places)

    def pad(self, packed: Tensor) -> Tensor:
        """From (tokens, ...) to (sequences, longest, ...), filled up with 0."""
        padded = packed.new_zeros(self._mask.size, *packed.shape[1:]).index_copy_(0, self._places, packed)
        return padded.unflatten(0, self._mask.shape)

    @cached_property
    def _mask(self) -> np.ndarray:
        return np.arange(max(self.lengths)) < np.array(self.lengths)[:, None]

    @cached_property
    def _places(self) -> Tensor:
        return self._on_device(np.flatnonzero(self._mask))

    def _on_device(self, array: np.ndarray) -> Tensor:
        return to_device(torch.from_numpy(np.ascontiguousarray(array)), self.device)


@dataclass
class Packing:
    """What the attention of a stack of layers needs to know. In an encoder, `queries` is `source`.

    Attributes:
        bias: (1, heads, longest, longest), T5's bias for relative positions, once its first layer has run.
        crossings: For each of a decoder's layers that has run, the queries, keys and scale with which it read `source`.
    """

    queries: Layout
    source: Layout
    kernel: Kernel
    bias: Tensor | None = None
    crossings: dict[Any, tuple[Tensor, Tensor, float]] = field(default_factory=dict)

    def source_attention(self, layer: int) -> Tensor:
        """(sequences, queries, heads, source) in fp32. The kernels keep no weights, so they are computed here."""
        query, key, scale = list(self.crossings.values())[layer]
        scores = torch.einsum("bqhd,bshd->bqhs", self.queries.pad(query * scale), self.source.pad(key)).float()
        return scores.where(self.source.mask[:, None, None], -torch.inf).softmax(dim=-1)


@dataclass
class _Problem:
    """One attention, but for its queries, keys and values."""

    queries: Layout
    keys: Layout
    causal: bool
    dropout: float
    scale: float | None
    bias: Tensor | None


@torch.compiler.disable  # the lengths would each get a compiled variant
def attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """An attention function of transformers, for one row of packed tokens: each is (1, heads, tokens, head size).

    Without the option `packing` it is transformers' own, so the model's `forward` and `generate` still work.
    """
    packing: Packing | None = options.pop("packing", None)
    if packing is None:
        return AttentionInterface()["sdpa"](module, query, key, value, mask, **options)
    queries, causal = packing.queries, bool(module.is_causal)
    keys = queries if causal else packing.source
    if getattr(module, "has_relative_attention_bias", False):  # only here has FSDP gathered this layer's weights
        packing.bias = _relative_bias(module, max(queries.lengths), causal)
    bias = packing.bias if keys is queries else None
    kernel = _KERNELS[packing.kernel if packing.kernel != "auto" else "sequences" if query.is_cpu else "padded"]
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))  # (tokens, heads, head size)
    if keys is not queries:
        packing.crossings.setdefault(module, (query, key, options["scaling"]))
    problem = _Problem(queries, keys, causal, options["dropout"], options["scaling"], bias)
    return kernel(query, key, value, problem), None


def _relative_bias(module: Any, length: int, causal: bool) -> Tensor:
    """PyTorch's attention takes a bias or `is_causal`, so the bias hides the future too."""
    bias = module.compute_bias(length, length).contiguous()
    return bias + bias.new_full((length, length), -torch.inf).triu_(1) if causal else bias


def _sequences(query: Tensor, key: Tensor, value: Tensor, problem: _Problem) -> Tensor:
    """One sequence at a time, which keeps a CPU busy."""
    lengths, contexts = problem.keys.lengths, []
    for piece in zip(query.split(problem.queries.lengths), key.split(lengths), value.split(lengths), strict=True):
        bias = None if problem.bias is None else problem.bias[..., : len(piece[0]), : len(piece[0])]
        causal = problem.causal and bias is None
        query, key, value = (tensor.transpose(0, 1)[None] for tensor in piece)
        contexts.append(attention(query, key, value, bias, problem.dropout, causal, problem.scale)[0].transpose(0, 1))
    return torch.cat(contexts)


def _padded(query: Tensor, key: Tensor, value: Tensor, problem: _Problem) -> Tensor:
    """Padding for the attention alone, which is a small share of the work."""
    queries, keys, bias = problem.queries, problem.keys, problem.bias
    query, key, value = (tensor.transpose(1, 2) for tensor in (queries.pad(query), keys.pad(key), keys.pad(value)))
    mask = bias if problem.causal else keys.mask[:, None, None]
    if bias is not None and not problem.causal:
        mask = bias.where(keys.mask[:, None, None], -torch.inf)
    causal = problem.causal and bias is None
    context = scaled_dot_product_attention(query, key, value, mask, problem.dropout, causal, scale=problem.scale)
    return queries.pack(context.transpose(1, 2))


def _varlen(query: Tensor, key: Tensor, value: Tensor, problem: _Problem) -> Tensor:
    """PyTorch's flash kernel for a GPU in half precision. It has no dropout and no bias, so it serves BART alone."""
    queries, keys = problem.queries, problem.keys
    sizes = queries.bounds, keys.bounds, max(queries.lengths), max(keys.lengths)
    context = varlen_attn(query, key, value, *sizes, window_size=(-1, 0 if problem.causal else -1))
    assert isinstance(context, Tensor)
    return context


_KERNELS = {"sequences": _sequences, "padded": _padded, "varlen": _varlen}

AttentionInterface.register(PACKED_ATTENTION, attend)
AttentionMaskInterface.register(PACKED_ATTENTION, AttentionMaskInterface()["sdpa"])
