"""Giving a backbone the characters that its tokenizer lacks, as that of T5 lacks "{", "<" and most scripts."""

import json
import logging
from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from aspectsum.data.example import Example

log = logging.getLogger(__name__)

_NAMED = 60


@torch.no_grad()
def add_missing_characters(model: Any, tokenizer: Tokenizer, examples: Sequence[Example]) -> None:
    """A token for each unknown character of the summaries. It must come before any other token is added.

    Only a SentencePiece vocabulary of an encoder-decoder grows. The data report names what any other loses.
    """
    stored, first = json.loads(tokenizer.to_str())["model"], tokenizer.get_vocab_size()
    can_grow = stored["type"] == "Unigram" and len(stored["vocab"]) == first and not stored.get("byte_fallback")
    has_one_vocabulary = model.config.is_encoder_decoder and model.config.model_type != "encoder-decoder"
    if not (can_grow and has_one_vocabulary) or stored["unk_id"] is None:
        return
    text = " ".join(text for e in examples for part in e.summary for text in (part.text, *part.alternatives))
    text = tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text
    missing = sorted(sign for sign in set(text) if not sign.isspace() and tokenizer.token_to_id(sign) is None)
    if not missing:
        return
    rarest = min(score for _, score in stored["vocab"])
    pieces = [*map(tuple, stored["vocab"]), *((sign, rarest) for sign in missing)]
    tokenizer.model = Unigram(pieces, stored["unk_id"], byte_fallback=False)
    if model.config.vocab_size < len(pieces):
        model.resize_token_embeddings(len(pieces), mean_resizing=False)
    tables = model.get_encoder().get_input_embeddings(), model.get_decoder().get_input_embeddings()
    for weight in dict.fromkeys(table.weight for table in (*tables, model.get_output_embeddings())):
        # In pretraining the unknown token stood for these characters. The noise tells them apart.
        unknown, added = weight[stored["unk_id"]], weight[first : len(pieces)]
        added.copy_(unknown + 0.5 * unknown.std() * torch.randn_like(added))
    named = " ".join(filter(str.isprintable, missing[:_NAMED])) + " …" * (len(missing) > _NAMED)
    log.info(f"The tokenizer lacks {len(missing):,} characters of the summaries. They are added: {named}")
