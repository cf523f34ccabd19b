"""Text to and from a backbone's subword tokens.

A source is `<s> document </s> document </s>`, with `<s> battery | price </s></s>` in front if the request goes
there. One that is longer than a window has `</s> <s>` at each seam. Only special tokens give it structure, and no
text can be encoded as one of them.
"""

import itertools
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from tokenizers import Regex, Tokenizer, pre_tokenizers

from aspectsum.data.batches.batch import Ids
from aspectsum.errors import InputError
from aspectsum.networks.interface import Codec, SourceText, token_places
from aspectsum.networks.long_input import tokens_to_keep

RequestPlace = Literal["prefix", "source"]

_SPACING = "a.b,c-d"


@dataclass(frozen=True)
class SequenceFormat:
    """How sequences are put together. It is built into a model, and stored with it.

    Attributes:
        markers: How many of the tokenizer's last tokens are aspect markers.
        window: The most tokens that the encoder reads together.
    """

    markers: int
    request_in: RequestPlace
    window: int


class SubwordCodec(Codec):
    """
    Attributes:
        end: The end token.
        special: Every token that is not text.
        positions: The decoder's, if it has a limit.
    """

    def __init__(
        self,
        tokenizer_json: str,
        sequence_format: SequenceFormat,
        end: int,
        positions: int | None,
        max_source_tokens: int,
    ) -> None:
        self.tokenizer = tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        size = tokenizer.get_vocab_size()
        special = {id: token.content for id, token in tokenizer.get_added_tokens_decoder().items() if token.special}
        tokenizer.encode_special_tokens = True
        # T5's own vocabulary would still find "</s>" in a text, so each such spelling is cut after its first sign.
        spellings = "|".join(f"{re.escape(text[0])}(?={re.escape(text[1:])})" for text in special.values())
        cut = pre_tokenizers.Split(Regex(spellings), "merged_with_previous")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step for step in (tokenizer.pre_tokenizer, cut) if step])
        sample = tokenizer.encode("a")
        self.opening = sample.ids[: sample.special_tokens_mask.index(0)]
        self.end = end
        self.special = sorted(special)
        self.text_tokens = sorted(set(range(size)) - set(special))
        self.markers = range(size - sequence_format.markers, size)
        self.has_prefix = bool(sequence_format.markers) and sequence_format.request_in == "prefix"
        self.window = sequence_format.window
        self.positions = positions
        self.max_source_tokens = max_source_tokens

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copied or unpickled tokenizer forgets that no text is a special token."""
        vars(self).update(state)
        self.tokenizer.encode_special_tokens = True

    def read(self, documents: Sequence[str]) -> SourceText:
        return _WindowedSource(self, documents)

    def is_unknown(self, tokens: Ids) -> np.ndarray:
        return np.isin(tokens, list({*self.special} - {*self.opening, self.end}))

    def count(self, sentences: Sequence[str]) -> list[int]:
        spaced = [f" {sentence}" for sentence in sentences]
        return list(map(len, self.tokenizer.encode_batch_fast(spaced, add_special_tokens=False)))

    @property
    def passage_tokens(self) -> int:
        return min(self.window, self.max_source_tokens) - len(self.opening) - 1

    def room(self, request: Sequence[str]) -> int:
        return (self.positions or sys.maxsize) - (len(request) + 1 if request and self.has_prefix else 0)

    def tokenize(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def losses(self, characters: Iterable[str]) -> list[str]:
        """Those of `characters` that the tokenizer drops or changes, and the spacing if it changes that."""
        signs = [sign for sign in characters if sign.isprintable() and not sign.isspace()]
        *written, spaced = (self.tokenizer.decode(self.tokenize(text)).strip() for text in [*signs, _SPACING])
        lost = [sign for sign, text in zip(signs, written, strict=True) if text != sign]
        return ["the spacing around punctuation"] * (len(spaced.split()) > 1) + lost

    def word_token(self, word: str) -> int:
        tokens = self.tokenize(f" {word}")
        return tokens[0] if len(tokens) == 1 and tokens[0] not in self.special else -1

    @cached_property
    def token_texts(self) -> dict[int, str]:
        texts = self.tokenizer.decode_batch([[token] for token in self.text_tokens])
        return dict(zip(self.text_tokens, texts, strict=True))

    def blank_tokens(self) -> list[int]:
        """The tokens that stand for white space alone."""
        return [token for token, text in self.token_texts.items() if not text.strip()]


class SubwordSource(SourceText):
    """Its summary's tokens do not depend on it."""

    codec: SubwordCodec

    def encode(self, summary: str) -> tuple[Ids, Ids]:
        opening, text = self.codec.opening, self.codec.tokenizer.encode(summary, add_special_tokens=False)
        tokens = [*opening, *text.ids, self.codec.end]
        ends = [0] * len(opening) + [end for _, end in text.offsets] + [0]
        return np.array(tokens, dtype=np.int32), np.array(ends, dtype=np.int32)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.codec.tokenizer.decode(list(tokens))).strip()


class _WindowedSource(SubwordSource):
    def __init__(self, codec: SubwordCodec, documents: Sequence[str]) -> None:
        self.codec = codec
        self.given = self.documents = documents
        encodings = codec.tokenizer.encode_batch_fast(list(documents), add_special_tokens=False)
        self.all = np.fromiter(itertools.chain.from_iterable([*text.ids, codec.end] for text in encodings), np.int32)
        self._order: np.ndarray | None = None
        self.plain = self._frame([])
        self.cut = int(np.sum(self.all != codec.end) - np.sum(self._is_text(self.plain)))

    def tokens(self, request: Sequence[str]) -> Ids:
        prompt = self._prompt(request)
        return self._frame(prompt) if prompt else self.plain

    def places(self, request: Sequence[str]) -> Ids:
        tokens, kept = self.tokens(request), self._kept(len(self._prompt(request)))
        read = token_places(self._ends())[kept][self.all[kept] != self.codec.end]
        is_text = np.flatnonzero(self._is_text(tokens))  # a request's names come first
        places = np.zeros((len(tokens), 2), dtype=np.int32)
        places[is_text[len(is_text) - len(read) :]] = read
        return places

    def _prompt(self, request: Sequence[str]) -> list[int]:
        """What stands before the documents, if the request goes into the source."""
        codec = self.codec
        if not request or codec.has_prefix:
            return []
        names = codec.tokenize(" | ".join(request))
        if 2 * len(names) > codec.max_source_tokens:
            raise InputError(
                f"A request of {len(request)} aspects takes {len(names)} tokens, which is more than half of "
                f"max_source_tokens ({codec.max_source_tokens}). Ask for fewer, or raise that setting."
            )
        return [*codec.opening, *names, codec.end, codec.end]

    def _frame(self, prompt: list[int]) -> Ids:
        codec = self.codec
        tokens = np.concatenate([np.array([*prompt, *codec.opening], np.int32), self.all[self._kept(len(prompt))]])
        seam = [codec.end, *codec.opening]
        places = np.arange(codec.window - 1, len(tokens) - 1, codec.window - len(seam))
        return np.insert(tokens, places.repeat(len(seam)), np.tile(seam, len(places)))

    def _kept(self, prompt: int) -> np.ndarray | slice:
        """Which of `all` fit after a prompt of this length."""
        codec = self.codec
        seams = (codec.max_source_tokens - 1) // codec.window
        budget = codec.max_source_tokens - seams * (len(codec.opening) + 1) - len(codec.opening) - prompt
        if len(self.all) <= budget:
            return slice(None)
        if self._order is None:
            self._order = tokens_to_keep(codec, self.documents, self._ends())
        kept = np.sort(self._order[:budget])
        if codec.long_input == "start":  # as a tokenizer truncates: the source still closes with its end token
            kept[-1] = len(self.all) - 1
        return kept

    def _ends(self) -> list[Ids]:
        """For each document, where its tokens end in the text, and 0 for the end token after them."""
        encodings = self.codec.tokenizer.encode_batch(list(self.documents), add_special_tokens=False)
        return [np.array([*(end for _, end in text.offsets), 0], dtype=np.int32) for text in encodings]

    def _is_text(self, tokens: Ids) -> np.ndarray:
        return ~np.isin(tokens, [*self.codec.opening, self.codec.end])
