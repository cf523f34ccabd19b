"""ROUGE-L and ROUGE-Lsum, with the table of the longest common subsequence held in the bits of integers.

The results equal rouge-score's, ties included. Its loop over the cells of that table is most of its time.
"""

from collections import Counter
from collections.abc import Sequence

Words = Sequence[str]


def lcs_length(reference: Words, prediction: Words) -> int:
    return len(reference) - _columns(_positions(reference), len(reference), prediction)[-1].bit_count()


def union_lcs_hits(reference: Sequence[Words], prediction: Sequence[Words]) -> int:
    """The reference words that lie on a longest common subsequence of two sentences (Lin, 2004, eq. 7)."""
    matched: Counter[str] = Counter()
    for sentence in reference:
        positions = _positions(sentence)
        union = set().union(*(_trace(sentence, positions, other) for other in prediction))
        matched.update(sentence[index] for index in union)
    return (matched & Counter(word for sentence in prediction for word in sentence)).total()


def _positions(words: Words) -> dict[str, int]:
    positions: dict[str, int] = {}
    for index, word in enumerate(words):
        positions[word] = positions.get(word, 0) | 1 << index
    return positions


def _columns(positions: dict[str, int], length: int, prediction: Words) -> list[int]:
    """A column for each prefix of `prediction`. Bit i is 0 where reference word i lengthens the LCS (Hyyrö, 2004)."""
    column = ones = (1 << length) - 1
    columns = [column]
    for word in prediction:
        if matches := column & positions.get(word, 0):
            column = ((column + matches) | (column - matches)) & ones
        columns.append(column)
    return columns


def _trace(reference: Words, positions: dict[str, int], prediction: Words) -> list[int]:
    """The reference's indices on one longest common subsequence."""
    columns = _columns(positions, len(reference), prediction)
    indices, before = [], columns[0]  # the bits of the reference words that are still ahead of the trace
    for word, column in zip(reversed(prediction), reversed(columns), strict=False):
        matches = positions.get(word, 0)
        # Go up the column to the first word that matches or that the subsequence cannot do without.
        stop = ((matches | ~column) & before).bit_length()
        if not stop:
            break
        matched = matches >> stop - 1 & 1
        if matched:
            indices.append(stop - 1)
        before = (1 << stop - matched) - 1
    return indices
