"""Making a string safe to print or to store, and comparing names."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

# A terminal would obey these, and a model can copy them from its input.
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def whole_characters(text: str) -> str:
    """Half of a surrogate pair, as a cut emoji leaves in JSON, is no character: tokenizers and files refuse it."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def name_key(name: str) -> str:
    """What a name is compared by: letter case, spacing and the Unicode form of its accents do not count."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).split())


def lower_key(name: Any) -> str:
    """A key, or the name of a column or a sheet, as it is compared."""
    return name_key(str(name))


def lower_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    return {lower_key(key): value for key, value in record.items()}
