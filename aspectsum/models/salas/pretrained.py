"""Making transformers' models: from the Hub, with a fresh decoder, with aspect markers, and from a stored config."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    BartConfig,
    BartForCausalLM,
    EncoderDecoderConfig,
    EncoderDecoderModel,
)
from transformers.initialization import no_init_weights

from aspectsum.errors import InputError

_NEEDED = ("decoder_start_token_id", "eos_token_id", "hidden_size", "vocab_size")
# These count their positions from the one after the padding token's id.
_LATE_POSITIONS = ("longformer", "roberta", "xlm-roberta", "camembert", "mpnet")


def open_backbone(name: str, changes: Mapping[str, Any], decoder_changes: Mapping[str, Any]) -> tuple[Any, Tokenizer]:
    """An encoder-decoder, or an encoder with a fresh decoder."""
    try:
        config = _changed(AutoConfig.from_pretrained(name, trust_remote_code=False), changes)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False).backend_tokenizer
        if not config.is_encoder_decoder:
            return _with_fresh_decoder(name, config, tokenizer, decoder_changes), tokenizer
        if decoder_changes:
            raise InputError("it has a decoder of its own, so decoder_config does not apply. Use backbone_config.")
        if missing := [field for field in _NEEDED if getattr(config, field, None) is None]:
            raise InputError(f"its configuration has no {missing[0]}. Set that in backbone_config.")
        return AutoModelForSeq2SeqLM.from_pretrained(name, config=config, dtype=torch.float32), tokenizer
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the backbone {name!r}: {str(error).splitlines()[0]}") from error


def rebuild_backbone(config_json: str) -> Any:
    """The model of a stored configuration, with weights that are still to be assigned."""
    # Fields such as `attn_implementation` can name code on the Hub, and a saved model must run none.
    fields = json.loads(
        config_json, object_hook=lambda part: {k: v for k, v in part.items() if "implementation" not in k}
    )
    config = AutoConfig.for_model(**fields)
    config.update({name: value for name, value in fields.items() if isinstance(value, bool)})
    with no_init_weights():
        return AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32, trust_remote_code=False)


@torch.no_grad()
def add_markers(model: Any, tokenizer: Tokenizer, aspects: Sequence[str]) -> None:
    """A token for each aspect, at the end of the vocabulary. It starts as the mean of the tokens of the name."""
    names = [tokenizer.encode(f" {aspect}", add_special_tokens=False).ids or [0] for aspect in aspects]
    first = tokenizer.get_vocab_size()
    tokenizer.add_special_tokens([f"<aspect:{aspect}>" for aspect in aspects])
    if tokenizer.get_vocab_size() != first + len(aspects):
        raise InputError("The backbone has aspect markers already. To train it further, start from its saved model.")
    writer: Any = model.decoder if isinstance(model, EncoderDecoderModel) else model
    if writer.config.vocab_size < first + len(aspects):
        writer.resize_token_embeddings(first + len(aspects), mean_resizing=False)
    for table in (writer.get_decoder().get_input_embeddings(), writer.get_output_embeddings()):
        for marker, tokens in enumerate(names, start=first):
            table.weight[marker] = table.weight[tokens].mean(dim=0)


def encoder_positions(model: Any) -> int | None:
    config = model.get_encoder().config
    positions = getattr(config, "max_encoder_position_embeddings", 0) or getattr(config, "max_position_embeddings", 0)
    return positions - (config.pad_token_id + 1) * (config.model_type in _LATE_POSITIONS) if positions else None


def decoder_positions(model: Any) -> int | None:
    config = model.get_decoder().config
    return getattr(config, "max_decoder_position_embeddings", 0) or getattr(config, "max_position_embeddings", None)


def _changed(config: Any, changes: Mapping[str, Any]) -> Any:
    if unknown := changes.keys() - {*config.to_dict(), *_NEEDED}:
        raise InputError(f"its configuration has no field {min(unknown)!r}.")
    config.update(dict(changes))
    return config


def _with_fresh_decoder(name: str, config: Any, tokenizer: Tokenizer, changes: Mapping[str, Any]) -> Any:
    """As BertAbs (Liu and Lapata, 2019): six layers, whose embeddings start as a copy of the encoder's."""
    sample = tokenizer.encode("a")
    if not (sample.special_tokens_mask[0] and sample.special_tokens_mask[-1]):
        raise InputError(f"it is a {config.model_type} model, not an encoder-decoder or an encoder such as BERT.")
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
    encoder = AutoModel.from_pretrained(name, config=config, dtype=torch.float32)
    decoder: Any = BartForCausalLM(both.decoder)
    pretrained, fresh = encoder.get_input_embeddings().weight, decoder.get_input_embeddings().weight
    if pretrained.shape == fresh.shape:
        fresh.data.copy_(pretrained)
    return EncoderDecoderModel(both, encoder, decoder)
