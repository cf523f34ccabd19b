"""The answers that a server has given, kept on disk so that none is paid for twice."""

import contextlib
import functools
import hashlib
import json
import logging
import tempfile
import time
from pathlib import Path
from typing import Any

from aspectsum.data.corpora.published import cache_folder

log = logging.getLogger(__name__)

_KEPT_SECONDS = 7 * 24 * 3600


class Answers:
    """One file for each answer, which only its owner can read. It is named by a hash of the request, and lacks it."""

    def __init__(self) -> None:
        self.folder = cache_folder() / "answers"
        _remove_old(self.folder, hour=time.time() // 3600)

    def get(self, request: Any) -> str | None:
        try:
            return json.loads(self._path(request).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, request: Any, answer: str) -> None:
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self.folder, suffix=".json", delete=False) as file:  # mode 600
                json.dump(answer, file)
            Path(file.name).replace(self._path(request))
        except OSError as error:
            _warn_once(f"Cannot keep the answers in {self.folder}: {error.strerror}. Set ASPECTSUM_CACHE to a folder.")

    def _path(self, request: Any) -> Path:
        return self.folder / f"{hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()}.json"


@functools.cache
def _remove_old(folder: Path, hour: float) -> None:
    """A process lists the folder once in each `hour`, and not for every batch."""
    for path in folder.glob("*.json"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)
