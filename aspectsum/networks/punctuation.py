"""Where a network may close a part of a summary."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from aspectsum.data.example import Example
from aspectsum.networks.interface import Codec
from aspectsum.text.sentences import sentence_spans

_STOP, _TRAILING = ".!?…。！？।॥۔؟։።", "\"'”’»)\\]」』）"
_ENDS_SENTENCE = re.compile(f"[{_STOP}][{_TRAILING}\\s]*$")
_ONLY_TRAILING = re.compile(f"\\s*[{_TRAILING}]+\\s*")
# A sign ends parts by custom if it ends this share of them, and more than one.
_CUSTOM = 0.01
# Unicode's closing brackets and quotes, and its symbols. A comma, a dash or a vowel sign ends only what was cut off.
_CLOSING_SIGNS = ("Pe", "Pf", "Sm", "So")
_MOST_IN_LOWER_CASE = 0.1


@dataclass(frozen=True)
class Punctuation:
    """The tokens that tell where a sentence ends. `decoding.step.Markers` describes them."""

    stops: Sequence[int]
    trailing: Sequence[int]
    names: Sequence[int]
    capitals: Sequence[int]
    openers: Sequence[int]

    @classmethod
    def find(cls, codec: Codec, aspects: Sequence[str], endings: str = "") -> Self:
        """`endings` are the signs that end a part in the training data, beside those that end any sentence."""
        signs = {token: text for token, text in codec.token_texts.items() if not text[-1:].isalnum()}
        return cls(
            # A tokenizer of bytes may split a sign such as "।", and its pieces then have no text of their own.
            [
                token
                for token, text in signs.items()
                if ends_sentence(text, endings) or text.endswith("\N{REPLACEMENT CHARACTER}")
            ],
            [token for token, text in signs.items() if _ONLY_TRAILING.fullmatch(text) and text[-1] not in endings],
            list(map(codec.word_token, aspects)),
            [token for token, text in codec.token_texts.items() if text.istitle() and text[-1].islower()],
            [token for token, text in codec.token_texts.items() if _may_open_sentence(text.lstrip()[:1])],
        )


def _may_open_sentence(character: str) -> bool:
    return character.isalpha() and not character.islower()


def ends_sentence(text: str, endings: str = "") -> bool:
    return bool(_ENDS_SENTENCE.search(text[-20:])) or text.rstrip().endswith(tuple(endings))


def without_fragment(text: str, endings: str = "") -> str:
    """`text` without a last sentence that the length limit has cut off, unless that is all it has."""
    spans = [] if ends_sentence(text, endings) else list(sentence_spans(text))
    return text[: spans[-2][1]] if len(spans) > 1 else text


def has_sentence(text: str) -> bool:
    return ends_sentence(without_fragment(text))


def other_endings(examples: Iterable[Example], phrase_aspects: Collection[str] = ()) -> str:
    """The signs that often end a part and are no stop, such as that of "<sep>", of ":)" or of a citation's "[3]"."""
    texts = [text for aspect, text in _labelled_texts(examples) if aspect not in phrase_aspects]
    counts = Counter(text.rstrip()[-1:] for text in texts if not ends_sentence(text))
    common = (sign for sign, count in counts.items() if count > max(1, _CUSTOM * len(texts)))
    return "".join(sorted(sign for sign in common if sign and unicodedata.category(sign) in _CLOSING_SIGNS))


def are_capitalized(examples: Iterable[Example]) -> bool:
    """Whether parts hardly ever begin in lower case."""
    lower = [text[:1].islower() for _, text in _labelled_texts(examples)]
    return sum(lower) <= _MOST_IN_LOWER_CASE * len(lower)


def are_sentences(examples: Iterable[Example]) -> dict[str, bool]:
    """For each aspect, whether most of its parts end as a sentence does, and are not phrases such as "too dear"."""
    lead: Counter[str] = Counter()
    for aspect, text in _labelled_texts(examples):
        lead[aspect] += 1 if ends_sentence(text) else -1
    return {aspect: count > 0 for aspect, count in lead.items()}


def _labelled_texts(examples: Iterable[Example]) -> Iterator[tuple[str, str]]:
    for part in (part for example in examples for part in example.summary if part.aspect):
        yield from ((str(part.aspect), text) for text in (part.text, *part.alternatives))
