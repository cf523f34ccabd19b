"""The package's one sentence splitter.

It masks markup, decides which line breaks end a sentence, cuts at the stops, and then cuts what is still too long.
"""

import re
from collections.abc import Iterator

import regex

from aspectsum.text.lines import mask_lines
from aspectsum.text.markup import BREAK, mask_markup, plain_text
from aspectsum.text.stops import sentence_ends
from aspectsum.text.words import UNSPACED_SIGN, Span

# More words than these are no single sentence. They are cut into pieces of up to half as many.
_LONGEST, _LONGEST_WITHOUT_COMMAS = 100, 50
_SHORTEST_PIECE = 8

_BLOCK = re.compile(rf"[^\s{BREAK}][^{BREAK}]*")
_CONTENT = re.compile(r"[^\W_]")
_PAUSE = re.compile(r"[,;:，、；،—…]|\.\.|--")
# In a script without spaces, two characters make about a word.
_WORD = regex.compile(
    rf"(?:{UNSPACED_SIGN.pattern}\p{{M}}*){{1,2}}\p{{P}}*|[\S--{UNSPACED_SIGN.pattern}]+", flags=regex.V1
)
_CONJUNCTION = re.compile(r"(?i)and|but|so|then|because|anyway|also|however|although|okay|um|uh")
_SUBJECT = re.compile(r"(?i)(?:i|we|he|she|they|it|there)(?:['’]\w+)?")


def sentences(text: str) -> list[str]:
    """Each on one line, and without markup. A text that is not blank has at least one."""
    return [plain_text(text[start:end]) for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[Span]:
    """The start and end of each sentence. `plain_text` turns what lies between them into the sentence as shown."""
    blocks = list(_BLOCK.finditer(mask_lines(mask_markup(text))))
    if not blocks and text.strip():
        yield _trimmed(text, 0, len(text))
    for block in blocks:
        for sentence in _split(block[0]):
            for start, end in _pieces(block[0], *sentence):
                yield block.start() + start, block.start() + end


def _split(block: str) -> list[Span]:
    """Signs alone, such as a smiley, stay with the sentence before them."""
    spans: list[Span] = []
    start = 0
    for end in sentence_ends(block):
        if block[start:end].strip():
            first, last = _trimmed(block, start, end)
            spans.append((spans.pop()[0] if spans and not _CONTENT.search(block, start, end) else first, last))
        start = end
    return spans


def _trimmed(text: str, start: int, end: int) -> Span:
    return end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """A stretch that is too long for a sentence, such as a transcript, cut where a clause is likeliest to begin."""
    sentence = text[start:end]
    if len(sentence.split()) > _LONGEST_WITHOUT_COMMAS or (not sentence.isascii() and UNSPACED_SIGN.search(sentence)):
        words = list(_WORD.finditer(text, start, end))
        has_commas = len(_PAUSE.findall(sentence)) > len(words) // _LONGEST_WITHOUT_COMMAS // 2
        if len(words) > (longest := _LONGEST if has_commas else _LONGEST_WITHOUT_COMMAS):
            first, most = 0, longest // 2
            while len(words) - first > most:
                places = range(first + _SHORTEST_PIECE, min(first + most, len(words) - _SHORTEST_PIECE) + 1)
                first = max(places, key=lambda place: (_strength(words[place - 1], words[place]), place))
                yield start, words[first - 1].end()
                start = words[first].start()
    yield start, end


def _strength(before: regex.Match[str], after: regex.Match[str]) -> int:
    """How good a place to cut lies between two words."""
    if _PAUSE.search(before[0][-2:]) or (before.end() < after.start() and UNSPACED_SIGN.match(after[0])):
        return 3
    if _CONJUNCTION.fullmatch(before[0]):
        return -1
    return 2 if _CONJUNCTION.fullmatch(after[0]) else 1 if _SUBJECT.fullmatch(after[0]) else 0
