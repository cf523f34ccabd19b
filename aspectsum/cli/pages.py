"""The --html option of `summarize` and `segment`."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import aspectsum
from aspectsum.errors import InputError

log = logging.getLogger(__name__)


def add_html(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="PAGE", help="also write a page that shows it, such as page.html")


def check_page(path: Path | None, files: Sequence[str | Path]) -> None:
    """With PAGE forgotten, the first document would be taken for it and overwritten."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html takes the page to write, whose name ends in .html, not {path}.")
    if path and path.resolve() in (Path(file).resolve() for file in files):
        raise InputError(f"--html would overwrite the document {path}. Give the page another name.")


def write_page(path: Path | None, files: Sequence[str | Path], documents: Sequence[str], **content: Any) -> None:
    """A page is passed on, so it names the files without their folders."""
    if path:
        aspectsum.report.page(documents, names=[Path(file).name for file in files], **content).save(path)
        log.info(f"Page: {path}")
