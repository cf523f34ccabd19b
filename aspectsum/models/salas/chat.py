"""Text to and from the tokens of a decoder-only model, in the form of one turn of a chat.

The model reads `before`, the documents, the request in words, and `after`, and then it writes. The request follows
the documents, so their states do not depend on it. A backbone's chat template is rendered once, when the model is
made, and only the text that it gave is stored: a saved model holds no template that could be run.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from tokenizers import AddedToken, Tokenizer

from aspectsum.data.batches.batch import Ids
from aspectsum.errors import InputError, first_line
from aspectsum.models.salas.codec import SequenceFormat, SubwordCodec, SubwordSource
from aspectsum.networks.interface import SourceText, token_places
from aspectsum.networks.long_input import tokens_to_keep

_BETWEEN_DOCUMENTS = "\n\n"
_QUESTION, _ANSWER = "QUESTION_OF_THE_USER", "ANSWER_OF_THE_MODEL"
_TAG = re.compile(r"<.+>|\[.+\]")


@dataclass(frozen=True)
class ChatFormat:
    """The text around the documents. It is built into a model, and stored with it.

    Attributes:
        before, after: What the chat template puts around the user's message.
        end: The token that closes the model's answer.
        instruction: Follows the documents if there is no request.
        request: Follows them otherwise, before the names of the aspects.
    """

    before: str
    after: str
    end: str
    instruction: str = "\n\nSummarize the text above."
    request: str = "\n\nSummarize what the text above says about "

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        """From a tokenizer of transformers, whose tags, such as Qwen's `<think>`, all become special tokens."""
        backend = tokenizer.backend_tokenizer
        added = backend.get_added_tokens_decoder().values()
        tags = [token.content for token in added if not token.special and _TAG.fullmatch(token.content)]
        backend.add_special_tokens([AddedToken(tag, special=True, normalized=False) for tag in tags])
        if not tokenizer.eos_token:
            raise InputError("its tokenizer names no end token.")
        if not tokenizer.chat_template:
            return cls(tokenizer.bos_token or tokenizer.eos_token, "\n\nSummary:\n", tokenizer.eos_token)
        chat = [{"role": "user", "content": _QUESTION}, {"role": "assistant", "content": _ANSWER}]
        before, *after = _render(tokenizer, chat[:1], add_generation_prompt=True).split(_QUESTION)
        if len(after) != 1 or not after[0]:
            raise InputError("its chat template does not show the user's message once, followed by the model's turn.")
        closing = _render(tokenizer, chat).rpartition(_ANSWER)[2].lstrip()
        ends = (token.content for token in added if _TAG.fullmatch(token.content) and closing.startswith(token.content))
        return cls(before, after[0], max(ends, key=len, default=tokenizer.eos_token))

    def end_token(self, tokenizer: Tokenizer) -> int:
        if (token := tokenizer.token_to_id(self.end)) is None:
            raise InputError(f"The backbone's tokenizer lacks its own end token, {self.end!r:.40}.")
        return token

    def ask(self, aspects: Sequence[str]) -> str:
        return f"{self.request}{', '.join(aspects)}." if aspects else self.instruction

    def template(self) -> str:
        """A chat template that gives what the model was trained on. It takes the request as `aspects`."""
        texts = self.before, self.request, self.instruction, self.after, _BETWEEN_DOCUMENTS
        before, request, instruction, after, between = (json.dumps(text, ensure_ascii=False) for text in texts)
        documents = f"messages | map(attribute='content') | join({between})"
        asking = f"{request} ~ aspects | join(', ') ~ '.' if aspects else {instruction}"
        return "".join(f"{{{{ {expression} }}}}" for expression in (before, documents, asking, after))


def _render(tokenizer: Any, chat: list[dict[str, str]], **options: bool) -> str:
    """transformers renders a template in Jinja's sandbox."""
    try:
        return tokenizer.apply_chat_template(chat, tokenize=False, enable_thinking=False, **options)
    except Exception as error:  # a template can raise any error
        raise InputError(f"its chat template fails: {first_line(error)}") from error


class ChatCodec(SubwordCodec):
    """The source, the request and the summary share the backbone's positions, so a source is at most one window.

    Attributes:
        before, after: The tokens of those of `chat`.
    """

    def __init__(
        self,
        tokenizer_json: str,
        sequence_format: SequenceFormat,
        chat: ChatFormat,
        positions: int | None,
        max_source_tokens: int,
    ) -> None:
        plain = Tokenizer.from_str(tokenizer_json)  # unlike the codec's own, it finds special tokens in a text
        plain.no_truncation()
        plain.no_padding()
        limit = min(max_source_tokens, sequence_format.window)
        super().__init__(tokenizer_json, sequence_format, chat.end_token(plain), positions, limit)
        self.chat, self.opening, self.has_prefix = chat, [], False
        self.before, self.after = (plain.encode(t, add_special_tokens=False).ids for t in (chat.before, chat.after))
        if self.passage_tokens < 1:
            raise InputError(
                f"The backbone's chat template takes {len(self.before)} tokens, and the source may have only {limit}. "
                "Raise max_source_tokens or window_tokens."
            )

    def read(self, documents: Sequence[str]) -> SourceText:
        return _ChatSource(self, documents)

    def prompt(self, request: Sequence[str]) -> list[int]:
        """What stands between the source and the summary."""
        return [*self.tokenize(self.chat.ask(request)), *self.after]

    def is_unknown(self, tokens: Ids) -> np.ndarray:
        return super().is_unknown(tokens) & ~np.isin(tokens, self.before)

    @property
    def passage_tokens(self) -> int:
        return self.max_source_tokens - len(self.before)

    def room(self, request: Sequence[str]) -> int:
        prompt = len(self.prompt(request))
        if (room := super().room(()) - self.max_source_tokens - prompt) < 2:
            raise InputError(
                f"A source of {self.max_source_tokens} tokens and a request of {prompt} leave none of the backbone's "
                f"{self.positions} positions for the summary. Ask for fewer aspects, or lower max_source_tokens."
            )
        return room


class _ChatSource(SubwordSource):
    """A blank line stands between two documents. Its tokens end at 0, as those that are not text do."""

    def __init__(self, codec: ChatCodec, documents: Sequence[str]) -> None:
        self.codec, self.given, self.documents = codec, documents, documents
        texts = [_BETWEEN_DOCUMENTS * (index > 0) + document for index, document in enumerate(documents)]
        encodings = codec.tokenizer.encode_batch(texts, add_special_tokens=False)
        by_document = [
            np.array([max(0, end - len(text) + len(document)) for _, end in encoding.offsets], dtype=np.int32)
            for encoding, text, document in zip(encodings, texts, documents, strict=True)
        ]
        tokens = np.array([token for encoding in encodings for token in encoding.ids], dtype=np.int32)
        places, kept = token_places(by_document), np.arange(len(tokens))
        if len(tokens) > codec.passage_tokens:
            kept = np.sort(tokens_to_keep(codec, documents, by_document)[: codec.passage_tokens])
        self.plain = np.insert(tokens[kept], 0, codec.before)
        self._places = np.pad(places[kept], ((len(codec.before), 0), (0, 0)))
        self.cut = int(np.count_nonzero(places[:, 1]) - np.count_nonzero(self._places[:, 1]))

    def tokens(self, request: Sequence[str]) -> Ids:
        return self.plain

    def places(self, request: Sequence[str]) -> Ids:
        return self._places
