"""Lines and JSON records from files, with their places."""

import bz2
import gzip
import hashlib
import io
import itertools
import json
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from aspectsum.data.limits import MAX_CHARACTERS, check_unpacked, unpacked_limit
from aspectsum.errors import InputError
from aspectsum.text.strings import lower_keys

PathLike = str | os.PathLike[str]
#: A record, after the number of its line or row.
Numbered = tuple[int, dict[str, Any]]

STDIN = "-"
# JSON may spend six characters on one.
_MAX_LINE = 6 * MAX_CHARACTERS
_COMPRESSION = 4
_DECODER = json.JSONDecoder(strict=False)


def _unzip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise InputError(f"{path}: the archive holds {len(names)} files, not one. Unpack it.")
        return archive.open(names[0])


_UNPACKERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _unzip}


def name_of(path: PathLike) -> str:
    """How a message points to a file."""
    return "standard input" if str(path) == STDIN else str(path)


def suffix_of(path: PathLike) -> str:
    """The suffix that tells a file's format, such as `.csv` for `Reviews.CSV.gz`."""
    suffix = Path(path).suffix.lower()
    if suffix == ".zip":
        with _readable(path), _unzip(Path(path)) as file:
            return Path(file.name).suffix.lower()
    return suffix_of(Path(path).stem) if suffix in _UNPACKERS else suffix


def text_size(path: Path) -> int:
    """About how many bytes a file unpacks to."""
    return path.stat().st_size * (_COMPRESSION if path.suffix.lower() in _UNPACKERS else 1)


def digest_of(path: Path) -> bytes:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def open_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """A file, unpacked if its suffix says that it is compressed, or standard input for `-`."""
    unpack = _UNPACKERS.get(Path(path).suffix.lower())
    with _readable(path):
        if unpack is None:
            with nullcontext(sys.stdin.buffer) if str(path) == STDIN else Path(path).open("rb") as file:
                yield file
            return
        with unpack(Path(path)) as file:
            # Seeking unpacks and discards, far faster than any reader would find the limit.
            check_unpacked(Path(path), file.seek(unpacked_limit(Path(path)) + 1))
            file.seek(0)
            yield file


@contextmanager
def _readable(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"the file is damaged, or is not what its suffix says ({error})"
        raise InputError(f"{name_of(path)}: {cause}.") from None


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, each ending in a plain newline. With no `encoding` setting to offer, it must be UTF-8."""
    way_out = ", or set `encoding` to the one it has, such as cp1252 or utf-16." if encoding else "."
    undecodable = f"{name_of(path)}: not {(encoding or 'utf-8').upper()} text. Save it as UTF-8{way_out}"
    with open_bytes(path) as raw:
        try:
            file = io.TextIOWrapper(raw, encoding or "utf-8")
        except LookupError:
            raise InputError(f"encoding must be a name such as utf-8, cp1252 or utf-16, not {encoding!r}.") from None
        try:
            for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE + 1), ""), start=1):
                if len(line) > _MAX_LINE:
                    raise _too_long(f"{name_of(path)}, line {number}", _MAX_LINE)
                if number == 1 and "\0" in line[:100]:  # UTF-16 with no byte-order mark is valid UTF-8
                    raise InputError(undecodable)
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(undecodable) from None
        finally:
            file.detach()  # or it would close standard input


def whole_text(name: str, lines: Iterable[str], limit: int = MAX_CHARACTERS, may_be_blank: bool = False) -> str:
    """The lines as one text, untrimmed so that a Citation counts in it. It is refused once it passes `limit`."""
    taken, size = [], 0
    for line in lines:
        if (size := size + len(line)) > limit:
            raise _too_long(name, limit)
        taken.append(line)
    if not (text := "".join(taken)).strip() and not may_be_blank:
        raise InputError(f"{name}: the file is empty.")
    return text


def read_document(path: PathLike, encoding: str | None = "utf-8") -> str:
    """The text of a file that is one document."""
    return whole_text(name_of(path), read_lines(path, encoding))


def read_documents(paths: Iterable[PathLike], encoding: str | None = "utf-8") -> list[str]:
    """One document for each file, for each file in a folder, and for `-`, which is standard input."""
    return [read_document(file, encoding) for path in paths for file in files_in(path)]


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, in the order of the names, without hidden files."""
    if entries := sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
        return entries
    raise InputError(f"{folder}: the folder is empty.")


def files_in(path: PathLike) -> list[Path]:
    """A file itself, or all the files under a folder."""
    path = Path(path)
    return [file for entry in entries_of(path) for file in files_in(entry)] if path.is_dir() else [path]


def read_records(path: PathLike, encoding: str | None = None) -> Iterator[Numbered]:
    """The number and the object, with its keys in lower case, of each record of a JSON or JSON Lines file."""
    yield from parse_records(name_of(path), read_lines(path, encoding))[1]


def parse_records(name: str, lines: Iterator[str]) -> tuple[str, Iterator[Numbered]]:
    """What the records' numbers count, and the records. JSON Lines is read as it is needed, and an array whole."""
    first, lines = first_line(name, lines)
    if first != "{" and not first.startswith("["):
        values = ((number, _loads(line, name, number)) for number, line in enumerate(lines, start=1) if line.strip())
        return "line", _objects(values, f"{name}, line")
    value = _loads(whole_text(name, lines, _MAX_LINE), name, 1)
    return "record", _objects(enumerate(value if isinstance(value, list) else [value], start=1), f"{name}, record")


def first_line(name: str, lines: Iterator[str], may_be_blank: bool = False) -> tuple[str, Iterator[str]]:
    """The trimmed start of the first line that is not blank, and all the lines."""
    taken, size = [], 0
    for line in lines:
        taken.append(line)
        if line.strip():
            return line.strip()[:100], itertools.chain(iter(taken), lines)
        if (size := size + len(line)) > MAX_CHARACTERS:
            raise _too_long(name, MAX_CHARACTERS)
    if may_be_blank and taken:
        return "", iter(taken)
    raise InputError(f"{name}: the file is empty, so it holds no examples.")


def _loads(text: str, name: str, line: int) -> Any:
    try:
        return _DECODER.decode(text.rstrip())
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}: not JSON ({error.msg}, column {error.colno}). "
            "The file must hold one whole JSON object on each line, or one array of them."
        ) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name}, line {line}: the JSON cannot be read ({error}).") from None


def _objects(values: Iterable[tuple[int, Any]], place: str) -> Iterator[Numbered]:
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{place} {number}: expected one JSON object, not {value!r:.40}.")
        yield number, lower_keys(value)


def _too_long(place: str, limit: int) -> InputError:
    return InputError(f"{place}: longer than the limit of {limit:,} characters. Split it into smaller pieces.")
