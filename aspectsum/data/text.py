"""The package's one word splitter and one sentence splitter."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import regex
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

Span = tuple[int, int]

# The scripts that put no space between words. Each of their characters counts as one.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
UNSPACED_SIGN = regex.compile(_UNSPACED)
#: A pattern for a run of letters and digits in any script.
LETTERS = rf"(?:[{_UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+)"
# A word is a number such as 3.5, letters, a clitic such as 's, or any other single sign.
_WORD = r"\d+(?:[.,]\d+)+|(?<=\w)['’]{0}|{0}|[^\s\x1c-\x1f]"
_ANY_WORD = regex.compile(_WORD.format(LETTERS), regex.V1)
_ASCII_WORD = re.compile(_WORD.format("[a-zA-Z0-9]+"))  # the same on ASCII text, and much faster

_ABBREVIATIONS = (
    "al approx cf dr e.g eg eq eqn eqs fig figs i.e ie inc jr ltd mr mrs ms prof ref resp sec sect st u.k u.s "
    "vol vs w.r.t"
)
# Punkt ends no sentence at a line break or at a full-width stop, so it is given the runs between them.
_RUN = re.compile(r"\S[^\n。！？]*(?:[。！？]+[”’」』）]*)?")
# A terminal would obey these, and a model can copy them from its input.
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


@functools.cache
def _punkt() -> PunktSentenceTokenizer:
    """Untrained, so that it needs no download."""
    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


def whole_characters(text: str) -> str:
    """Half of a surrogate pair, as a cut emoji leaves in JSON, is no character: tokenizers and files refuse it."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def lower_key(name: Any) -> str:
    """A key, or the name of a column or a sheet, as it is compared."""
    return str(name).strip().lower()


def lower_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    return {lower_key(key): value for key, value in record.items()}


def split_words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _ANY_WORD).findall(text)


def count_words(text: str) -> int:
    """What stands between spaces, and each character of a script that has none."""
    return len(UNSPACED_SIGN.sub(" x ", text).split())


def word_spans(text: str) -> list[Span]:
    """The start and end of each word."""
    return [word.span() for word in (_ASCII_WORD if text.isascii() else _ANY_WORD).finditer(text)]


def sentence_spans(text: str) -> Iterator[Span]:
    """The start and end of each sentence."""
    for run in _RUN.finditer(text):
        for start, end in _punkt().span_tokenize(run.group()):
            yield run.start() + start, run.start() + end


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
