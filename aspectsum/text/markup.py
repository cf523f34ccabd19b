"""HTML tags, bullets and the marks of a quoted e-mail: what stands in a text and is not part of its sentences."""

import html
import re

#: The paragraph separator. No sentence runs over it.
BREAK = "\u2029"

# Only HTML's own names make a tag, and only with attributes that have values: "a<b and c>d" and "<unk>" are text.
_BLOCKS = (
    "br|p|div|li|ul|ol|dl|dt|dd|h[1-6]|hr|table|thead|tbody|tfoot|tr|td|th|caption|blockquote|pre|section|article"
    "|body|html|head|title|meta|link|header|footer|nav|main|aside|center|figure|figcaption"
)
_INLINE = "a|b|i|u|em|strong|span|font|small|big|sub|sup|code|mark|img|abbr|cite|ins|tt|wbr|o:p"
_TAG = r"""</?(?:{})(?:\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+\s*+/?>"""
_HIDDEN = r"<!--[^<>]*-->|<(?:script|style)\b[^<>]*+>[^<]*+</(?:script|style)>"
_BULLET = "[•‣⁃▪▫◾◼●◦■◆◇❖►▶▸➤➢\uf0b7\uf0a7\uf0d8]\ufe0f?"
# Some exports write a line break as the two characters \n. In a path or in LaTeX, a word goes on after them.
_ESCAPED_BREAK = r"&lt;br ?/?&gt;|(?<=[.!?])(?-i:(?:\\[rn])++(?![a-z]))"
_BREAKING = re.compile("|".join([_TAG.format(_BLOCKS), _HIDDEN, _ESCAPED_BREAK, _BULLET]), re.IGNORECASE)
_INLINE_TAG = re.compile(_TAG.format(_INLINE), re.IGNORECASE)
_BLANK = re.compile(rf"{_INLINE_TAG.pattern}|&nbsp;|[\u200b\ufeff]", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,8};")

#: The ">" signs before a line of a quoted e-mail.
QUOTING = re.compile(r"[^\S\n]*+(?:>(?![\d=])[^\S\n]*+)*+")
# The lookbehind keeps the search from starting again at each space of a long run.
_LINE_BREAK = re.compile(rf"(?<!\s)\s*?[\r\n]\s*+{QUOTING.pattern}")
_JOINED = re.compile(r"\xad\n|(?<=\w-)\n|(?<=[\u3000-\u9fff，])\n(?=[\u3000-\u9fff])")


def mask_markup(text: str) -> str:
    """`text` at the same length, with BREAK for markup that parts sentences, and spaces for the rest."""
    text = _BREAKING.sub(lambda found: BREAK * len(found[0]), text)
    return _BLANK.sub(lambda found: " " * len(found[0]), text)


def plain_text(sentence: str) -> str:
    """A sentence as it is shown: on one line, and without the markup inside it."""
    text = sentence
    if "\n" in text or "\r" in text:
        text = _JOINED.sub("", _LINE_BREAK.sub("\n", text)).replace("\n", " ")
    text = _ENTITY.sub(lambda found: html.unescape(found[0]), _INLINE_TAG.sub("", text))
    return text.strip() or sentence
