"""What only the XML of a workbook tells: how far a sheet reaches, and which formulas have no saved result."""

import functools
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree

from aspectsum.data.limits import check_sheet
from aspectsum.errors import located


def survey(file: IO[bytes], title: str, name: str) -> str | None:
    """Refuse a sheet that is too sparse to load. Returns its first cell, such as D2, whose formula has no result."""
    if not zipfile.is_zipfile(file):
        return None
    filled = height = width = 0
    unsaved = None
    with zipfile.ZipFile(file) as archive:
        for row, column, cell in _cells(archive, title):
            content = {child.tag.rpartition("}")[2]: child.text for child in cell}
            if content:
                filled, height, width = filled + 1, max(height, row), max(width, column)
            if "f" in content and not content.get("v") and not ("v" in content and cell.get("t") == "str"):
                unsaved = unsaved or cell.get("r") or f"in row {row}"
    with located(name):
        check_sheet(height, width, filled)
    return unsaved


def _cells(archive: zipfile.ZipFile, title: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """With their row and column, from 1. One that does not name its place follows the one before."""
    row = 0
    with archive.open(_member(archive, title)) as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 1)), 0
                for cell in element:
                    column = _column(cell.get("r", "").rstrip("0123456789")) or column + 1
                    yield row, column, cell
                element.clear()


def _member(archive: zipfile.ZipFile, title: str) -> str:
    """The name in the archive of a sheet's XML."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = [link for s in sheets if s.get("name") == title for key, link in s.items() if key.endswith("}id")]
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.attrib["Target"] for relation in relations}
    return str(PurePosixPath("/xl", targets[links[0]])).lstrip("/")


@functools.cache
def _column(letters: str) -> int:
    return functools.reduce(lambda number, letter: 26 * number + int(letter, 36) - 9, letters, 0)
