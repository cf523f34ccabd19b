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

_PACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def write_records(path: PathLike, records: Iterable[dict[str, Any]]) -> None:
    """Write JSON Lines, one record at a time, compressed if the suffix says so."""
    # JSON allows these three inside a string, but str.splitlines and many editors end a line at them.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    if (suffix := Path(path).suffix.lower()) == ".zip":
        raise InputError(f"{path}: a zip archive cannot be written. End the name in {', '.join(_PACKERS)} or .jsonl.")
    with staged(path) as draft, _PACKERS.get(suffix, open)(draft, "wt", encoding="utf-8") as file:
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
    """A place beside `path` to write a file or a folder to. It is renamed to `path` on success, or else removed."""
    path = Path(path).absolute()
    draft = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except (OSError, RuntimeError, SafetensorError) as error:
        cause = error.__context__ if isinstance(error, RuntimeError) else error  # torch.save hides it
        if not isinstance(cause, OSError | SafetensorError):
            raise
        reason = getattr(cause, "strerror", None) or cause
        raise InputError(f"Cannot write {path}: {reason}. Whatever was there before is intact.") from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


def free_name(path: Path, mark: str = ".") -> Path:
    """The first of `path.1`, `path.2` and so on that does not exist. `mark` stands before the number."""
    names = (path.with_name(f"{path.name}{mark}{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
