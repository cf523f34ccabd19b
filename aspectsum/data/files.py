"""Lines and JSON records from files, with their places, and files that appear whole or not at all."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from aspectsum.data.example import lower_keys
from aspectsum.errors import InputError

PathLike = str | os.PathLike[str]


def read_lines(path: PathLike) -> Iterator[str]:
    """The lines of a UTF-8 file, each ending in a plain newline."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_document(path: PathLike) -> str:
    """The text of a file that is one document."""
    if not (text := "".join(read_lines(path)).strip()):
        raise InputError(f"{path}: the file is empty.")
    return text


def read_records(path: PathLike) -> Iterator[tuple[int, dict[str, Any]]]:
    """The line number and the object of each line of a JSON Lines file, with its keys in lower case."""
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line.rstrip(), strict=False)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}: not JSON ({error.msg}, column {error.colno}). "
                "Each line must hold one whole JSON object."
            ) from None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: each line must hold one JSON object, not {record!r:.40}.")
        yield number, lower_keys(record)


def write_records(path: PathLike, records: Iterable[dict[str, Any]]) -> None:
    """Write JSON Lines, one record at a time."""
    # JSON allows these three inside a string, but str.splitlines and many editors end a line at them.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    with replacing(path) as file:
        for record in records:
            line = json.dumps(record, ensure_ascii=False)
            for code, escape in breaks.items():
                line = line.replace(chr(code), escape)
            file.write(line + "\n")


@contextmanager
def replacing(path: PathLike) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once it is complete."""
    with staged(path) as draft, draft.open("w", encoding="utf-8") as file:
        yield file


@contextmanager
def staged(path: PathLike) -> Iterator[Path]:
    """A path beside `path` to write to. It is renamed to `path` on success, and removed otherwise."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
