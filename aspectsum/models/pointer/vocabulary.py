"""The words that a pointer-generator knows."""

import itertools
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from aspectsum.data.example import Example
from aspectsum.text.words import UNSPACED_SIGN, Span, split_words, word_spans

UNKNOWN, START, END = range(3)
FIRST_WORD = 3

# Spacing is a matter of a few dozen signs, and this many texts show it.
_SPACING_SAMPLE = 2000
_BEFORE_CAPITALS = frozenset('.!?:"“')


@dataclass(frozen=True)
class Spelling:
    """How a word is written: its case, and whether it clings to the word before or after it, as ")" and "(" do."""

    text: str
    clings_left: bool = False
    clings_right: bool = False


class Vocabulary:
    """Ids are those of lower-cased words. Each keeps its commonest spelling, for when it is not copied."""

    def __init__(self, spellings: Sequence[Spelling]) -> None:
        self.spellings = dict(enumerate(spellings, start=FIRST_WORD))
        self.ids = {spelling.text.lower(): id for id, spelling in self.spellings.items()}

    def __len__(self) -> int:
        return FIRST_WORD + len(self.spellings)

    @classmethod
    def from_examples(cls, examples: Sequence[Example], size: int, min_count: int) -> Self:
        """The `size` words that are in the most examples, of those that are in at least `min_count`.

        A name that one example repeats thus stays unknown, and teaches the network to copy unknown words.
        Examples with the same documents count as one, except for the words that cannot be copied from those.
        """
        summaries: dict[tuple[str, ...], list[list[str]]] = {}
        for example in examples:
            written = [text for part in example.summary for text in (part.text, *part.alternatives)]
            summaries.setdefault(example.documents, []).append(written)
        counts: Counter[str] = Counter()
        forms: Counter[str] = Counter()
        for documents, references in summaries.items():
            copyable = _count_forms(documents, forms)
            counts.update(copyable.keys())
            for written in references:
                counts.update(word for word in _count_forms(written, forms) if word not in copyable)
        commonest = {form.lower(): form for form, _ in reversed(forms.most_common())}
        texts = [text for documents, references in summaries.items() for text in (*documents, *references[0])]
        left, right = _clinging(texts[:: 1 + len(texts) // _SPACING_SAMPLE])
        kept = (word for word, count in counts.most_common(size) if count >= min_count)
        return cls([Spelling(commonest[word], word in left, word in right) for word in kept])

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        left, right = set(stored["clings_left"]), set(stored["clings_right"])
        return cls([Spelling(word, word in left, word in right) for word in stored["words"]])

    def to_json(self) -> str:
        spellings = self.spellings.values()
        stored = {
            "words": [spelling.text for spelling in spellings],
            "clings_left": [spelling.text for spelling in spellings if spelling.clings_left],
            "clings_right": [spelling.text for spelling in spellings if spelling.clings_right],
        }
        return json.dumps(stored, ensure_ascii=False)


def spelling_at(text: str, span: Span) -> Spelling:
    """How the word at `span` is written there. Of a word and a sign that touch, it is the sign that clings."""
    start, end = span
    word, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    unspaced = bool(UNSPACED_SIGN.match(word))
    sign = unspaced or not word[0].isalnum()
    opens = not before.strip() and not unspaced
    return Spelling(word, sign and bool(before.strip()), sign and bool(after.strip()) and (opens or after.isalnum()))


def _count_forms(texts: Sequence[str], forms: Counter[str]) -> dict[str, None]:
    """The distinct lower-cased words. Their spellings are counted in `forms`, but not where a sentence opens."""
    distinct: dict[str, None] = {}
    for words in map(split_words, texts):
        forms.update(dict.fromkeys(words, 0))
        forms.update(word for before, word in itertools.pairwise(words) if before not in _BEFORE_CAPITALS)
        distinct |= dict.fromkeys(map(str.lower, words))
    return distinct


def _clinging(texts: Iterable[str]) -> tuple[set[str], set[str]]:
    """The words that mostly cling to the left, and those that mostly cling to the right."""
    left: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for spelling in itertools.chain.from_iterable(map(_signs, texts)):
        left[spelling.text.lower()] += 1 if spelling.clings_left else -1
        right[spelling.text.lower()] += 1 if spelling.clings_right else -1
    return set(+left), set(+right)


def _signs(text: str) -> Iterator[Spelling]:
    return (
        spelling_at(text, span)
        for span in word_spans(text)
        if not (text[span[0]].isascii() and text[span[0]].isalnum())
    )
