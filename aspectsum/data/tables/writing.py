"""Files that appear whole or not at all."""

import bz2
import gzip
import itertools
import json
import lzma
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from safetensors import SafetensorError

from aspectsum.data.tables.files import PathLike
from aspectsum.errors import InputError
from aspectsum.text.strings import whole_characters

_PACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def write_records(path: PathLike, records: Iterable[dict[str, Any]]) -> None:
    """Write JSON Lines, one record at a time, compressed if the suffix says so."""
    # JSON allows these three inside a string, but str.splitlines and many editors end a line at them.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    if (suffix := Path(path).suffix.lower()) == ".zip":
        raise InputError(f"{path}: a zip archive cannot be written. End the name in {', '.join(_PACKERS)} or .jsonl.")
    with staged(path) as draft, _PACKERS.get(suffix, open)(draft, "wt", encoding="utf-8", newline="\n") as file:
        for record in records:
            line = json.dumps(record, ensure_ascii=False)
            for code, escape in breaks.items():
                line = line.replace(chr(code), escape)
            file.write(whole_characters(line) + "\n")


@contextmanager
def replacing(path: PathLike) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once it is complete."""
    with staged(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        yield file


@contextmanager
def staged(path: PathLike) -> Iterator[Path]:
    """A place to write a file or a folder to. It becomes `path` on success, and is removed otherwise.

    An empty folder at `path` is filled and not replaced, which a mounted volume and Windows would refuse.
    """
    path = Path(path).absolute()
    in_place = is_empty_folder(path)
    draft = (path if in_place else path.parent) / f".{path.name}.{os.getpid()}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove(draft)  # in a container, a killed run had the same process id
        yield draft
        if in_place and draft.is_dir():
            # The small files, which say that a folder is a model, come last.
            for entry in sorted(draft.iterdir(), key=lambda entry: (entry.is_file(), -entry.stat().st_size)):
                entry.replace(path / entry.name)
        else:
            draft.replace(path)
    except (OSError, RuntimeError, SafetensorError) as error:
        cause = error.__context__ if isinstance(error, RuntimeError) else error  # torch.save hides it
        if not isinstance(cause, OSError | SafetensorError):
            raise
        reason = getattr(cause, "strerror", None) or cause
        raise InputError(f"Cannot write {path}: {reason}. Whatever was there before is intact.") from error
    finally:
        _remove(draft)


def is_empty_folder(path: Path) -> bool:
    """A new volume has `lost+found`, and a killed run leaves its draft. Neither counts."""
    return path.is_dir() and all(entry.name == "lost+found" or entry.match(".*.partial") for entry in path.iterdir())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


def free_name(path: Path, mark: str = ".") -> Path:
    """The first of `path.1`, `path.2` and so on that does not exist. `mark` stands before the number."""
    names = (path.with_name(f"{path.name}{mark}{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
