"""Whether a text is written in a given language."""

from collections.abc import Collection

import py3langid

# By how much another language must be likelier, in log-probability. A few words often look foreign by chance.
_DOCUMENT_MARGIN = 7
_SENTENCE_MARGIN = 20
_SAMPLE = 1_000


def foreignness(text: str, languages: Collection[str]) -> float:
    """The log-odds of the likeliest other language against the likeliest of `languages`, which are ISO 639 codes."""
    ranking = py3langid.rank(text[:_SAMPLE])
    other = next((score for language, score in ranking if language not in languages), ranking[-1][1])
    return other - next((score for language, score in ranking if language in languages), ranking[-1][1])


def is_foreign(sentence: str, document_foreignness: float, languages: Collection[str]) -> bool:
    """A sentence is taken to be in its document's language, unless it clearly is not."""
    margin = 0 if document_foreignness > _DOCUMENT_MARGIN else _SENTENCE_MARGIN
    return foreignness(sentence, languages) > margin
