"""The numbers in a text, each in one form however it is written."""

import re
import unicodedata
from collections.abc import Iterator

from aspectsum.text.words import Span

_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = dict(zip(f"{_UNITS} {_TEENS} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))

_DIGITS = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*"
_SPELLED = "(?:{2})(?:[- ](?:{0}))?|{0}|{1}".format(*(words.replace(" ", "|") for words in (_UNITS, _TEENS, _TENS)))
_NUMBER = re.compile(rf"{_DIGITS}|\b(?ai:{_SPELLED})\b")


def find_numbers(text: str) -> Iterator[tuple[Span, str]]:
    """The place and the value of each number in digits, or in English words below a hundred."""
    return ((number.span(), _value(number.group())) for number in _NUMBER.finditer(text))


def number_value(word: str) -> str | None:
    return _value(word) if _NUMBER.fullmatch(word) else None


def _value(number: str) -> str:
    """1,200.50 is 1200.5, 07 is 7, and twenty-one is 21."""
    if number[0].isalpha():
        return str(sum(_VALUES[word] for word in number.lower().replace("-", " ").split()))
    digits = "".join(str(unicodedata.decimal(sign, 0)) if sign != "." else sign for sign in number.replace(",", ""))
    whole, _, fraction = digits.partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction if '.' in fraction else fraction.rstrip('0')}".rstrip(".")
