"""The words that tell what a text is about."""

from collections import Counter
from collections.abc import Iterable

from aspectsum.text.words import split_words

# English function words, and the verbs and adverbs that go with any subject.
_COMMON_WORDS = """
a about above across after again against ago all almost along already also always am among an and another any anyone
anything are around as at away back be because been before behind being below best better between both but by came can
cannot come comes could did didn do does doesn doing don done down during each either else enough even ever every
everyone everything far few first for from get gets getting give go goes going gone good got great had has hasn have
haven having he her here hers him his how however i if in into is isn it its just know last least less let lets like
little look made make makes many may me might more most much must my need needs neither never next no none nor not
nothing now of off often on once one only or other others our out over own quite rather really said same say says second
see she should since so some someone something soon still such take taken takes than that the their them then there
these they thing things think this those though through till time to too took under until up upon us use used very want
was wasn way we well went were weren what when where whether which while who whom why will with within without won would
wouldn yes yet you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())


def plain_words(text: str) -> list[str]:
    """In lower case, and without signs."""
    return [word for word in split_words(text.lower()) if word[0].isalnum()]


def is_content_word(word: str) -> bool:
    """Whether one of the `plain_words` is neither a number nor a common English word."""
    return word[0].isalpha() and word not in _COMMON


def shared_words(inputs: Iterable[Iterable[str]]) -> set[str]:
    """The words that at least two inputs have. Any other might identify someone, so no saved model keeps it."""
    return {word for word, count in Counter(word for words in inputs for word in set(words)).items() if count > 1}
