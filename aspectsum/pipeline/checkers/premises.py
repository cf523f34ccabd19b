"""Choosing the few stretches of the source from which a claim might follow."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aspectsum.data.grounding import SourceIndex, content_stems, stated_numbers
from aspectsum.text.numbers import find_numbers

_MOST_JOINED = 4
_MOST_CLOSEST = 3
# A claim of more content words is seldom a paraphrase of one sentence.
_SHORT_CLAIM = 4
# A source of so few characters is read whole, so that a paraphrase need share no word with it.
_SHORT_SOURCE = 800
_PRONOUN = re.compile(r"\W*(?:it|its|they|their|he|his|she|her)\b", re.IGNORECASE)


class Premise(NamedTuple):
    """Source sentences, joined in the order of the source. Their indices have the closest to the claim first."""

    text: str
    indices: tuple[int, ...]


def premises(claim: str, source: SourceIndex) -> Iterator[Premise]:
    """The likeliest first. Each has all the claim's numbers, since entailment models often overlook a wrong one."""
    numbers = {value for _, value in stated_numbers(claim)}
    seen = set()
    for candidate in filter(None, _candidates(claim, source)):
        indices = tuple(dict.fromkeys([*candidate, *_linked(candidate[0], source)]))
        text = " ".join(source.sentences[index] for index in sorted(indices))
        if text not in seen and numbers <= {value for _, value in find_numbers(text)}:
            seen.add(text)
            yield Premise(text, indices)


def _candidates(claim: str, source: SourceIndex) -> Iterator[list[int]]:
    words = content_stems(claim)
    is_short = len(words) <= _SHORT_CLAIM

    def has_all_words(indices: list[int]) -> bool:
        return words <= {word for index in indices for word in content_stems(source.sentences[index])}

    # Documents may disagree, so a premise has no more of them than it needs for the claim's words.
    is_one_document = len({citation.document for citation in source.citations[:1] + source.citations[-1:]}) == 1
    joins_closest = is_one_document and not is_short
    first = source.closest(claim, _MOST_CLOSEST, varied=True) if joins_closest else source.covering(claim, _MOST_JOINED)
    yield first
    others = [[index] for index in source.closest(claim, _MOST_CLOSEST, varied=True)] if is_short or not first else []
    if sum(map(len, source.sentences)) <= _SHORT_SOURCE:
        others += _by_document(range(len(source.sentences)), source)
    # What fails beside its own words must not pass by a looser match.
    yield from filter(has_all_words, others) if first and has_all_words(first) else others


def _by_document(indices: Iterable[int], source: SourceIndex) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for index in indices:
        groups.setdefault(source.citations[index].document, []).append(index)
    return list(groups.values())


def _linked(index: int, source: SourceIndex) -> Iterator[int]:
    """The sentence that this one's opening pronoun refers to, and a short one that refers to this one."""

    def refers_back(later: int) -> bool:
        pair = source.citations[max(0, later - 1) : later + 1]
        return len(pair) == 2 and pair[0].document == pair[1].document and bool(_PRONOUN.match(source.sentences[later]))

    if refers_back(index):
        yield index - 1
    if refers_back(index + 1) and len(content_stems(source.sentences[index + 1])) <= _SHORT_CLAIM:
        yield index + 1
