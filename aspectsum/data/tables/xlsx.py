"""What only the XML of a workbook tells: how large it is, and which formulas have an error or no saved result."""

import functools
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from xml.etree import ElementTree

from aspectsum.data.limits import check_sheet, check_unpacked
from aspectsum.errors import located


class Survey(NamedTuple):
    unsaved: str | None  # the first cell, such as D2, whose formula has no result
    errors: dict[tuple[int, int], str]  # values such as #N/A, by their row and column, from 1


def check_size(file: IO[bytes], path: Path) -> None:
    """A workbook is an archive itself."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))


def survey(file: IO[bytes], path: Path, title: str) -> Survey:
    """Go through a sheet's cells, and refuse one that is too large to load."""
    if not zipfile.is_zipfile(file):
        return Survey(None, {})
    filled = height = width = characters = 0
    unsaved, errors = None, {}
    with zipfile.ZipFile(file) as archive:
        lengths = list(_shared_lengths(archive))
        for row, column, cell in _cells(archive, title):
            content = {child.tag.rpartition("}")[2]: child.text for child in cell}
            if content:
                filled, height, width = filled + 1, max(height, row), max(width, column)
            if cell.get("t") == "s" and (index := content.get("v") or "").isdecimal():
                characters += lengths[int(index)]
            if cell.get("t") == "e" and (error := content.get("v")):
                errors[row, column] = error
            if "f" in content and not content.get("v") and not ("v" in content and cell.get("t") == "str"):
                unsaved = unsaved or cell.get("r") or f"in row {row}"
    check_unpacked(path, characters)
    with located(f"{path}#{title}"):
        check_sheet(height, width, filled)
    return Survey(unsaved, errors)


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


def _shared_lengths(archive: zipfile.ZipFile) -> Iterator[int]:
    """Those of the texts that are stored once, however many cells hold them."""
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            with archive.open(name) as xml:
                for _, element in ElementTree.iterparse(xml):
                    if element.tag.endswith("}si"):
                        yield sum(map(len, element.itertext()))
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
