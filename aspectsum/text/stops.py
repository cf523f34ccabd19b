"""Which full stops end a sentence. The lists of words are English, with a few of other languages."""

import re
from collections.abc import Iterator

from aspectsum.text.content import is_content_word

#: Those of Chinese and Japanese, the Indic scripts, Arabic and Urdu, Armenian, Ethiopic, Burmese, Khmer and others.
OTHER_STOPS = "。｡．！？‼⁇⁈⁉।॥᱾؟۔։።፧။។།᠃"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Abbreviations that never end a sentence.
_LEADING = _set("e.g eg i.e ie vs v.s cf c.f viz w.r.t wrt s.t a.k.a mr mrs messrs mme mlle z.b d.h bzw p.s p.p.s")
# Those that often stand before a name. They end a sentence only before a word that typically opens one.
_BEFORE_NAMES = _set(
    "adm al approx appx assoc asst atty capt cmdr col cpl dr drs esp excl fr ft gen gov hon incl insp lt maj ms mt "
    "pres prof pvt rep resp rev sen sgt sr sra srta st ste supt ph.d ca ggf inkl evtl hr ул г им"
)
# Those that end a sentence before any capital.
_TRAILING = _set(
    "a.m p.m admin appt apt assn avg ave bldg blvd bros co corp dept dist doz esq est etc ext govt hrs hwy inc intl "
    "jr lb lbs ltd mgr mi min mins misc mo mos oz pkg qty rd secs sq tbsp tel tsp univ usw yr yrs т.д т.п руб "
    "jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri "
    "abbr acct addr amt bdrm conf dia diam eng equiv fwd mfg orig qtr recd refurb std "
    "alg appdx ch chap def eq eqn eqns eqs fig figs pg pp ref refs sec sect thm vol vols"
)
# Words in their own right, which are abbreviations only before a number.
_BEFORE_NUMBERS = _set("app art ed ex mar no nos nr op para prop rm sat sun tab ver wed")
# Clipped words, which are abbreviations before lower case in a text that has capitals.
_SHORTENED = _set("ad auto cont demo exam info lab max mic pic prep promo reg rec spec stat temp")
_OPENERS = _set(
    "a after all also although an and another as at because both but each even everything finally for he her here "
    "his how however i if in it its moreover my no not nothing on once one our overall please she since so some "
    "that the their then there these they this those thus unfortunately very we what when while why yet you your"
)
# They open a sentence even in lower case.
_SUBJECTS = _set("he i it my our she the there these they this we")
_DATES = re.compile(r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[A-Z]{2,4}$|Eastern|Central|Pacific")

_CLOSERS = "\"'”’»)\\]」』）"
_CANDIDATE = re.compile(rf"(?P<stop>[.!?…{OTHER_STOPS}]++(?: \.(?!\w))*+)(?P<closers>[{_CLOSERS}]*+)")
_NEXT = re.compile(r"(?P<space>\s*+)[\"'“‘«(\[¿¡]{0,3}(?P<word>[^\W\d_]{1,30}|.?)")
_WORD_BEFORE = re.compile(r"(?:[^\W\d_]{1,2}\.)*[^\W\d_]+$")
_MARKER = re.compile(r"[\s(*#-]*(?:\d{1,2}(?:\.\d{1,2})*|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})")
_CHECK = re.compile("[✓✔✅✗✘❌]\ufe0f?")
_ITEM = re.compile(
    r"(?<!\S)(?:(?P<number>\d{1,2})[.)]\s+|(?P<letter>[a-z])\)\s+(?=[A-Z])"
    rf"|(?P<bullet>[-*+·]|{_CHECK.pattern})\s*)(?=(?P<initial>[^\W\d])\w*+(?!\*))"
)
_ORDINAL = re.compile(r"\b(?:[Aa]m|[Ii]m|vom|zum|de[mnr]) \d\d?$")
_ADDRESS = re.compile(r"://|www\.|@|\\|[_=]|\.(?i:com|org|net|edu|gov|io|co|js|pdf|txt|exe|docx?|jpe?g|png)\b|\.\w+\(")
_NO_VOWEL = re.compile(r"[b-df-hj-np-tv-xz]{2,5}")
_CONTENT = re.compile(r"[^\W_]")
# How far the rules look to either side, which keeps the time linear.
_REACH = 40


def opens_sentence(text: str) -> bool:
    """Whether it begins with a word, such as "The", that has a capital only at the start of a sentence."""
    following = _NEXT.match(text)
    assert following
    return _is_opener(following["word"])


def sentence_ends(block: str) -> Iterator[int]:
    """Where the sentences of a text without line breaks end."""
    position = 0
    for item in [*_items(block), len(block)]:
        start = position
        for stop in _CANDIDATE.finditer(block, position, item):
            if _ends_sentence(block, start, stop):
                yield (start := _end(block, stop))
        yield (position := item)


def _items(block: str) -> list[int]:
    """Where the items of a list "1. … 2. …" or "* … * …" begin, from the second on."""
    starts, expected = [], None
    for item in _ITEM.finditer(block):
        before = block[max(0, item.start() - _REACH) : item.start()].rstrip()
        # The items of one list agree in their case, which tells a bullet from a dash.
        marker: int | tuple[str, bool] = _CHECK.sub("✓", item["bullet"] or ""), item["initial"].isupper()
        if not item["bullet"]:
            marker = int(item["number"]) if item["number"] else ord(item["letter"]) - ord("a") + 1
        is_next = marker == expected and not before.endswith((",", " and", " or"))
        if is_next:
            starts.append(item.start())
        if is_next or (before[-1:] in ".:!?" and (marker == 1 or item["bullet"])):
            expected = marker + 1 if isinstance(marker, int) else marker
    return starts


def _end(block: str, stop: re.Match[str]) -> int:
    """A straight quotation mark that touches the next word opens that word's sentence."""
    opens = stop["closers"].endswith('"') and block[stop.end() : stop.end() + 1].isalnum()
    return stop.end() - (opens and '"' not in block[max(0, stop.start() - 4 * _REACH) : stop.start()])


def _ends_sentence(block: str, start: int, stop: re.Match[str]) -> bool:
    """`start` is where the sentence began."""
    following = _NEXT.match(block, stop.end())
    assert following
    signs, word, before = stop["stop"], following["word"], block[max(start, stop.start() - _REACH) : stop.start()]
    if not word or word in ",;:)" or (stop.start() - start < _REACH and not _CONTENT.search(before)):
        return False
    if signs[-1] in OTHER_STOPS:
        return signs != "．" or not before[-1:].isdigit()
    if stop["closers"] and word.islower():  # "Why?" he asked.
        return signs == "." and word in _SUBJECTS
    if signs[-1] == "…" or signs.count(".") > 1:
        return word[0].isupper() or (word in _SUBJECTS and before.count(" ") > 2)
    if not following["space"] and not _parts_words(block, stop, word):
        return False
    if signs != "." or stop["closers"]:
        return True
    if stop.start() - start < _REACH and _MARKER.fullmatch(before.rpartition(": ")[2] if word.isalpha() else before):
        return ": " in before and not before.endswith(" 1")  # "Rating: 4." ends a sentence
    return not _is_abbreviation(before, word, lower_case=block[start : start + _REACH].islower())


def _parts_words(block: str, stop: re.Match[str], word: str) -> bool:
    """Whether a stop with no space after it stands between two words, and not inside a name or an address."""
    before = block[max(0, stop.start() - 2 * _REACH) : stop.start()].rpartition(" ")[2]
    after = block[stop.start() : stop.end() + _REACH].split(maxsplit=1)[0]
    if not word.isalpha() or _ADDRESS.search(before + after):
        return False
    if not before:  # the space stands on the wrong side, as in "Nice room .Bad food"
        return word.istitle() and word != "Net"
    if stop["stop"] != ".":
        return True
    if len(word) == 1:
        return word in "IAi" and after[2:3] in ("", "'", "’") and before[-2:].isalpha() and len(before) > 1
    is_caseless = word.lower() == word.upper()
    # Many words of two letters are also the endings of addresses, such as "it" and "no".
    is_common = word.lower() in ("we", "he") or (len(word) > 2 and not is_content_word(word.lower()))
    return word.istitle() or is_caseless or is_common


def _is_abbreviation(before: str, following: str, lower_case: bool) -> bool:
    """Whether the stop after `before` belongs to its last word, and the sentence goes on."""
    spaced = before.endswith(" ")  # as in text that has been tokenized
    found = _WORD_BEFORE.search(before[-16:].removesuffix(" "))
    if not found:
        return bool(_ORDINAL.search(before))
    written, word = found[0], found[0].lower()
    if word in _LEADING:
        return True
    if _is_opener(following) or (lower_case and following in _SUBJECTS):
        return False
    capital = following[0].isupper()
    if capital and len(word) > 1 and word.isalpha() and written.isupper() and not before.isupper():
        return False  # "MS" or "CA" is another word than "Ms" or "ca"
    if word in _TRAILING:
        return not capital or bool(word.endswith(".m") and _DATES.match(following))
    if word in _BEFORE_NUMBERS:
        return following.isdigit() or following == "#"
    if word in _SHORTENED:
        return not capital and not lower_case
    if word in _BEFORE_NAMES or "." in word:
        return not capital or written[0].isupper() or word in ("al", "approx", "esp", "incl", "ул", "г")
    if len(word) == 1:  # an initial, unless it is the end of "didn't" or "4K"
        alone = before[-2:-1] in " (-" and not spaced and written.lower() != written.upper()
        return alone and written != "I" and (written.isupper() or not capital)
    return not capital and not spaced and following not in _SUBJECTS and bool(_NO_VOWEL.fullmatch(written))


def _is_opener(word: str) -> bool:
    return word[:1].isupper() and word.lower() in _OPENERS
