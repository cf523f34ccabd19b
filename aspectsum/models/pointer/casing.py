"""Which capitals of a copied word belong to the word, and which only to the place that it is copied from."""

import bisect
from collections.abc import Callable

from aspectsum.text.sentences import sentence_spans
from aspectsum.text.stops import opens_sentence
from aspectsum.text.words import word_spans

# What may give the next word a capital in the middle of a sentence.
_LEADS_IN = frozenset(":-–—")
_OPENS = frozenset("\"'“‘([>")
# A title leaves words this short in lower case, and an acronym such as "US" is no longer.
_SHORT = 3


class Capitals:
    """Those of one document.

    Args:
        is_common: Whether a word, given in lower case, is usually written so.
    """

    def __init__(self, document: str, is_common: Callable[[str], bool]) -> None:
        spans = word_spans(document)
        self.is_common = is_common
        self.words = [document[start:end] for start, end in spans]
        self.starts = [start for start, _ in spans]
        self.firsts = [0, *(bisect.bisect_left(self.starts, start) for start, _ in sentence_spans(document))]

    def is_stray(self, start: int, copied: range) -> bool:
        """Whether the common word at `start` loses its capitals when the characters `copied` are copied."""
        index = bisect.bisect_left(self.starts, start)
        number = bisect.bisect_right(self.firsts, index)
        first, end = self.firsts[number - 1], self.firsts[number] if number < len(self.firsts) else len(self.words)
        word, before = self.words[index], self.words[index - 1] if index > first else ""
        if len(word) > _SHORT and word.isupper():
            return True
        is_first = not any(map(str.isalpha, self.words[first:index]))
        if start > copied.start and (is_first or before in _OPENS):
            return False  # what gave it its capital is copied too
        if self._is_title(self.words[first:end]):
            return True
        opens = is_first or before in _LEADS_IN or before in _OPENS
        name = self._name(index, first, end)
        if opens and word.istitle() and (len(name) == 1 or opens_sentence(word)):
            return True
        kept = [self.words[place] for place in name if self.starts[place] in copied]
        return len(kept) < len(name) and all(self.is_common(word.lower()) for word in kept)

    def _is_title(self, words: list[str]) -> bool:
        if any(word.isalpha() and word.islower() and len(word) > _SHORT for word in words):
            return False
        common = sum(word[0].isupper() and self.is_common(word.lower()) for word in words)
        return common > 1 + sum(word.isalpha() and word.islower() for word in words)

    def _name(self, index: int, first: int, end: int) -> range:
        """The run of words with capitals around `index`, without a "The" or the like that opens the sentence."""
        left = right = index
        while left > first + opens_sentence(self.words[first]) and self.words[left - 1][0].isupper():
            left -= 1
        while right + 1 < end and self.words[right + 1][0].isupper() and self.words[right + 1] != "I":
            right += 1
        return range(left, right + 1)
