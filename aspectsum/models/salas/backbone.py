"""Any encoder-decoder of transformers, as a Network."""

import contextlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput
from transformers.pytorch_utils import Conv1D

from aspectsum.data.batches.batch import Batch
from aspectsum.decoding import Step
from aspectsum.decoding.settings import Precision
from aspectsum.decoding.step import Markers
from aspectsum.models.salas.cached import CachedStep
from aspectsum.models.salas.codec import SubwordCodec
from aspectsum.models.salas.forward.cpu import CpuKernels
from aspectsum.models.salas.forward.packing import Layout
from aspectsum.models.salas.fused.architectures import Parts, read_parts
from aspectsum.models.salas.fused.reading import encode
from aspectsum.models.salas.fused.step import FusedStep
from aspectsum.networks.interface import Decoded, Network

# One window of this many tokens keeps a CPU busy, so at inference it is read alone, with no padding.
_FILLS_A_CPU = 256


@dataclass
class Sequences:
    """What the decoder is taught: each row's prefix, the start token, and its target.

    Attributes:
        tokens: (batch, length + 1). The decoder reads all but the last.
        layout: Of the tokens that it reads.
        places: (batch, target), the steps that predict the target.
    """

    tokens: Tensor
    layout: Layout
    places: Tensor

    def at_target(self, values: Tensor) -> Tensor:
        """From (batch, length, ...) to (batch, target, ...)."""
        rows = torch.arange(len(values), device=values.device)[:, None]
        return values[rows, self.places.clamp(max=values.size(1) - 1)]


class Backbone(Network):
    """Runs through transformers' own forward and cache. A long source is encoded window by window.

    Attributes:
        logit_copies: How many numbers training holds for each target token and word of the vocabulary.
    """

    scores_words = "probe"
    logit_copies = 4

    def __init__(self, model: PreTrainedModel, codec: SubwordCodec) -> None:
        super().__init__()
        self.model: Any = model
        self.has_fresh_decoder = model.config.model_type == "encoder-decoder"
        self.config: Any = model.config.decoder if self.has_fresh_decoder else model.config
        self.hidden_size = self.config.hidden_size
        self.start: int = getattr(model.config, "decoder_start_token_id", codec.end)
        self.end, self.opening, self.markers = codec.end, codec.opening, codec.markers
        self.window, self.positions, self.has_prefix = codec.window, codec.positions, codec.has_prefix
        self.reads_request = not codec.has_prefix
        self.banned = sorted(set(range(self.config.vocab_size)).difference(codec.text_tokens, self.markers, [self.end]))
        self.blank = codec.blank_tokens() if self.markers else []
        self.cpu_kernels = True
        self.fused: Parts | None = None

    def prepare_inference(self, precision: Precision) -> None:
        """An inference copy keeps its fused layers. A network whose weights may change fuses them for each search."""
        self.fused = read_parts(self.model, precision)

    def kernels(self, device: torch.device) -> AbstractContextManager:
        return CpuKernels() if self.cpu_kernels and device.type == "cpu" else contextlib.nullcontext()

    def fresh_parameters(self) -> list[nn.Parameter]:
        return list(self.model.decoder.parameters()) if self.has_fresh_decoder else []

    def encode(self, batch: Batch) -> Tensor:
        rows = source_layout(batch)
        cuts = [min(self.window, length - first) for length in rows.lengths for first in range(0, length, self.window)]
        tokens = rows.pack(batch.source)
        if tokens.is_cpu and self.fused and self.fused.encoder:
            return rows.pad(encode(self.fused.encoder, tokens, cuts))
        if tokens.is_cpu and not torch.is_grad_enabled() and max(cuts) >= _FILLS_A_CPU:
            alone = (self.encode_windows(part, Layout([len(part)], rows.device)) for part in tokens.split(cuts))
            return rows.pad(torch.cat(list(alone)))
        return rows.pad(self.encode_windows(tokens, Layout(cuts, rows.device)))

    def encode_windows(self, tokens: Tensor, windows: Layout) -> Tensor:
        """From (tokens,) to (tokens, hidden)."""
        encoder = self.model.get_encoder()
        inputs = {"input_ids": windows.pad(tokens), "attention_mask": windows.mask.long()}
        if hasattr(encoder.config, "attention_window"):  # Longformer and LED would look no further than that
            inputs["global_attention_mask"] = pad(inputs["attention_mask"][:, :1], (0, max(windows.lengths) - 1))
        return windows.pack(encoder(**inputs).last_hidden_state)

    def decode(self, batch: Batch, memory: Tensor) -> Decoded:
        sequences = self.sequences(batch)
        forward = partial(
            self.model,
            encoder_outputs=BaseModelOutput(memory),
            attention_mask=batch.source_mask.long(),
            decoder_input_ids=sequences.tokens[:, :-1].contiguous(),
            use_cache=False,
        )
        output = forward(output_hidden_states=True)
        log_probs = output.logits.log_softmax(dim=-1, dtype=torch.float32)  # (batch, length, vocabulary)
        chosen = log_probs.gather(-1, sequences.tokens[:, 1:, None])[..., 0]
        return Decoded(
            sequences.at_target(output.decoder_hidden_states[-1]),
            sequences.at_target(chosen).where(batch.target_mask, 0),
            lambda: sequences.at_target(log_probs),
            self.attention_by_second_pass(lambda: forward(output_attentions=True).cross_attentions, sequences, batch),
        )

    def attention_by_second_pass(
        self, attentions: Callable[[], Sequence[Tensor]], sequences: Sequences, batch: Batch
    ) -> Callable[[int], Tensor]:
        """`attention_heads`, from a forward pass that gives each layer's (batch, heads, length, at least source).

        transformers' fast attention gives no weights, and its plain one gives them after dropout. So the first call
        runs that pass with the plain one and without dropout.
        """

        @cache
        def layers() -> Sequence[Tensor]:
            modes = {module: module.training for module in self.model.modules()}
            implementation = self.config._attn_implementation  # it has a public setter, but no public getter
            self.model.eval().set_attn_implementation("eager")
            try:
                return attentions()
            finally:
                self.model.set_attn_implementation(implementation)
                for module, mode in modes.items():
                    module.training = mode

        def heads(layer: int) -> Tensor:
            weights = sequences.at_target(layers()[layer].transpose(1, 2)).transpose(1, 2).float()
            weights = weights[..., : batch.source.size(1)].where(batch.source_mask[:, None, None], 0)
            return normalize(weights, p=1, dim=-1)  # a decoder-only model attends to its own words too

        return heads

    def training_size(self, source: int, target: int) -> int:
        """A layer keeps about the inputs and outputs of its matrices, and a sixth more for norms and dropout."""
        encoder, decoder = self._widths
        return (source * encoder + target * decoder) * 7 // 6 + target * self.config.vocab_size * self.logit_copies

    @cached_property
    def _widths(self) -> tuple[int, int]:
        """The inputs and outputs of all the matrices that a source token passes, and of those that a target's does."""
        encoder = decoder = 0
        for name, module in self.model.named_modules():
            if isinstance(module, nn.Linear | Conv1D) and self.config.vocab_size not in module.weight.shape:
                encoder += sum(module.weight.shape) * ("decoder." not in name)
                decoder += sum(module.weight.shape) * ("decoder." in name)
        return encoder, decoder or encoder

    def sequences(self, batch: Batch) -> Sequences:
        prefix = self.prefix(batch)
        places = (prefix >= 0).sum(dim=1, keepdim=True) + torch.arange(batch.target.size(1), device=prefix.device)
        tokens = pad(prefix.where(prefix >= 0, 0), (1, batch.target.size(1)), value=self.start)
        lengths = [
            len(row.target) + (len(row.request) + 1) * (self.has_prefix and len(row.request) > 0) for row in batch.rows
        ]
        tokens = tokens.scatter(1, places + 1, batch.target)[:, : max(lengths) + 1]
        return Sequences(tokens, Layout(lengths, prefix.device), places)

    def prefix(self, batch: Batch) -> Tensor:
        """(batch, prefix), padded with -1: the request's markers and the start token again, if there is a request."""
        if not (self.has_prefix and batch.request.size(1)):
            return batch.request[:, :0]
        markers = pad(self._requested_markers(batch), (0, 1), value=-1)
        count = (markers >= 0).sum(dim=1, keepdim=True)
        return markers.scatter(1, count, torch.where(count > 0, self.start, -1))

    def step(self, batch: Batch, memory: Tensor, beams: int, max_tokens: int) -> Step:
        prefix = self.prefix(batch)
        step = self.make_step(batch, memory, beams, prefix.size(1) + max_tokens)
        step.start, step.end, step.opening, step.banned = self.start, self.end, self.opening, self.banned
        step.prefix = prefix
        if self.markers:
            step.markers = Markers(self.markers, self._requested_markers(batch), self.blank)
        return step

    def make_step(self, batch: Batch, memory: Tensor, beams: int, length: int) -> Step:
        if parts := self.parts():
            return FusedStep(parts, memory, batch.source_mask, beams, length)
        return CachedStep(self.model, memory, batch.source_mask, beams)

    def parts(self) -> Parts | None:
        """The model as the fast step reads it, if it is of an architecture that has one."""
        return self.fused or read_parts(self.model, None)

    def search_size(self, source: int, beams: int, max_tokens: int) -> int:
        config = self.config
        layers = getattr(config, "decoder_layers", 0) or getattr(config, "num_decoder_layers", config.num_hidden_layers)
        cached = self.source_copies(beams) * source + beams * max_tokens
        return (2 * layers * cached + 8 * source) * self.hidden_size + 4 * beams * config.vocab_size

    def source_copies(self, beams: int) -> int:
        """How often a search holds the source's keys and values."""
        return 1 if self._has_fast_step else beams

    @cached_property
    def _has_fast_step(self) -> bool:
        return self.parts() is not None

    def _requested_markers(self, batch: Batch) -> Tensor:
        return (batch.request + self.markers.start).where(batch.request >= 0, -1)


def source_layout(batch: Batch) -> Layout:
    return Layout([len(row.source) for row in batch.rows], batch.source.device)
