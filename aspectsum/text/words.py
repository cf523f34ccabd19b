"""The package's one word splitter."""

import re

import regex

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


def split_words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _ANY_WORD).findall(text)


def count_words(text: str) -> int:
    """What stands between spaces, and each character of a script that has none."""
    return len(UNSPACED_SIGN.sub(" x ", text).split())


def word_spans(text: str) -> list[Span]:
    """The start and end of each word."""
    return [word.span() for word in (_ASCII_WORD if text.isascii() else _ANY_WORD).finditer(text)]
