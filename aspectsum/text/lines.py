"""Which line breaks end a sentence, and which only wrap one."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from aspectsum.text.markup import BREAK, QUOTING
from aspectsum.text.stops import OTHER_STOPS, opens_sentence
from aspectsum.text.words import UNSPACED_SIGN

# No text is wrapped to fewer or more columns than these.
_NARROWEST, _WIDEST = 25, 160
# In proportional type, as from a PDF, a full line may have only this share of its neighbour's characters.
_FULL = 0.75

_LINE = re.compile(rf"([^\r\n\f\v\x85\u2028{BREAK}]*)(\r\n|.|$)", re.DOTALL)
_ITEM = re.compile(r"[-+*–—·#]+\s|[-+*][^\W\d]|[(\[]?(\d{1,2})(?:\.\d{1,2})*[.:)\]]\s|\(?(?:[a-z]|[ivx]{2,4})\)\s")
_LABEL = re.compile(r"\w+(?: \d+)?:(?!\S)")
_STOP = rf"(?:[.!?][\"'”’)\]]*+(?!\S)|[{OTHER_STOPS}])"
_HAS_STOP, _ENDS_IN_STOP = re.compile(rf"(?<!\d){_STOP}"), re.compile(rf"{_STOP}$")
_NEVER_LAST = re.compile(r"(?<!\S)(?:the|an?|and|or|but|of|than|my|our|their|your|its|very|because)$")
_SELDOM_LAST = re.compile(r"(?:(?<!\S)(?:to|in|on|at|by|for|from|with|as|is|are|was|were|that|when|if)|\w[,-])$")


class _Line(NamedTuple):
    text: str  # without its quoting and its line break
    start: int
    end: int


def mask_lines(text: str) -> str:
    """`text` at the same length, with BREAK between its lines unless they wrap, and spaces for e-mail quoting."""
    if len(text.splitlines()) == 1:
        return text
    pieces, position = [], 0
    for lines in _paragraphs(text):
        for line, wraps in zip(lines, [False, *_wraps([line.text for line in lines])], strict=True):
            pieces += [(" " if wraps else BREAK) * (line.start - position), line.text]
            position = line.end
    return "".join(pieces).ljust(len(text))


def _paragraphs(text: str) -> Iterator[list[_Line]]:
    """The runs of lines between blank lines, markup and changes in the depth of quoting."""
    lines: list[_Line] = []
    depth, closed = 0, False
    for found in _LINE.finditer(text):
        quoting = QUOTING.match(found[1])
        assert quoting
        content, start = found[1][quoting.end() :].rstrip(), found.start() + quoting.end()
        if lines and (closed or not content or quoting[0].count(">") != depth):
            yield lines
            lines = []
        if content:
            lines.append(_Line(content, start, start + len(content)))
        depth, closed = quoting[0].count(">"), found[2] == BREAK
    if lines:
        yield lines


def _wraps(lines: list[str]) -> list[bool]:
    """For each break in a paragraph, whether a sentence may run over it.

    A paragraph is wrapped if it is prose and its full lines tend to go on in lower case. Otherwise each line
    stands alone, as in a list without stops.
    """
    if len(lines) == 1:
        return []
    pairs = list(itertools.pairwise(lines))
    has_capitals = any(line[0].isupper() for line in lines) or lines[0] != lines[0].lower()
    is_narrow = not any(len(line) > _WIDEST and line.count(" ") > 1 for line in lines)  # a long address is no sign
    full = [is_narrow and _is_full(line, after, _FULL if has_capitals else 0.95) for line, after in pairs]
    items = list(_opens_item(lines))
    continued = [
        is_full and (_goes_on(after) or bool(_SELDOM_LAST.search(line[-8:]) and not opens_sentence(after)))
        for (line, after), is_full, item in zip(pairs, full, items, strict=True)
        if not item and not _ENDS_IN_STOP.search(line[-8:])
    ]
    is_prose = any(map(_HAS_STOP.search, lines)) or (has_capitals and max(map(len, lines)) > 35)
    wrapped = is_prose and 3 * sum(continued) >= max(1, len(continued))

    def wraps(line: str, after: str, is_full: bool) -> bool:
        if _ENDS_IN_STOP.search(line[-8:]):  # the rules for stops decide, as after "Dr."
            return is_full and (wrapped or not continued)
        if line[-1] == ":" and line[-2:-1] != " " and _HAS_STOP.search(after):
            return True  # "Verdict:" belongs to the sentence after it
        if wrapped and is_full and _SELDOM_LAST.search(line[-8:]):
            return True
        if opens_sentence(after) and not after.startswith(("I ", "I'", "I’")):
            return False
        if _NEVER_LAST.search(line[-9:]):
            return is_narrow
        return wrapped and (is_full or (has_capitals and _goes_on(after) and not line.endswith(":")))

    inside = _breaks_inside_sentences(lines) if is_narrow else set()
    return [not items[n] and (n in inside or wraps(*pair, full[n])) for n, pair in enumerate(pairs)]


def _breaks_inside_sentences(lines: list[str]) -> set[int]:
    """The lines, however short, that open with a capital and go on in lower case to a stop, without the last."""
    inside: set[int] = set()
    first = None
    for n, line in enumerate(lines):
        if first is not None and line[0].islower():
            if _HAS_STOP.search(line):
                inside.update(range(first, n))
                first = n
        else:
            first = n if line[0].isupper() else None
        if line[-1] == ":" or _ENDS_IN_STOP.search(line[-8:]):
            first = None
    return inside


def _is_full(line: str, after: str, share: float) -> bool:
    """Whether the next line's first word would not have fitted."""
    unspaced = UNSPACED_SIGN.match(after)
    needed = len(line) + 1 + (1 if unspaced else len(after.split(maxsplit=1)[0]))
    return needed >= max(_NARROWEST / (2 if unspaced else 1), share * len(after))


def _goes_on(line: str) -> bool:
    first = line.lstrip("\"'“‘([$€£")[:1]
    return first.isalnum() and not first.isupper()


def _opens_item(lines: list[str]) -> Iterator[bool]:
    """For each line but the first. A wrapped line may begin with a dash or "4." too, but not as one of a series."""
    markers = [_ITEM.match(line) for line in lines]
    numbers = {int(marker[1]) for marker in markers if marker and marker.lastindex}
    signs = sum(1 for marker in markers if marker and not marker.lastindex)
    labels = sum(1 for line in lines if _LABEL.match(line))  # as "price:" or "speaker 1:"
    for before, line, marker in zip(lines, lines[1:], markers[1:], strict=False):
        if not marker:
            yield labels > 1 and bool(_LABEL.match(line))
        elif marker.lastindex:
            number = int(marker[1])
            yield before[-1] in ".:!?" or not numbers.isdisjoint((number - 1, number + 1))
        else:
            yield before[-1] in ".:!?" or signs > 1 or line[marker.end() :][:1].isupper()
