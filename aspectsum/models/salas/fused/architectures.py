"""Where each architecture of transformers keeps its weights. To make another one fast, add a function here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

from aspectsum.decoding.linear import AfterRelu, Linear, fast_linear
from aspectsum.decoding.precision import FastLinear
from aspectsum.decoding.settings import Precision
from aspectsum.models.salas.fused.stack import Function, Heads, Layer, Stack, Sublayer


@dataclass
class Parts:
    """A model as stacks. `encoder` is None if it has none, or one that is of no architecture here."""

    encoder: Stack | None
    decoder: Stack
    logits: Linear


class FusedLinear:
    """Linear layers that read the same input, as one. It is made at its first call, since a call may never come."""

    def __init__(
        self, precision: Precision | None, *layers: Any, bias: Tensor | None = None, after_relu: bool = False
    ) -> None:
        self.precision, self.layers, self.bias, self.after_relu = precision, layers, bias, after_relu
        self.kernel: Linear | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        if self.kernel is None:
            self.kernel = self._fuse()
        return self.kernel(inputs)

    def _fuse(self) -> Linear:
        layers, bias = self.layers, self.bias
        if not all(type(layer) in (nn.Linear, FastLinear, Conv1D) for layer in layers):  # such as one with an adapter
            return lambda inputs: torch.cat([layer(inputs) for layer in layers], 1) + (0 if bias is None else bias)
        weights = [layer.weight.T if isinstance(layer, Conv1D) else layer.weight for layer in layers]
        weight = torch.cat(weights) if len(weights) > 1 else weights[0]
        if layers[0].bias is not None:
            bias = torch.cat([layer.bias for layer in layers])
        if self.precision is None:
            return partial(functional.linear, weight=weight, bias=bias)
        if self.after_relu and bias is None and weight.is_cpu and weight.dtype == torch.float32:
            return AfterRelu(weight)
        return fast_linear(weight, bias, self.precision)


Fuse = Callable[..., Linear]


def read_parts(model: Any, precision: Precision | None) -> Parts | None:
    """None for an architecture that is not here. Without a precision, the linear layers are PyTorch's plain ones."""
    read = _ARCHITECTURES.get(model.config.model_type)
    return read(model, partial(FusedLinear, precision)) if read else None


def bart_embeddings(stack: Any, tokens: Tensor, positions: Tensor) -> Tensor:
    """What the first layer of BART's encoder or decoder reads. transformers' own takes no positions."""
    table = stack.embed_positions
    states = stack.embed_tokens(tokens) + table.weight.index_select(0, positions + table.offset)
    return functional.dropout(stack.layernorm_embedding(states), stack.dropout, stack.training)


def _bart(model: Any, fuse: Fuse) -> Parts:
    encoder, decoder = (_bart_stack(stack, fuse) for stack in (model.get_encoder(), model.get_decoder()))
    return Parts(encoder, decoder, fuse(model.lm_head, bias=model.final_logits_bias[0]))


def _fresh_decoder(model: Any, fuse: Fuse) -> Parts | None:
    if model.decoder.config.model_type != "bart":
        return None
    return Parts(None, _bart_stack(model.decoder.model.decoder, fuse), fuse(model.decoder.lm_head))


def _bart_stack(stack: Any, fuse: Fuse) -> Stack:
    def read(block: Any) -> Layer:
        attention = block.self_attn
        projections = fuse(attention.q_proj, attention.k_proj, attention.v_proj)
        layer = Layer(
            Sublayer(_layer_norm(block.self_attn_layer_norm), projections, fuse(attention.out_proj)),
            Sublayer(_layer_norm(block.final_layer_norm), fuse(block.fc1), fuse(block.fc2)),
        )
        if cross := getattr(block, "encoder_attn", None):
            norm = _layer_norm(block.encoder_attn_layer_norm)
            layer.cross_attention = Sublayer(norm, fuse(cross.q_proj), fuse(cross.out_proj))
            layer.project_source = fuse(cross.k_proj, cross.v_proj)
        return layer

    first = stack.layers[0]
    attention = first.self_attn
    heads = Heads(attention.num_heads, attention.num_heads, attention.head_dim, attention.scaling)
    activation = _activation(stack.config.activation_function, first.activation_fn)
    return Stack(partial(bart_embeddings, stack), list(map(read, stack.layers)), heads, activation)


def _t5(model: Any, fuse: Fuse) -> Parts:
    scale = model.config.d_model**-0.5 if model.config.scale_decoder_outputs else 1.0
    return Parts(_t5_stack(model.encoder, fuse, 1.0), _t5_stack(model.decoder, fuse, scale), fuse(model.lm_head))


def _t5_stack(stack: Any, fuse: Fuse, output_scale: float) -> Stack:
    config = stack.config

    def read(block: Any) -> Layer:
        first, *middle, last = block.layer
        attention, dense = first.SelfAttention, last.DenseReluDense
        inputs = fuse(dense.wi_0, dense.wi_1) if config.is_gated_act else fuse(dense.wi)
        layer = Layer(
            Sublayer(_rms_norm(first.layer_norm), fuse(attention.q, attention.k, attention.v), fuse(attention.o)),
            Sublayer(_rms_norm(last.layer_norm), inputs, fuse(dense.wo, after_relu=config.dense_act_fn == "relu")),
        )
        if middle:
            cross = middle[0].EncDecAttention
            layer.cross_attention = Sublayer(_rms_norm(middle[0].layer_norm), fuse(cross.q), fuse(cross.o))
            layer.project_source = fuse(cross.k, cross.v)
        return layer

    def distance_bias(length: int) -> Tensor:
        attention = stack.block[0].layer[0].SelfAttention
        return attention.compute_bias(1, 2 * length - 1, past_seen_tokens=length - 1)[0, :, 0].contiguous()

    activation = _activation(config.dense_act_fn, stack.block[0].layer[-1].DenseReluDense.act)
    return Stack(
        lambda tokens, positions: stack.embed_tokens(tokens),
        list(map(read, stack.block)),
        Heads(config.num_heads, config.num_heads, config.d_kv, scale=1.0),
        _gated(activation) if config.is_gated_act else activation,
        _rms_norm(stack.final_layer_norm, output_scale),
        distance_bias=distance_bias,
    )


def _llama(model: Any, fuse: Fuse) -> Parts | None:
    """Also Mistral and Qwen. Not with a sliding window, nor with rotations that depend on the sequence's length."""
    config, stack = model.config, model.model
    if getattr(config, "sliding_window", None) or stack.rotary_emb.rope_type in ("dynamic", "longrope"):
        return None
    first = stack.layers[0]
    counts = config.num_attention_heads, config.num_key_value_heads
    heads = Heads(*counts, first.self_attn.head_dim, first.self_attn.scaling)

    def read(block: Any) -> Layer:
        attention, mlp = block.self_attn, block.mlp
        projections = fuse(attention.q_proj, attention.k_proj, attention.v_proj)
        if hasattr(attention, "q_norm"):
            projections = _with_head_norms(projections, heads, attention.q_norm, attention.k_norm)
        return Layer(
            Sublayer(_rms_norm(block.input_layernorm), projections, fuse(attention.o_proj)),
            Sublayer(_rms_norm(block.post_attention_layernorm), fuse(mlp.gate_proj, mlp.up_proj), fuse(mlp.down_proj)),
        )

    def rotary(positions: Tensor) -> Sequence[Tensor]:
        return [table[0] for table in stack.rotary_emb(stack.norm.weight, positions[None])]

    decoder = Stack(
        lambda tokens, positions: stack.embed_tokens(tokens),
        list(map(read, stack.layers)),
        heads,
        _gated(_activation(config.hidden_act, first.mlp.act_fn)),
        _rms_norm(stack.norm),
        rotary,
    )
    return Parts(None, decoder, fuse(model.lm_head))


def _gpt2(model: Any, fuse: Fuse) -> Parts | None:
    config, stack = model.config, model.transformer
    if config.scale_attn_by_inverse_layer_idx:
        return None
    layers = [
        Layer(
            Sublayer(_layer_norm(block.ln_1), fuse(block.attn.c_attn), fuse(block.attn.c_proj)),
            Sublayer(_layer_norm(block.ln_2), fuse(block.mlp.c_fc), fuse(block.mlp.c_proj)),
        )
        for block in stack.h
    ]
    first = stack.h[0]
    decoder = Stack(
        # A row that has finished may run on past the last position, until the others finish too.
        lambda tokens, positions: stack.wte(tokens) + stack.wpe(positions.clamp(max=config.n_positions - 1)),
        layers,
        Heads(config.n_head, config.n_head, first.attn.head_dim, first.attn.scaling),
        _activation(config.activation_function, first.mlp.act),
        _layer_norm(stack.ln_f),
    )
    return Parts(None, decoder, fuse(model.lm_head))


_ARCHITECTURES: dict[str, Callable[[Any, Fuse], Parts | None]] = {
    "bart": _bart,
    "encoder-decoder": _fresh_decoder,
    "t5": _t5,
    "gpt2": _gpt2,
    **dict.fromkeys(["llama", "mistral", "qwen2", "qwen3"], _llama),
}
# One operation each, where transformers' modules take several, or a new tensor.
_ACTIVATIONS: dict[str, Function] = {
    "relu": torch.relu_,
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_new": partial(functional.gelu, approximate="tanh"),
}


def _activation(name: str, module: Function) -> Function:
    return _ACTIVATIONS.get(name, module)


def _gated(activation: Function) -> Function:
    def gated(projections: Tensor) -> Tensor:
        gate, inputs = projections.chunk(2, 1)
        return activation(gate).mul_(inputs)

    return gated


def _layer_norm(norm: nn.LayerNorm) -> Function:
    settings = norm.normalized_shape, norm.weight, norm.bias, norm.eps
    return lambda states: torch.layer_norm(states, *settings)


def _rms_norm(norm: Any, scale: float = 1.0) -> Function:
    weight, epsilon = norm.weight * scale, norm.variance_epsilon
    size = len(weight)
    if not weight.is_cpu or weight.dtype != torch.float32:
        return lambda states: functional.rms_norm(states, (size,), weight, epsilon)
    # The same in four operations. On a CPU, PyTorch's own takes twice as long.
    weight, least = weight * math.sqrt(size), weight.new_tensor(math.sqrt(size * epsilon))
    return lambda states: (states * weight).div_(torch.linalg.vector_norm(states, 2, -1, True).hypot_(least))


def _with_head_norms(project: Linear, heads: Heads, *norms: Any) -> Function:
    """Qwen3 normalizes each head's query and key."""
    query_norm, key_norm = map(_rms_norm, norms)

    def normalized(states: Tensor) -> Tensor:
        by_head = project(states).view(len(states), -1, heads.size)
        queries, keys, values = by_head.split([heads.queries, heads.keys, heads.keys], 1)
        return torch.cat([query_norm(queries), key_norm(keys), values], 1).flatten(1)

    return normalized
