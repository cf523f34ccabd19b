"""The LightningModule of SALAS."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import torch
from transformers.modeling_layers import GradientCheckpointingLayer

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example, ViewName
from aspectsum.data.tables.files import PathLike
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.losses import Consistency, DocumentAspects, Likelihood, Loss, SummaryAspects
from aspectsum.models.calibration import entailment_if_available
from aspectsum.models.salas import pretrained
from aspectsum.models.salas.backbone import Backbone
from aspectsum.models.salas.bart import BartBackbone
from aspectsum.models.salas.causal import CausalBackbone
from aspectsum.models.salas.characters import add_missing_characters
from aspectsum.models.salas.chat import ChatCodec, ChatFormat
from aspectsum.models.salas.codec import RequestPlace, SequenceFormat, SubwordCodec
from aspectsum.models.salas.export import export
from aspectsum.models.salas.packing import Kernel
from aspectsum.models.salas.t5 import T5Backbone
from aspectsum.models.summarizer import Summarizer
from aspectsum.networks.interface import Codec, Network

# The window of a backbone with relative positions, whose attention still grows with the square of its length.
_DEFAULT_WINDOW = 1024
_PACKED = {"bart": BartBackbone, "t5": T5Backbone}


class Salas(Summarizer):
    """A pretrained transformer, fine-tuned with three aspect probes and the aspect information loss."""

    fixed_settings = (*Summarizer.fixed_settings, "backbone", "backbone_config", "decoder_config")
    fixed_settings += ("markers", "request_in", "window_tokens")

    def __init__(
        self,
        backbone: str = "facebook/bart-base",
        *,
        backbone_config: dict[str, Any] | None = None,
        decoder_config: dict[str, Any] | None = None,
        markers: bool = True,
        request_in: RequestPlace = "prefix",
        max_source_tokens: int = 4096,
        window_tokens: int | None = None,
        max_target_tokens: int = 512,
        view: ViewName | None = None,
        learning_rate: float = 5e-5,
        gradient_checkpointing: bool = False,
        attention: Kernel = "auto",
        compile: bool = False,
        **settings: Any,
    ) -> None:
        """
        Args:
            backbone: An encoder-decoder, a decoder-only model or an encoder such as BERT, by its Hub name or folder.
            backbone_config: Fields of the backbone's configuration to change, such as `dropout`.
            decoder_config: Fields of BartConfig to change for the fresh decoder that an encoder gets.
            markers: Open each part with a token for its aspect, so that a summary follows its request exactly.
            request_in: Where an encoder-decoder reads the request. Without markers it is always in the source.
            max_source_tokens: The most tokens to read. Of longer documents, `long_input` says which are read.
            window_tokens: The encoder reads this many tokens together. By default, as many as it has positions.
                A decoder-only model reads one window, by default of half its positions.
            max_target_tokens: Training cuts a longer target.
            view: Write all the parts of a summary as one sequence, or one sequence for each aspect.
                By default the first, unless the model reads `evidence`.
            learning_rate: The backbone's peak learning rate.
            gradient_checkpointing: Compute each layer again in the backward pass: far less memory, a third more time.
            attention: The kernel for BART's and T5's packed tokens in training. "varlen" has never run on a GPU.
            compile: Compile the backbone's layers for training. It has never run on a GPU.
        """
        super().__init__(max_target_tokens=max_target_tokens, view=view, learning_rate=learning_rate, **settings)
        require_at_least(16, max_source_tokens=max_source_tokens, window_tokens=window_tokens)
        require_one_of(get_args(RequestPlace), request_in=request_in)
        require_one_of(get_args(Kernel), attention=attention)
        self.backbone = str(backbone)
        self.backbone_config, self.decoder_config = backbone_config or {}, decoder_config or {}
        self.markers, self.request_in = markers, request_in
        self.max_source_tokens, self.window_tokens = max_source_tokens, window_tokens
        self.gradient_checkpointing, self.attention, self.compiles = gradient_checkpointing, attention, compile

    def default_losses(self) -> dict[str, Loss]:
        return {
            "document_aspects": DocumentAspects(),
            "summary_aspects": SummaryAspects(),
            "consistency": Consistency(),
            "likelihood": Likelihood(),
        }

    def default_checker(self) -> Literal["words", "entailment"]:
        """A backbone in a local folder is a sign that nothing is to be downloaded."""
        return "words" if Path(self.backbone).is_dir() else entailment_if_available()

    def overflows_in_fp16(self) -> bool:
        """Whether the backbone gives NaN in fp16. It answers before the network is made, too."""
        if self.is_prepared:
            return pretrained.overflows_in_fp16(json.loads(self.assets["backbone"]))
        try:
            return pretrained.overflows_in_fp16(pretrained.published_config(self.backbone))
        except (InputError, OSError):  # a run that resumes needs no backbone, and any other is refused by `create`
            return True

    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        opened = pretrained.open_backbone(self.backbone, self.backbone_config, self.decoder_config)
        model, tokenizer = opened.model, opened.tokenizer
        marked = aspects.names if self.markers else []
        add_missing_characters(model, tokenizer, examples)
        pretrained.add_markers(model, tokenizer, marked)
        positions = pretrained.decoder_positions(model) if opened.chat else pretrained.encoder_positions(model)
        # A decoder-only model keeps half of its positions for the request and the summary.
        window = self.window_tokens or (positions and positions // (2 if opened.chat else 1)) or _DEFAULT_WINDOW
        if positions and window > positions:
            raise InputError(f"window_tokens is {window}, but the backbone has {positions} positions. Lower it.")
        assets = {
            "backbone": pretrained.config_json(model, self.backbone),
            "tokenizer": tokenizer.to_str(),
            "sequence_format": json.dumps(dataclasses.asdict(SequenceFormat(len(marked), self.request_in, window))),
        }
        if opened.chat:
            assets["chat"] = json.dumps(dataclasses.asdict(opened.chat))
        return assets, *self._wrap(model, assets, aspects)

    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        return self._wrap(pretrained.rebuild_backbone(assets["backbone"]), assets, aspects)

    def export(self, folder: PathLike) -> None:
        """Write a folder that plain transformers loads, with the tokenizer and the decoding settings."""
        self._require_prepared()
        assert isinstance(self.network, Backbone)
        export(self.network, self.assets["tokenizer"], self.statistics.complete(self.decoding), folder)

    def on_fit_start(self) -> None:
        """What only training needs."""
        network = self.network
        assert isinstance(network, Backbone)
        if self.attention == "varlen":
            _require_varlen(network, self.device, self.trainer.precision)
        # The backward pass would compute a layer again outside the CPU kernels, and the compiler brings its own.
        network.cpu_kernels = not (self.gradient_checkpointing or self.compiles)
        if self.gradient_checkpointing:
            network.model.gradient_checkpointing_enable({"use_reentrant": False})
        if self.compiles:
            for layer in network.modules():
                if isinstance(layer, GradientCheckpointingLayer):
                    layer.compile(dynamic=True)

    def _wrap(self, model: Any, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        sequence_format = SequenceFormat(**json.loads(assets["sequence_format"]))
        end, positions = model.config.eos_token_id, pretrained.decoder_positions(model)
        codec: SubwordCodec
        if "chat" in assets:
            chat = ChatFormat(**json.loads(assets["chat"]))
            codec = ChatCodec(assets["tokenizer"], sequence_format, chat, positions, self.max_source_tokens)
            network: Backbone = CausalBackbone(model, codec, aspects.names)
        else:
            codec = SubwordCodec(assets["tokenizer"], sequence_format, end, positions, self.max_source_tokens)
            packed = _PACKED.get(model.get_decoder().config.model_type)
            network = packed(model, codec, self.attention) if packed else Backbone(model, codec)
        network.require_positions(
            max_target_tokens=self.encoding["max_target_tokens"], max_tokens=self.decoding.max_tokens
        )
        return codec, network


def _require_varlen(network: Backbone, device: torch.device, precision: str) -> None:
    if not isinstance(network, BartBackbone) or device.type != "cuda" or "16" not in precision:
        raise InputError("The attention 'varlen' needs BART, a GPU and half precision. Use 'auto'.")
    if network.config.attention_dropout:
        raise InputError("The attention 'varlen' has no dropout. Set backbone_config: {attention_dropout: 0.0}.")
