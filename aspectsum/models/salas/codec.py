"""Text to and from a backbone's subword tokens.

A source is `<s> document </s> document </s>`, with `<s> battery | price </s></s>` in front if there is a
request. Only the end token gives it structure, and no text can be encoded as that.
"""

import re
from collections.abc import Sequence

import numpy as np
from tokenizers import Regex, Tokenizer, pre_tokenizers

from aspectsum.data.batch import Ids
from aspectsum.errors import InputError
from aspectsum.models.network import Codec, SourceText, share_budget


class SubwordCodec(Codec):
    """
    Attributes:
        opening: The tokens that the backbone's pretraining put before a text, such as BART's `<s>`.
        end: The end token.
        special: Every token that is not text.
    """

    def __init__(self, tokenizer_json: str, end: int, max_source_tokens: int) -> None:
        self.tokenizer = tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.no_truncation()
        tokenizer.no_padding()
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
        self.max_source_tokens = max_source_tokens

    def read(self, documents: Sequence[str]) -> SourceText:
        return _SubwordSource(self, documents)

    def tokenize(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)


class _SubwordSource(SourceText):
    def __init__(self, codec: SubwordCodec, documents: Sequence[str]) -> None:
        self.codec = codec
        encodings = codec.tokenizer.encode_batch_fast(list(documents), add_special_tokens=False)
        self.documents = [np.array(e.ids[: codec.max_source_tokens], dtype=np.int32) for e in encodings]
        self.plain = self._join([])
        self.cut = sum(map(len, encodings)) - int(np.sum(self.plain[len(codec.opening) :] != codec.end))

    def tokens(self, request: Sequence[str]) -> Ids:
        if not request:
            return self.plain
        codec = self.codec
        names = codec.tokenize(" | ".join(request))
        if 2 * len(names) > codec.max_source_tokens:
            raise InputError(
                f"A request of {len(request)} aspects takes {len(names)} tokens, which is more than half of "
                f"max_source_tokens ({codec.max_source_tokens}). Ask for fewer, or raise that setting."
            )
        return self._join([*codec.opening, *names, codec.end, codec.end])

    def _join(self, prompt: list[int]) -> Ids:
        pieces: list[Sequence[int] | Ids] = [prompt, self.codec.opening]
        budget = self.codec.max_source_tokens - sum(map(len, pieces))
        shares = share_budget([len(document) + 1 for document in self.documents[: budget // 2]], budget)
        for document, share in zip(self.documents, shares, strict=False):
            pieces += [document[: share - 1], [self.codec.end]]
        return np.concatenate([np.asarray(piece, dtype=np.int32) for piece in pieces])

    def encode(self, summary: str) -> tuple[Ids, Ids]:
        opening, text = self.codec.opening, self.codec.tokenizer.encode(summary, add_special_tokens=False)
        tokens = [*opening, *text.ids, self.codec.end]
        ends = [0] * len(opening) + [end for _, end in text.offsets] + [0]
        return np.array(tokens, dtype=np.int32), np.array(ends, dtype=np.int32)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.codec.tokenizer.decode(list(tokens))).strip()
