"""A trained backbone as a folder that plain transformers loads."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from transformers import GenerationConfig, PreTrainedTokenizerFast

from aspectsum.data.tables.files import PathLike
from aspectsum.data.tables.writing import is_empty_folder, staged
from aspectsum.decoding import Decoding
from aspectsum.errors import InputError
from aspectsum.hub import no_weight_bars
from aspectsum.models.salas.backbone import Backbone
from aspectsum.models.salas.causal import CausalBackbone
from aspectsum.networks.adapters import merged
from aspectsum.storage.weights import plain_state_dict, without_wrappers


def export(network: Backbone, tokenizer_json: str, settings: Decoding, folder: PathLike) -> None:
    folder = Path(folder)
    if folder.exists() and not is_empty_folder(folder):
        raise InputError(f"{folder} is not empty. Export to a new or an empty folder.")
    backend = Tokenizer.from_str(tokenizer_json)
    ids = {"bos_token": next(iter(network.opening), None), "eos_token": network.end}
    ids["pad_token"] = _padding(network)
    ids["unk_token"] = _unknown_token(backend, json.loads(tokenizer_json)["model"])
    if isinstance(network, CausalBackbone):  # CTranslate2 needs all of them. As in GPT-2, the end token stands in
        ids = {name: network.end if id is None else id for name, id in ids.items()}
    named = {name: backend.id_to_token(id) for name, id in ids.items() if id is not None}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=network.window, **named)
    if isinstance(network, CausalBackbone):
        tokenizer.chat_template, tokenizer.padding_side = network.prompts.codec.chat.template(), "left"
        tokenizer.model_max_length = network.positions or network.window
    model = without_wrappers(network.model)
    if (plain := merged(model)) is not model:
        model = plain.float()  # frozen weights may be in bf16, which would round much of the adapter away
    if model.config.model_type == "bart":
        model.config.normalize_before = False  # it is always so, but CTranslate2 asks
    model.generation_config = generation_config(network, settings)
    with staged(folder) as draft, no_weight_bars():
        model.save_pretrained(draft, state_dict=plain_state_dict(model))
        tokenizer.save_pretrained(draft)
        for weights in draft.glob("*.safetensors"):  # safetensors makes them readable by their owner alone
            shutil.copymode(draft / "config.json", weights)


def _padding(network: Backbone) -> int | None:
    """A decoder-only model often names no padding token."""
    return network.end if isinstance(network, CausalBackbone) else network.model.config.pad_token_id


def _unknown_token(tokenizer: Tokenizer, model: Mapping[str, Any]) -> int | None:
    """Unigram stores its id, and WordPiece its text. A byte-level BPE never needs one, but has `<unk>` all the same."""
    if model.get("unk_id") is not None:
        return model["unk_id"]
    return tokenizer.token_to_id(model.get("unk_token") or "<unk>")


def generation_config(network: Backbone, settings: Decoding) -> GenerationConfig:
    """The settings under which `generate` finds what our search finds, for a model without markers.

    In a decoder-only model it would block the source's n-grams too, and so forbid copying. That one blocks none.
    """
    is_causal = isinstance(network, CausalBackbone)
    search: dict[str, Any] = {"num_beams": settings.beams}
    if settings.samples:  # by default, transformers draws from the 50 likeliest tokens alone
        search = {"do_sample": True, "temperature": settings.temperature or 1.0, "top_p": settings.top_p, "top_k": 0}
    elif settings.beams > 1:
        search |= {"length_penalty": settings.length_power, "early_stopping": settings.early_stopping}
    return GenerationConfig(
        decoder_start_token_id=None if is_causal else network.start,
        eos_token_id=network.end,
        pad_token_id=_padding(network),
        forced_bos_token_id=next(iter(network.opening), None),
        bad_words_ids=[[token] for token in network.banned] or None,
        num_return_sequences=settings.n_best,
        min_new_tokens=settings.min_tokens,
        max_new_tokens=settings.max_tokens,
        no_repeat_ngram_size=0 if is_causal else settings.no_repeat_ngram,
        **search,
    )
