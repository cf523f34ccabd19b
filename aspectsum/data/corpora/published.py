"""What the readers of published corpora share: a folder or else a download, and records taken on trust."""

import hashlib
import logging
import os
import shutil
import tarfile
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, get_args

from aspectsum.data.corpora.articles import SplitName
from aspectsum.data.corpora.checksums import SHA256
from aspectsum.data.corpus import Corpus
from aspectsum.errors import InputError, located, require_one_of

log = logging.getLogger(__name__)


class Published(Corpus):
    """A corpus that is read from `folder`, or else downloaded from its publisher when it is first read.

    A file enters the cache only once it is complete, so what is there can be used without the network.
    """

    #: Where the publisher keeps the files.
    url: ClassVar[str]

    def __init__(self, folder: Path | None, split: SplitName | None) -> None:
        require_one_of(get_args(SplitName), split=split)
        self.folder = self.init_args["folder"] = None if folder is None else Path(folder)
        self.split = split

    @abstractmethod
    def names(self) -> list[str]:
        """The paths, within the folder, of the files to read. The one with the examples is first."""

    def address(self, name: str) -> str:
        """The URL of a file, or of the `.tar.bz2` that holds it."""
        return f"{self.url}/{name}"

    def source_files(self) -> Sequence[Path]:
        folder = self.folder or cache_folder() / type(self).__name__.lower()
        for name in self.names() if self.folder is None else ():
            if not (folder / name).exists():
                self._fetch(name, folder)
        return [folder / name for name in self.names()]

    @property
    def path(self) -> Path:
        """The file with the examples."""
        return self.source_files()[0]

    def _fetch(self, name: str, folder: Path) -> None:
        url = self.address(name)
        log.info(f"Downloading {url} to {folder}")
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
                _download(url, fetched := Path(scratch, "download"))
                if url.endswith(".tar.bz2"):
                    _unpack(fetched, folder, name)
                else:
                    fetched.replace(folder / name)
        except (OSError, EOFError, tarfile.TarError) as error:
            missing = ", ".join(name for name in self.names() if not (folder / name).exists())
            raise InputError(
                f"Cannot download {url} ({error!s:.150}).\n"
                f"Put the publisher's {missing} under {folder}, or set `folder` to a copy of the corpus."
            ) from None


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("ASPECTSUM_CACHE") or pooch.os_cache("aspectsum"))


def _download(url: str, path: Path) -> None:
    """Raises an OSError if the server refuses, falls silent, or sends less or other than it should."""
    import pooch

    hooks = {"response": _require_an_end}
    pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=30, hooks=hooks)(url, path, None)
    if not path.stat().st_size:
        raise OSError("the answer was empty")
    with path.open("rb") as file:
        if url in SHA256 and hashlib.file_digest(file, "sha256").hexdigest() != SHA256[url]:
            raise OSError("its SHA-256 is not that of the published file, so it is damaged or has been changed")


def _require_an_end(response: Any, **_: Any) -> None:
    """An answer with neither a length nor chunks looks the same whether it is whole or has broken off."""
    chunked = "chunked" in response.headers.get("Transfer-Encoding", "").lower()
    if response.status_code == HTTPStatus.OK and not chunked and "Content-Length" not in response.headers:
        response.close()
        raise OSError("the server does not say where the file ends, so a part could pass for the whole")


def _unpack(packed: Path, folder: Path, name: str) -> None:
    """Take the archive's file `name` and those beside it. No other path that the archive names is written to."""
    wanted, scratch = PurePosixPath(name), packed.parent
    with tarfile.open(packed, "r:bz2") as archive:
        for member in archive:
            path = PurePosixPath(member.name)
            beside = member.isfile() and path.parent == wanted.parent and path.suffix == wanted.suffix
            if beside and (content := archive.extractfile(member)):
                with (scratch / path.name).open("wb") as file:
                    shutil.copyfileobj(content, file)
    if not (scratch / wanted.name).exists():
        raise OSError(f"the archive has no {name}")
    for unpacked in scratch.glob(f"*{wanted.suffix}"):
        unpacked.replace(folder / wanted.parent / unpacked.name)


@contextmanager
def layout_of(corpus: str, place: str) -> Iterator[None]:
    """Like `located`, for code that takes a record's layout on trust: a record that breaks it is an InputError."""
    with located(place):
        try:
            yield
        except InputError:
            raise
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            cause = f"there is no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"not a record of {corpus} as it is published: {cause}.") from None
