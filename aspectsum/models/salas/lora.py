"""Training a backbone through low-rank adapters (Hu and others, 2021), and storing it without its frozen weights."""

import difflib
import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from aspectsum.errors import InputError, first_line
from aspectsum.networks.adapters import BUILT_IN, is_adapter

# Of LoraConfig's other fields, some name modules to import, and the rest make adapters that cannot be merged.
_FIELDS = (
    *("r", "lora_alpha", "lora_dropout", "use_rslora", "use_dora", "init_lora_weights", "bias", "lora_bias"),
    *("target_modules", "exclude_modules", "layers_to_transform", "layers_pattern", "rank_pattern", "alpha_pattern"),
    *("modules_to_save", "trainable_token_indices", "fan_in_fan_out", "task_type"),
)
_DEFAULT_RANK = 16
_ATTENTION = re.compile("attn|attention", re.IGNORECASE)
# What peft puts into the name of a weight that it wraps.
_WRAPPERS = re.compile(r"\.(token_adapter|base_layer|original_module)\b")
_FROZEN_TABLE = ".token_adapter.base_layer.weight"
_CHECKED_ROWS = 16


def require_known_fields(config: Mapping[str, Any]) -> None:
    for name in sorted(config.keys() - {*_FIELDS}):
        close = [field for field in _FIELDS if field.endswith(f"_{name}")] or difflib.get_close_matches(name, _FIELDS)
        hint = f"Did you mean {close[0]!r}?" if close else f"It takes: {', '.join(_FIELDS)}."
        raise InputError(f"lora has no field {name!r}. {hint}")
    if type(rank := config.get("r", _DEFAULT_RANK)) is not int or rank < 1:
        raise InputError(f"lora.r must be a whole number of at least 1, not {rank!r}.")
    if not isinstance(config.get("trainable_token_indices") or [], list):
        raise InputError("lora.trainable_token_indices must be a list of token ids.")


@dataclass(frozen=True)
class Adapter:
    """What a model stores of its adapter, beside the weights.

    Attributes:
        config: The fields of LoraConfig, with our defaults filled in.
        tokens: Those of the backbone's own tokens whose embeddings train.
        added: The tokens that were added to it, such as the markers. They train too, and their frozen rows are 0.
        revision: The backbone's commit on the Hub. None for a folder.
        checksums: Of each pretrained weight as it was published, by its name in the adapted model.
    """

    config: dict[str, Any]
    tokens: list[int]
    added: list[int]
    revision: str | None
    checksums: dict[str, int]

    @classmethod
    def create(
        cls, model: Any, given: Mapping[str, Any], tokens: list[int], added: list[int], revision: str | None
    ) -> Self:
        """Add a new adapter to `model`, by default to the projections of its attention."""
        part = _pretrained_part(model)
        kinds = {name: type(module) for name, module in part.named_modules()}
        attention = [name for name, kind in kinds.items() if kind in (nn.Linear, Conv1D) and _ATTENTION.search(name)]
        config: dict[str, Any] = {"r": _DEFAULT_RANK, "target_modules": attention}
        config |= {name: value for name, value in given.items() if value is not None and name != "task_type"}
        config = {"lora_alpha": 2 * config["r"], "fan_in_fan_out": Conv1D in kinds.values()} | config
        tokens = sorted({*tokens, *config.pop("trainable_token_indices", ())} - {*added})
        published = {weight: _checksum(weight) for weight in part.parameters()}
        _inject(model, config, tokens + added, _embedding_tables(model) if part is model else [])
        _clear_rows(model.state_dict(), added)
        # An encoder's pooler is never used, and is often drawn at random as the encoder is opened.
        named = ((name, w) for name, w in model.named_parameters(remove_duplicate=False) if ".pooler." not in name)
        return cls(config, tokens, added, revision, {name: published[w] for name, w in named if w in published})

    @classmethod
    def from_json(cls, text: str) -> Self:
        adapter = cls(**json.loads(text))
        require_known_fields(adapter.config)
        return adapter

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def rebuild(self, model: Any) -> None:
        """Add it to a model whose weights are still to be assigned."""
        tables = [name.removesuffix(_FROZEN_TABLE) for name in self.checksums if name.endswith(_FROZEN_TABLE)]
        _inject(model, self.config | {"init_lora_weights": True}, self.tokens + self.added, tables)

    def is_published(self, name: str, weight: Tensor) -> bool:
        """Whether a weight of the adapted model is still that of the backbone."""
        return name in self.checksums and self.checksums[name] == _checksum(weight)

    def read(self, backbone: Any, weights: Mapping[str, Tensor], config: Mapping[str, Any]) -> dict[str, Tensor]:
        """From the published `backbone`, what the `weights` of the adapted model lack. `config` is that model's."""
        if _pretrained_part(backbone) is backbone and backbone.config.vocab_size < config["vocab_size"]:
            backbone.resize_token_embeddings(config["vocab_size"], mean_resizing=False)
        state, found = backbone.state_dict(), {}
        for name in self.checksums.keys() - weights.keys():
            found[name] = weight = state.get(_WRAPPERS.sub("", name))
            if weight is None or not self.is_published(name, weight):
                raise InputError("its weights have changed since the adapter was trained on them.")
        _clear_rows(found, self.added)
        return found


def set_row(table: Any, token: int, row: Tensor) -> None:
    """Change the embedding of an added token, in a table that may have an adapter."""
    if is_adapter(table):
        layer = table.token_adapter
        layer.trainable_tokens_delta[BUILT_IN][layer.token_indices[BUILT_IN].index(token)] = row
        layer.base_layer.weight[token] = 0
    else:
        table.weight[token] = row


def _inject(model: Any, config: Mapping[str, Any], tokens: list[int], tables: list[str]) -> None:
    """Freeze what is pretrained, and add what trains in its place, in fp32."""
    import peft

    part, is_half = _pretrained_part(model), _pretrained_part(model).dtype != torch.float32
    embeddings = [model.get_output_embeddings(), *(each for each in part.modules() if isinstance(each, nn.Embedding))]
    try:
        peft.inject_adapter_in_model(peft.LoraConfig(**config), part, BUILT_IN)
    except (TypeError, ValueError) as error:
        raise InputError(f"lora does not fit this backbone: {first_line(error)}") from error
    if any(inner in embeddings for layer in filter(is_adapter, part.modules()) for inner in layer.children()):
        raise InputError("lora cannot adapt the embeddings or the output layer. The markers' rows train anyway.")
    _train_rows(model, tokens, tables)
    for name, weight in model.named_parameters():
        if is_half and weight.requires_grad:
            if not re.search("lora_|trainable_tokens", name):
                raise InputError(f"frozen_precision is bf16, but {name} is not frozen. Use fp32.")
            weight.data = weight.data.float()


def _pretrained_part(model: Any) -> Any:
    """A fresh decoder has nothing to keep, and trains whole."""
    return model.encoder if model.config.model_type == "encoder-decoder" else model


def _embedding_tables(model: Any) -> list[str]:
    """The names of the modules that hold the input or the output embeddings."""
    weights = {model.get_input_embeddings().weight, model.get_output_embeddings().weight}
    modules = model.named_modules(remove_duplicate=False)  # an encoder and its decoder may hold the same one
    return [name for name, module in modules if not weights.isdisjoint(module.parameters(recurse=False))]


def _train_rows(model: Any, tokens: list[int], tables: list[str]) -> None:
    """Tables that are tied share their rows. peft would go by the configuration, which may say otherwise."""
    from peft.utils.other import TrainableTokensWrapper

    first: dict[Tensor, Any] = {}
    for name in tables if tokens else ():
        table = model.get_submodule(name)
        if not all(type(token) is int and 0 <= token < len(table.weight) for token in tokens):
            raise InputError(f"lora.trainable_token_indices must be token ids below {len(table.weight)}.")
        wrapper = TrainableTokensWrapper(table, BUILT_IN, tokens, first.get(table.weight))
        first.setdefault(table.weight, wrapper.token_adapter)
        model.set_submodule(name, wrapper)


def _clear_rows(weights: Mapping[str, Tensor], tokens: list[int]) -> None:
    for name, table in weights.items():
        if name.endswith(_FROZEN_TABLE):
            table[tokens] = 0


def _checksum(weight: Tensor) -> int:
    """Of the first rows, in bf16. Training changes it, but added tokens and the precision of the weights do not."""
    first = weight.detach()[: _CHECKED_ROWS if weight.dim() > 1 else None]
    return zlib.crc32(first.bfloat16().cpu().contiguous().view(torch.int16).numpy().tobytes())
