"""The LightningModule of SALAS."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, get_args

import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers.modeling_layers import GradientCheckpointingLayer

from aspectsum.data.aspects import Aspects
from aspectsum.data.batches.batch import Batch
from aspectsum.data.example import Example, ViewName
from aspectsum.data.tables.files import PathLike
from aspectsum.errors import InputError, located, require_at_least, require_one_of
from aspectsum.losses import Consistency, DocumentAspects, Likelihood, Loss, ModelOutput, SummaryAspects
from aspectsum.models.checking import entailment_if_available
from aspectsum.models.salas import pretrained
from aspectsum.models.salas.backbone import Backbone
from aspectsum.models.salas.causal import CausalBackbone
from aspectsum.models.salas.characters import add_missing_characters
from aspectsum.models.salas.chat import ChatCodec, ChatFormat
from aspectsum.models.salas.codec import RequestPlace, SequenceFormat, SubwordCodec
from aspectsum.models.salas.export import export
from aspectsum.models.salas.forward.bart import BartBackbone
from aspectsum.models.salas.forward.packing import Kernel
from aspectsum.models.salas.forward.t5 import T5Backbone
from aspectsum.models.salas.lora import Adapter, require_known_fields
from aspectsum.models.summarizer import Summarizer
from aspectsum.networks.interface import Codec, Network
from aspectsum.storage.saved import SavedModel
from aspectsum.training.resuming import frozen_names

# The window of a backbone with relative positions, whose attention still grows with the square of its length.
_DEFAULT_WINDOW = 1024
_PACKED = {"bart": BartBackbone, "t5": T5Backbone}
_LEARNING_RATE, _LORA_LEARNING_RATE = 5e-5, 5e-4
_BACKBONE = "network.model."

FrozenPrecision = Literal["fp32", "bf16"]
_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


class Salas(Summarizer):
    """A pretrained transformer, fine-tuned with three aspect probes and the aspect information loss."""

    fixed_settings = (*Summarizer.fixed_settings, "backbone", "backbone_config", "decoder_config")
    fixed_settings += ("markers", "request_in", "window_tokens", "lora", "frozen_precision")

    def __init__(
        self,
        backbone: str = "facebook/bart-base",
        *,
        backbone_config: dict[str, Any] | None = None,
        decoder_config: dict[str, Any] | None = None,
        lora: dict[str, Any] | None = None,
        frozen_precision: FrozenPrecision = "fp32",
        markers: bool = True,
        request_in: RequestPlace = "prefix",
        max_source_tokens: int = 4096,
        window_tokens: int | None = None,
        max_target_tokens: int = 512,
        view: ViewName | None = None,
        learning_rate: float | None = None,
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
            lora: Freeze the backbone, and train an adapter with these fields of peft's LoraConfig, such as `r`.
            frozen_precision: That of the weights that `lora` freezes. "bf16" halves their memory.
            markers: Open each part with a token for its aspect, so that a summary follows its request exactly.
            request_in: Where an encoder-decoder reads the request. Without markers it is always in the source.
            max_source_tokens: The most tokens to read. Of longer documents, `long_input` says which are read.
            window_tokens: The encoder reads this many tokens together. By default, as many as it has positions.
                A decoder-only model reads one window, by default of half its positions.
            max_target_tokens: Training cuts a longer target.
            view: Write all the parts of a summary as one sequence, or one sequence for each aspect.
                By default the first, unless the model reads `evidence`.
            learning_rate: The backbone's peak learning rate: by default 5e-5, and 5e-4 with `lora`.
            gradient_checkpointing: Compute each layer again in the backward pass: far less memory, a third more time.
            attention: The kernel for BART's and T5's packed tokens in training. "varlen" has never run on a GPU.
            compile: Compile the backbone's layers for training. It has never run on a GPU.
        """
        if learning_rate is None:
            learning_rate = _LEARNING_RATE if lora is None else _LORA_LEARNING_RATE
        if lora is not None and Path(backbone).expanduser().is_dir():  # a checkpoint must find it from any folder
            backbone = str(Path(backbone).expanduser().absolute())
        decided = {"backbone": backbone, "learning_rate": learning_rate}
        if type(self).__init__ is Salas.__init__:  # a stored model does not follow a later default
            self.init_args |= decided
        super().__init__(max_target_tokens=max_target_tokens, view=view, learning_rate=learning_rate, **settings)
        require_at_least(16, max_source_tokens=max_source_tokens, window_tokens=window_tokens)
        require_one_of(get_args(RequestPlace), request_in=request_in)
        require_one_of(get_args(Kernel), attention=attention)
        require_one_of(_DTYPES, frozen_precision=frozen_precision)
        require_known_fields(lora or {})
        if lora is None and frozen_precision != "fp32":
            raise InputError("frozen_precision applies to the weights that lora freezes. Set lora too, as {r: 16}.")
        self.backbone, self.lora, self.frozen_dtype = str(backbone), lora, _DTYPES[frozen_precision]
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
        return "words" if Path(self.backbone).expanduser().is_dir() else entailment_if_available()

    def overflows_in_fp16(self) -> bool:
        """Whether the backbone gives NaN in fp16. It answers before the network is made, too."""
        if self.is_prepared:
            return pretrained.overflows_in_fp16(json.loads(self.assets["backbone"]))
        try:
            return pretrained.overflows_in_fp16(pretrained.published_config(self.backbone))
        except (InputError, OSError):  # a run that resumes needs no backbone, and any other is refused by `create`
            return True

    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        model, tokenizer, revision, chat = self._open()
        marked, first_added = aspects.names if self.markers else [], tokenizer.get_vocab_size()
        add_missing_characters(model, tokenizer, examples)
        pretrained.add_markers(model, tokenizer, marked)
        positions = pretrained.decoder_positions(model) if chat else pretrained.encoder_positions(model)
        # A decoder-only model keeps half of its positions for the request and the summary.
        window = self.window_tokens or (positions and positions // (2 if chat else 1)) or _DEFAULT_WINDOW
        if positions and window > positions:
            raise InputError(f"window_tokens is {window}, but the backbone has {positions} positions. Lower it.")
        assets = {
            "backbone": pretrained.config_json(model, self.backbone),
            "tokenizer": tokenizer.to_str(),
            "sequence_format": json.dumps(dataclasses.asdict(SequenceFormat(len(marked), self.request_in, window))),
        }
        if chat:
            assets["chat"] = json.dumps(dataclasses.asdict(chat))
        if self.lora is not None:
            ends = [chat.end_token(tokenizer)] if chat else []  # a base model may never have ended a turn
            added = list(range(first_added, tokenizer.get_vocab_size()))
            assets["lora"] = Adapter.create(model, self.lora, ends, added, revision).to_json()
        return assets, *self._wrap(model, assets, aspects)

    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        model = pretrained.rebuild_backbone(assets["backbone"])
        if ("lora" in assets) != (self.lora is not None):
            raise InputError(f"it was trained with{'' if 'lora' in assets else 'out'} lora. Train anew to change that.")
        if "lora" in assets:
            Adapter.from_json(assets["lora"]).rebuild(model)
        return self._wrap(model, assets, aspects)

    def assets_with(self, aspects: Sequence[str]) -> dict[str, str]:
        assets, sequence_format = dict(self.assets), json.loads(self.assets["sequence_format"])
        if not sequence_format["markers"]:
            return assets
        pretrained.add_marker_tokens(tokenizer := Tokenizer.from_str(assets["tokenizer"]), aspects)
        size = tokenizer.get_vocab_size()
        sequence_format["markers"] += len(aspects)
        assets |= {"tokenizer": tokenizer.to_str(), "sequence_format": json.dumps(sequence_format)}
        if "lora" in assets:
            adapter = Adapter.from_json(assets["lora"])
            adapter.added.extend(range(size - len(aspects), size))
            assets["lora"] = adapter.to_json()
        return assets | {"backbone": pretrained.with_vocabulary(assets["backbone"], size)}

    def add_aspects(self, aspects: str | Sequence[str]) -> Self:
        known = len(self.aspects)
        super().add_aspects(aspects)
        if isinstance(codec := self.example_encoder.codec, SubwordCodec) and codec.markers:
            pretrained.start_markers(self.network.model, codec.tokenizer, self.aspects[known:])
        return self

    def restore(self, saved: SavedModel) -> Self:
        return super().restore(saved if saved.path else dataclasses.replace(saved, weights=self._completed(saved)))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if "state_dict" in checkpoint and self.lora is not None:  # FSDP has taken its shards out
            checkpoint["state_dict"] = self._completed(SavedModel.from_checkpoint(checkpoint))
        super().on_load_checkpoint(checkpoint)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """With `lora`, it leaves out the weights that are still the backbone's, if that can be found again."""
        super().on_save_checkpoint(checkpoint)
        if "lora" in self.assets:
            adapter, frozen = Adapter.from_json(self.assets["lora"]), set(frozen_names(self))
            if not (adapter.revision or Path(self.backbone).is_dir()):
                return
            checkpoint["state_dict"] = {
                name: weight
                for name, weight in checkpoint["state_dict"].items()
                if not (name in frozen and adapter.is_published(name.removeprefix(_BACKBONE), weight))
            }

    def compute_loss(self, output: ModelOutput, batch: Batch) -> Tensor:
        if self.frozen_dtype == torch.float32 or torch.is_autocast_enabled(self.device.type):
            return super().compute_loss(output, batch)
        with torch.autocast(self.device.type, self.frozen_dtype):  # a loss may have weights of its own, in fp32
            return super().compute_loss(output, batch)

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

    def _open(self, revision: str | None = None) -> pretrained.Pretrained:
        changes = self.backbone_config, self.decoder_config
        return pretrained.open_backbone(self.backbone, *changes, self.frozen_dtype, revision)

    def _completed(self, saved: SavedModel) -> dict[str, Tensor]:
        """A checkpoint's weights and those that it leaves out, from this model if it has them, or from the backbone."""
        if "lora" not in saved.assets:
            return saved.weights
        adapter, stored = Adapter.from_json(saved.assets["lora"]), _of_backbone(saved.weights)
        found = _of_backbone(self.state_dict()) if self.is_prepared and self.assets == saved.assets else {}
        found = {name: weight for name, weight in found.items() if adapter.is_published(name, weight)}
        if adapter.checksums.keys() - stored.keys() - found.keys():
            with located(f"a LoRA checkpoint needs its backbone, {self.backbone}"), torch.random.fork_rng(devices=[]):
                found = adapter.read(self._open(adapter.revision).model, stored, json.loads(saved.assets["backbone"]))
        return {_BACKBONE + name: weight for name, weight in found.items()} | saved.weights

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


def _of_backbone(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(_BACKBONE): weight for name, weight in state.items() if name.startswith(_BACKBONE)}


def _require_varlen(network: Backbone, device: torch.device, precision: str) -> None:
    if not isinstance(network, BartBackbone) or device.type != "cuda" or "16" not in precision:
        raise InputError("The attention 'varlen' needs BART, a GPU and half precision. Use 'auto'.")
    if network.config.attention_dropout:
        raise InputError("The attention 'varlen' has no dropout. Set backbone_config: {attention_dropout: 0.0}.")
