"""What a long job keeps on disk: its inputs, and the summaries made so far."""

import contextlib
import glob
import hashlib
import itertools
import json
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from aspectsum.data.example import Example, Summary
from aspectsum.data.tables.readers import Input
from aspectsum.data.tables.spool import Spool
from aspectsum.errors import InputError
from aspectsum.progress import progress

log = logging.getLogger(__name__)

# A model batches a chunk by length, so large chunks are faster. The first ones are small, to show results soon.
_FIRST_CHUNK = 16
_LARGEST_CHUNK = 256
_CHUNK_CHARACTERS = 1_000_000
_FINGERPRINT_DIGITS = 12


class Inputs:
    """A source, read to its end before the work starts, so that a damaged one is refused at once.

    Attributes:
        digest: That of all the inputs.
        chunk_sizes: How many inputs the model gets in each call. A resumed job makes the same calls.
        need_aspects: Whether an input has no request of its own.
    """

    def __init__(self, inputs: Iterable[Input], processes: int = 1) -> None:
        self._spool: Spool[Input] = Spool()
        self.chunk_sizes = [0]
        self.need_aspects = False
        self._documents = self._characters = 0
        digest, in_chunk, most = hashlib.sha256(), 0, _FIRST_CHUNK
        for item in progress(inputs, "Reading"):
            self._spool.add(item)
            size = sum(map(len, item.documents))
            if isinstance(item, Example):
                digest.update(ascii((item.to_json(), item.given)).encode())
                self.need_aspects |= not item.aspects
            else:
                digest.update(ascii(item.id).encode())
            is_full = self.chunk_sizes[-1] >= most * processes or in_chunk + size > _CHUNK_CHARACTERS * processes
            if is_full and self.chunk_sizes[-1] >= processes:
                self.chunk_sizes.append(0)
                in_chunk, most = 0, min(2 * most, _LARGEST_CHUNK)
            self.chunk_sizes[-1] += 1
            in_chunk += size
            self._documents += len(item.documents)
            self._characters += size
        if not self._spool:
            raise InputError("There are no inputs to summarize.")
        self.digest = digest.hexdigest()

    def __len__(self) -> int:
        return len(self._spool)

    def __iter__(self) -> Iterator[Input]:
        return iter(self._spool)

    def chunks(self, first: int = 0) -> Iterator[list[Input]]:
        """From the one with the index `first` on."""
        items = itertools.islice(self, sum(self.chunk_sizes[:first]), None)
        return (list(itertools.islice(items, size)) for size in self.chunk_sizes[first:])

    def sample(self, documents: int, characters: int) -> list[str]:
        """Documents from all over the source, evenly spaced, within about these bounds."""
        step = max(-(-self._documents // documents), -(-self._characters // characters), 1)
        texts = (text for item in self for text in item.documents)
        return [text[:characters] for text in itertools.islice(texts, 0, None, step)]


class Journal:
    """The summaries made so far, as JSON Lines in `OUTPUT.FINGERPRINT.partial`. One process at a time may hold it."""

    def __init__(self, output: Path, fingerprint: str) -> None:
        self._output = output
        self.path = output.with_name(f"{output.name}.{fingerprint[:_FINGERPRINT_DIGITS]}.partial")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(f"{self.path}.lock")
        try:
            self._lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"The same job is already running, and is writing {self.path}.") from None

    def resume(self, chunk_sizes: Iterable[int], retried: Iterable[bool]) -> int:
        """How many chunks are done. What a killed run left of the next one is dropped.

        Args:
            retried: For each input, whether an error is worth another try, which starts at its chunk.
        """
        if not self.path.exists() and (others := self._others()):
            log.warning(
                f"An unfinished job had another input, model or settings, so this one starts from the beginning. "
                f"Delete {others[0]} if you no longer need it."
            )
        self.path.touch(0o600)  # it holds users' text, and a killed run leaves it behind
        done = end = 0
        with self.path.open("r+b") as file:
            finished = map(_is_done, file, retried)
            for size in chunk_sizes:
                if sum(itertools.islice(finished, size)) < size:
                    break
                done, end = done + 1, file.tell()
            file.truncate(end)
        return done

    def add(self, summaries: Iterable[Summary]) -> None:
        try:
            with self.path.open("ab") as file:
                file.writelines(json.dumps(summary.to_json()).encode() + b"\n" for summary in summaries)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}. The same command will go on.") from error

    def __iter__(self) -> Iterator[Summary]:
        with self.path.open("rb") as file:
            for line in file:
                yield Summary.from_json(json.loads(line))

    def close(self, is_finished: bool) -> None:
        if is_finished or (self.path.exists() and not self.path.stat().st_size):
            self.path.unlink()
        self._lock.release()
        with contextlib.suppress(OSError):
            Path(self._lock.lock_file).unlink()

    def _others(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"{glob.escape(self._output.name)}.{'?' * _FINGERPRINT_DIGITS}.partial"))


def _is_done(line: bytes, retried: bool) -> bool:
    try:
        return (
            line.endswith(b"\n")
            and isinstance(record := json.loads(line), dict)
            and not (retried and "error" in record)
        )
    except ValueError:
        return False
