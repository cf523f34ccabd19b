"""Choosing the few stretches of the source from which a claim might follow."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aspectsum.data.grounding import SourceIndex, content_stems, stated_numbers
from aspectsum.text.content import plain_words
from aspectsum.text.numbers import find_numbers

_MOST_CANDIDATES = 5
_MOST_JOINED = 3
# A source of so few sentences is read whole, so that a paraphrase need share no word with it.
_SHORT_SOURCE = 8
# The shares of its words and word pairs from which a claim counts as copied, chosen on QAGS' validation data.
_COPIED_WORDS, _COPIED_PAIRS = 0.9, 0.5
_CONJUNCTIONS = frozenset(["and", "but", "while"])
_REFERS_BACK = re.compile(r"\W*(?:it|its|they|their|he|his|she|her)\b", re.IGNORECASE)


class Premise(NamedTuple):
    """Source sentences, joined in the order of the source. Their indices have the closest to the claim first."""

    text: str
    indices: tuple[int, ...]


def premises(claim: str, source: SourceIndex) -> list[Premise]:
    """The likeliest first. Each has all the claim's numbers, since entailment models often overlook a wrong one."""
    numbers = {value for _, value in stated_numbers(claim)}
    found = {premise.text: premise for premise in _candidates(claim, source)}
    return [each for each in found.values() if numbers <= {value for _, value in find_numbers(each.text)}]


def _candidates(claim: str, source: SourceIndex) -> Iterator[Premise]:
    def joined(indices: Iterable[int]) -> Premise:
        distinct = tuple(dict.fromkeys(indices))
        return Premise(" ".join(source.sentences[index] for index in sorted(distinct)), distinct)

    closest = source.closest(claim, _MOST_CANDIDATES, varied=True)
    if closest:
        yield joined(closest[:1])
    # Documents may disagree, so each is asked apart from the others.
    for first, *others in _by_document(closest, source):
        antecedent = _antecedent(first, source)
        together = joined([first, *others[: _MOST_JOINED - 1], *antecedent])
        yield joined([first, *antecedent]) if _is_spliced(claim, together.text) else together
    if len(source.sentences) <= _SHORT_SOURCE:
        yield from map(joined, _by_document(range(len(source.sentences)), source))
    # From a mix of documents the model accepts too much, so a mix must have every content word of the claim.
    mixed = joined(closest[:_MOST_JOINED])
    if len(_by_document(mixed.indices, source)) > 1 and content_stems(claim) <= content_stems(mixed.text):
        yield mixed


def _is_spliced(claim: str, text: str) -> bool:
    """Whether the claim is put together from pieces of `text`, other than by a conjunction.

    The model accepts such a claim even where the pieces do not belong together.
    """
    words, known = plain_words(claim), plain_words(text)
    known_pairs = set(itertools.pairwise(known))
    seams = [pair for pair in itertools.pairwise(words) if pair not in known_pairs]
    if not _CONJUNCTIONS.isdisjoint(itertools.chain(*seams)):
        return False
    copied = sum(map(set(known).__contains__, words))
    return copied >= _COPIED_WORDS * len(words) and len(seams) <= (1 - _COPIED_PAIRS) * (len(words) - 1)


def _by_document(indices: Iterable[int], source: SourceIndex) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for index in indices:
        groups.setdefault(source.citations[index].document, []).append(index)
    return list(groups.values())


def _antecedent(index: int, source: SourceIndex) -> list[int]:
    """The sentence before one that opens with a pronoun."""
    follows = index > 0 and source.citations[index - 1].document == source.citations[index].document
    return [index - 1] if follows and _REFERS_BACK.match(source.sentences[index]) else []
