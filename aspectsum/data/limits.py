"""The stated limits on input. They lie well above real use, so passing one points to a mistake in the data."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from aspectsum.errors import InputError

MAX_CHARACTERS = 20_000_000
MAX_ASPECTS = 1_000
MAX_REQUEST = 200
#: A sheet that spans more cells than this must have one in `MAX_SPARSITY` of them filled.
MAX_SPARSE_CELLS = 1_000_000
MAX_SPARSITY = 20
#: A file may unpack to this many bytes, or to `MAX_EXPANSION` times its size.
MAX_UNPACKED = 100_000_000
MAX_EXPANSION = 100

_FREE_TEXT = "Does the aspect column hold free text? It should hold labels, such as 'price'."
_LISTED_NAMES = 12
_NAME_WIDTH = 40


def check_record(texts: Iterable[str]) -> None:
    if (size := sum(map(len, texts))) > MAX_CHARACTERS:
        raise InputError(
            f"the record has {size:,} characters, and the limit is {MAX_CHARACTERS:,}. Split it into several."
        )


def unpacked_limit(path: Path) -> int:
    return max(MAX_UNPACKED, MAX_EXPANSION * path.stat().st_size)


def check_unpacked(path: Path, size: int) -> None:
    if size > unpacked_limit(path):
        raise InputError(
            f"{path}: it unpacks to over {MAX_UNPACKED // 10**6} MB and over {MAX_EXPANSION} times its size, which is "
            "the limit. If that is right, unpack it yourself, or save it as CSV."
        )


def check_sheet(height: int, width: int, filled: int) -> None:
    """A sheet is loaded with all its blanks."""
    if height * width > max(MAX_SPARSE_CELLS, MAX_SPARSITY * filled):
        raise InputError(
            f"the sheet reaches to row {height:,} and column {width:,}, but only {filled:,} cells are filled. "
            f"The limit for so empty a sheet is {MAX_SPARSE_CELLS:,} cells. Delete the stray ones beyond the table."
        )


def check_aspects(names: Sequence[str]) -> None:
    if len(names) > MAX_ASPECTS:
        raise InputError(
            f"there are {len(names):,} different aspects, and the limit is {MAX_ASPECTS:,}. {_FREE_TEXT} "
            f"They are: {listing(names, 3)}."
        )


def check_request(request: Sequence[str]) -> None:
    if len(request) > MAX_REQUEST:
        raise InputError(
            f"the request has {len(request):,} entries, and the limit is {MAX_REQUEST}. Ask for fewer at a time."
        )


def check_plan(plan: Sequence[str]) -> None:
    """A reference's labels are its request in training."""
    if len(plan) > MAX_REQUEST:
        way_out = _FREE_TEXT if len(set(plan)) > MAX_REQUEST else "Join its parts, or split the example."
        raise InputError(f"the summary has {len(plan):,} labelled parts, and the limit is {MAX_REQUEST}. {way_out}")


def listing(names: Sequence[str], most: int = _LISTED_NAMES) -> str:
    """`names` for a message, which stays short however many and long they are."""
    shown = ", ".join(map(shorten, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def shorten(name: str) -> str:
    return name if len(name) <= _NAME_WIDTH else f"{name[:_NAME_WIDTH]}…"
