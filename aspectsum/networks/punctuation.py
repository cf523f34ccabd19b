"""Where a network may close a part of a summary."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from aspectsum.data.example import Example
from aspectsum.networks.interface import Codec
from aspectsum.text.sentences import sentence_spans

_STOP, _TRAILING = ".!?…。！？।॥۔؟։።", "\"'”’»)\\]」』）"
_ENDS_SENTENCE = re.compile(f"[{_STOP}][{_TRAILING}\\s]*$")
_ONLY_TRAILING = re.compile(f"\\s*[{_TRAILING}]+\\s*")


@dataclass(frozen=True)
class Punctuation:
    """The tokens that tell where a sentence ends. `decoding.step.Markers` describes them."""

    stops: Sequence[int]
    trailing: Sequence[int]
    names: Sequence[int]
    capitals: Sequence[int]

    @classmethod
    def find(cls, codec: Codec, aspects: Sequence[str]) -> Self:
        signs = {token: text for token, text in codec.token_texts.items() if not text[-1:].isalnum()}
        return cls(
            # A tokenizer of bytes may split a sign such as "।", and its pieces then have no text of their own.
            [
                token
                for token, text in signs.items()
                if ends_sentence(text) or text.endswith("\N{REPLACEMENT CHARACTER}")
            ],
            [token for token, text in signs.items() if _ONLY_TRAILING.fullmatch(text)],
            list(map(codec.word_token, aspects)),
            [token for token, text in codec.token_texts.items() if text.istitle() and text[-1].islower()],
        )


def ends_sentence(text: str) -> bool:
    return bool(_ENDS_SENTENCE.search(text[-20:]))


def without_fragment(text: str) -> str:
    """`text` without a last sentence that the length limit has cut off, unless that is all it has."""
    spans = [] if ends_sentence(text) else list(sentence_spans(text))
    return text[: spans[-2][1]] if len(spans) > 1 else text


def has_sentence(text: str) -> bool:
    return ends_sentence(without_fragment(text))


def are_sentences(examples: Iterable[Example]) -> dict[str, bool]:
    """For each aspect, whether most of its parts end as a sentence does, and are not phrases such as "too dear"."""
    lead: Counter[str] = Counter()
    for part in (part for example in examples for part in example.summary):
        for text in (part.text, *part.alternatives) if part.aspect else ():
            lead[str(part.aspect)] += 1 if ends_sentence(text) else -1
    return {aspect: count > 0 for aspect, count in lead.items()}
