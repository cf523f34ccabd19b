"""Making transformers' models: from the Hub, with a fresh decoder, with aspect markers, and from a stored config."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    BartConfig,
    BartForCausalLM,
    DynamicCache,
    EncoderDecoderConfig,
    EncoderDecoderModel,
    PreTrainedConfig,
)
from transformers.initialization import no_init_weights

from aspectsum import hub
from aspectsum.errors import InputError, first_line
from aspectsum.models.salas.chat import ChatFormat
from aspectsum.models.salas.lora import set_row

_NEEDED = ("decoder_start_token_id", "eos_token_id", "hidden_size", "vocab_size")
# These count their positions from the one after the padding token's id.
_LATE_POSITIONS = ("longformer", "roberta", "xlm-roberta", "camembert", "mpnet")
_T5_FAMILY = ("t5", "mt5", "umt5", "longt5", "switch_transformers", "t5gemma", "t5gemma2")


class Pretrained(NamedTuple):
    """A backbone as it was published. Only one from the Hub has a `revision`, and only a decoder-only one a `chat`."""

    model: Any
    tokenizer: Tokenizer
    revision: str | None
    chat: ChatFormat | None = None


def open_backbone(
    name: str,
    changes: Mapping[str, Any],
    decoder_changes: Mapping[str, Any],
    dtype: torch.dtype = torch.float32,
    revision: str | None = None,
) -> Pretrained:
    """An encoder-decoder, a decoder-only model, or an encoder with a fresh decoder."""
    found = hub.fetch(name, revision)
    folder = found.path
    try:
        config = _changed(AutoConfig.from_pretrained(folder, trust_remote_code=False), changes)
        if hasattr(config, "quantization_config"):
            raise InputError(
                "its weights are quantized, so they cannot be trained. Use the model that it was made from."
            )
        tokenizer = _open_tokenizer(folder)
        backend = tokenizer.backend_tokenizer
        if not (config.is_encoder_decoder or is_decoder_only(config)):
            return Pretrained(
                _with_fresh_decoder(folder, config, backend, decoder_changes, dtype), backend, found.revision
            )
        if decoder_changes:
            raise InputError("it has a decoder of its own, so decoder_config does not apply. Use backbone_config.")
        if is_decoder_only(config):
            chat, model = ChatFormat.of(tokenizer), _open_weights(AutoModelForCausalLM, folder, config, dtype)
            _require_plain_decoder(model)
            return Pretrained(model, backend, found.revision, chat)
        if missing := [field for field in _NEEDED if getattr(config, field, None) is None]:
            raise InputError(f"its configuration has no {missing[0]}. Set that in backbone_config.")
        return Pretrained(_open_weights(AutoModelForSeq2SeqLM, folder, config, dtype), backend, found.revision)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the backbone {name!r}: {first_line(error)}") from error


def is_decoder_only(config: Any) -> bool:
    """transformers has a causal variant of many encoders too, such as BERT."""
    is_causal = type(config) in MODEL_FOR_CAUSAL_LM_MAPPING and type(config) not in MODEL_FOR_MASKED_LM_MAPPING
    return is_causal and not config.is_encoder_decoder


def published_config(name: str) -> dict[str, Any]:
    """The fields of a backbone's configuration, as its publisher stored them."""
    return PreTrainedConfig.get_config_dict(hub.fetch(name).path)[0]


def config_json(model: Any, name: str) -> str:
    """What `rebuild_backbone` reads. It keeps the dtype that the backbone was published in, for `overflows_in_fp16`."""
    fields = json.loads(model.config.to_json_string(use_diff=False))
    return json.dumps(fields | {"dtype": _dtype(published_config(name))}, indent=2)


def overflows_in_fp16(config: Mapping[str, Any]) -> bool:
    """A model that was pretrained in bf16, as all of T5's family were, has activations beyond the range of fp16."""
    return config.get("model_type") in _T5_FAMILY or _dtype(config) == "bfloat16"


def rebuild_backbone(stored: str) -> Any:
    """The model of a stored configuration, with weights that are still to be assigned."""
    # Fields such as `attn_implementation` can name code on the Hub, and a saved model must run none.
    fields = json.loads(stored, object_hook=lambda part: {k: v for k, v in part.items() if "implementation" not in k})
    config = AutoConfig.for_model(**fields)
    config.update({name: value for name, value in fields.items() if isinstance(value, bool)})
    auto_class = AutoModelForCausalLM if is_decoder_only(config) else AutoModelForSeq2SeqLM
    with no_init_weights():
        return auto_class.from_config(config, dtype=torch.float32, trust_remote_code=False)


def add_markers(model: Any, tokenizer: Tokenizer, aspects: Sequence[str]) -> None:
    """A token for each aspect, at the end of the vocabulary."""
    add_marker_tokens(tokenizer, aspects)
    if _writer(model).config.vocab_size < tokenizer.get_vocab_size():
        _writer(model).resize_token_embeddings(tokenizer.get_vocab_size(), mean_resizing=False)
    start_markers(model, tokenizer, aspects)


def add_marker_tokens(tokenizer: Tokenizer, aspects: Sequence[str]) -> None:
    first = tokenizer.get_vocab_size()
    tokenizer.add_special_tokens([f"<aspect:{aspect}>" for aspect in aspects])
    if tokenizer.get_vocab_size() != first + len(aspects):
        raise InputError("The backbone has aspect markers already. To train it further, start from its saved model.")


@torch.no_grad()
def start_markers(model: Any, tokenizer: Tokenizer, aspects: Sequence[str]) -> None:
    """The last tokens, which are the markers of `aspects`, start as the mean of the tokens of their names."""
    names = [tokenizer.encode(f" {aspect}", add_special_tokens=False).ids or [0] for aspect in aspects]
    for table in (_writer(model).get_decoder().get_input_embeddings(), _writer(model).get_output_embeddings()):
        for marker, tokens in enumerate(names, start=tokenizer.get_vocab_size() - len(aspects)):
            set_row(table, marker, table.weight[tokens].mean(dim=0))


def with_vocabulary(stored: str, size: int) -> str:
    """A stored configuration whose decoder has room for `size` tokens."""
    fields = json.loads(stored)
    writer = fields["decoder"] if fields["model_type"] == "encoder-decoder" else fields
    writer["vocab_size"] = max(writer["vocab_size"], size)
    return json.dumps(fields, indent=2)


def _writer(model: Any) -> Any:
    return model.decoder if isinstance(model, EncoderDecoderModel) else model


def key_shape(config: Any) -> tuple[int, int]:
    """The heads and the head size of a decoder-only model's keys, and of its values."""
    heads = config.num_attention_heads
    size = getattr(config, "head_dim", None) or config.hidden_size // heads
    return getattr(config, "num_key_value_heads", None) or heads, size


def encoder_positions(model: Any) -> int | None:
    config = model.get_encoder().config
    positions = getattr(config, "max_encoder_position_embeddings", 0) or getattr(config, "max_position_embeddings", 0)
    return positions - (config.pad_token_id + 1) * (config.model_type in _LATE_POSITIONS) if positions else None


def decoder_positions(model: Any) -> int | None:
    config = model.get_decoder().config
    return getattr(config, "max_decoder_position_embeddings", 0) or getattr(config, "max_position_embeddings", None)


def _open_tokenizer(folder: Path) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(
            f"its tokenizer, {type(tokenizer).__name__}, does not say where each token lies in the text. "
            "Choose a backbone that has a tokenizer.json, such as BART or T5."
        )
    return tokenizer


@torch.no_grad()
def _require_plain_decoder(model: Any) -> None:
    """We compute its logits and hold its keys and values ourselves, so a trial must show the usual kind."""
    config, tokens, cache = model.config, torch.arange(3)[None], DynamicCache()
    try:
        states = model.base_model(tokens, cache=cache, use_cache=True).last_hidden_state
        shapes = [each.shape[1::2] for keys, values, _ in cache for each in (keys, values)]
        is_plain = shapes == [key_shape(config)] * 2 * config.num_hidden_layers
        is_plain &= torch.allclose(model.get_output_embeddings()(states), model(tokens).logits, rtol=0.02, atol=1e-3)
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
        is_plain = False
    if not is_plain or getattr(config, "final_logit_softcapping", None):
        raise InputError(
            f"a {config.model_type} model has other layers than attention, or changes its logits. "
            "Choose a decoder-only model of the kind of Llama, Qwen or GPT-2."
        )


def _open_weights(auto_class: Any, folder: Path, config: Any, dtype: torch.dtype) -> Any:
    with hub.no_weight_bars():
        model = auto_class.from_pretrained(folder, config=config, dtype=dtype, **hub.NO_REMOTE_CODE)
    # As they are mapped, they would change with their file, and start at any byte, which slows a CPU's kernels.
    for weight in model.parameters():
        weight.data = weight.data.clone()
    return model


def _dtype(config: Mapping[str, Any]) -> str:
    return config.get("dtype") or config.get("torch_dtype") or "float32"


def _changed(config: Any, changes: Mapping[str, Any]) -> Any:
    if unknown := changes.keys() - {*config.to_dict(), *_NEEDED}:
        raise InputError(f"its configuration has no field {min(unknown)!r}.")
    config.update(dict(changes))
    return config


def _with_fresh_decoder(
    folder: Path, config: Any, tokenizer: Tokenizer, changes: Mapping[str, Any], dtype: torch.dtype
) -> Any:
    """As BertAbs (Liu and Lapata, 2019): six layers, whose embeddings start as a copy of the encoder's."""
    sample = tokenizer.encode("a")
    if not (sample.special_tokens_mask[0] and sample.special_tokens_mask[-1]):
        raise InputError(f"it is a {config.model_type} model, not a language model or an encoder such as BERT.")
    start, end, hidden = sample.ids[0], sample.ids[-1], config.hidden_size
    tokens = {"decoder_start_token_id": start, "eos_token_id": end, "pad_token_id": config.pad_token_id}
    sizes = {
        "decoder_layers": 6,
        "decoder_attention_heads": config.num_attention_heads,
        "decoder_ffn_dim": 8 * hidden // 3,
    }
    decoder_config = BartConfig(
        vocab_size=config.vocab_size, d_model=hidden, forced_eos_token_id=None, **tokens | sizes
    )
    decoder_config = _changed(decoder_config, changes)
    decoder_config.encoder_layers = decoder_config.decoder_layers  # transformers sizes its cache by this
    both = EncoderDecoderConfig.from_encoder_decoder_configs(config, decoder_config, **tokens)
    encoder = _open_weights(AutoModel, folder, config, dtype)
    decoder: Any = BartForCausalLM(both.decoder)
    pretrained, fresh = encoder.get_input_embeddings().weight, decoder.get_input_embeddings().weight
    if pretrained.shape == fresh.shape:
        fresh.data.copy_(pretrained)
    return EncoderDecoderModel(both, encoder, decoder)
