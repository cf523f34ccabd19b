"""Cutting a sentence where it turns to another subject or another opinion, and joining what was cut."""

import re
from collections.abc import Iterator, Sequence

from aspectsum.text.stops import OTHER_STOPS
from aspectsum.text.words import Span, count_words

_CONTRAST = r"but|however|although|though|whereas|aber|jedoch|mais|pero|maar|però|porém"
_NO_CONTRAST = r"(?<!anything)(?<!nothing)(?<!everything)(?<!help)"  # "nothing but praise"
_VERB = r"(?:is|are|was|were)(?:n['’]t)?\b"
_NEW_SUBJECT = rf"(?:the|our|my|their|its) (?:[\w'’-]+ ){{1,3}}{_VERB}"
_JOINT = re.compile(
    rf"(?P<contrast>;\s|；|{_NO_CONTRAST},?\s(?:even\s)?(?:{_CONTRAST})\b,?\s|，?但是|，但)"
    rf"|(?:,?\s(?:and|while|yet)|,)\s(?={_NEW_SUBJECT})"
    r"|(?P<comma>,\s)",
    re.IGNORECASE,
)
_CONCESSION = re.compile(r"(?:although|though|even though|while|despite)\b", re.IGNORECASE)
_HAS_VERB = re.compile(rf"\b{_VERB}", re.IGNORECASE)
_NOT_ONLY = re.compile(r"\bnot (?:only|just)\b", re.IGNORECASE)
_LEAST_WORDS = 2

#: Stands after a quotation that would otherwise run into the next.
CUT_MARK = "…"
_STOPS = f".!?…:{OTHER_STOPS}"
_ENDS_WITH_STOP = re.compile(rf"[{_STOPS}][^\w{_STOPS}]*+\Z")


def clause_spans(sentence: str) -> Iterator[Span]:
    """The start and end of each clause, without the words and signs that join them."""
    start = 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if _parts_clauses(joint, before, after):
            yield start, start + len(before.rstrip())
            start = len(sentence) - len(after.lstrip())
    yield start, len(sentence)


def join_quotations(texts: Sequence[str]) -> str:
    """One text, with a CUT_MARK after each but the last that has no closing stop, such as a clause or a title."""
    closed = [text if _ENDS_WITH_STOP.search(text) else f"{text} {CUT_MARK}" for text in texts[:-1]]
    return " ".join([*closed, *texts[-1:]])


def _parts_clauses(joint: re.Match[str], before: str, after: str) -> bool:
    if joint["comma"]:
        is_turn = bool(_CONCESSION.match(before)) and count_words(before) > _LEAST_WORDS + 1
    else:
        is_turn = bool(joint["contrast"] or _HAS_VERB.search(before))
    if not is_turn or _NOT_ONLY.search(before) or before.count("(") > before.count(")"):
        return False
    return min(count_words(before), count_words(after)) >= _LEAST_WORDS
