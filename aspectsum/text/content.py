"""The words that tell what a text is about."""

import re
from collections import Counter
from collections.abc import Iterable

from aspectsum.text.words import split_words

_FUNCTION_WORDS = """
a about after all also an and any are as at be because been before being both but by can could d did do does for from
had has have he her his how i if in into is it its ll m me more most my no not of on or our re s she should so some such
t than that the their them then there these they this those to too us ve very was we were what when which while who with
would you your
"""
# They go with any subject, though they may still help to tell one sentence from another.
_GENERAL_WORDS = """
above across again against ago almost along already always am among another anyone anything around away back behind
below best better between came cannot come comes didn doesn doing don done down during each either else enough even ever
every everyone everything far few first get gets getting give go goes going gone good got great hasn haven having here
hers him however isn just know last least less let lets like little look made make makes many may might much must need
needs neither never next none nor nothing now off often once one only other others out over own quite rather really said
same say says second see since someone something soon still take taken takes thing things think though through till time
took under until up upon use used want wasn way well went weren where whether whom why will within without won wouldn
yes yet
"""
#: Those of English, with the endings of its contractions.
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_COMMON = FUNCTION_WORDS.union(_GENERAL_WORDS.split())
# They are about half of the words of English, and by chance under a fifth of those of a related language.
_LEAST_FUNCTION_WORDS = 0.25
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|ing|ed|es|[sey])$")


def plain_words(text: str) -> list[str]:
    """In lower case, and without signs."""
    return [word for word in split_words(text.lower()) if word[0].isalnum()]


def is_like_english(texts: Iterable[str]) -> bool:
    """Whether they have as many of the `FUNCTION_WORDS` as English sentences do."""
    found = [word in FUNCTION_WORDS for text in texts for word in plain_words(text)]
    return sum(found) > _LEAST_FUNCTION_WORDS * len(found)


def is_content_word(word: str) -> bool:
    """Whether one of the `plain_words` is neither a number nor a common English word."""
    return word[0].isalpha() and word not in _COMMON


def without_ending(word: str) -> str:
    """What the regular English forms of one of the `plain_words` have in common. A full stemmer joins too many."""
    return _ENDING.sub("", word)


def shared_words(inputs: Iterable[Iterable[str]]) -> set[str]:
    """The words that at least two inputs have. Any other might identify someone, so no saved model keeps it."""
    return {word for word, count in Counter(word for words in inputs for word in set(words)).items() if count > 1}
