"""Every kind of source as numbered records: files by their suffix, folders, data frames and the Hub's datasets."""

import itertools
import logging
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Protocol

from aspectsum.data.limits import check_unpacked, unpacked_limit
from aspectsum.data.tables.files import (
    STDIN,
    entries_of,
    files_in,
    first_line,
    name_of,
    open_bytes,
    parse_records,
    read_lines,
    suffix_of,
    whole_text,
)
from aspectsum.data.tables.sheets import HEAD, WORKBOOKS, Rows, find_header, read_delimited, read_workbook, split_sheet
from aspectsum.errors import InputError
from aspectsum.text.strings import lower_keys

log = logging.getLogger(__name__)

_JSON = (".json", ".jsonl", ".ndjson")
_DELIMITED = (".csv", ".tsv")
_PROSE = (".txt", ".text", ".md", ".rst")
_PARQUET = (".parquet", ".pq")
#: The suffixes of the files that hold records, and not plain text.
STRUCTURED = (*_JSON, *_DELIMITED, *_PARQUET, *WORKBOOKS)

_HUB = re.compile(r"hf:/*(?:datasets/)?(?P<name>[\w.-]+/[\w.-]+)(?:/(?P<config>[^#]+))?(?:#(?P<split>.+))?")


class Frame(Protocol):
    """A pandas DataFrame, or a Dataset of the datasets library."""

    def __iter__(self) -> Iterator[Any]: ...


Readable = str | Path | Frame


def is_frame(source: object) -> bool:
    """Told without importing either library."""
    return hasattr(type(source), "itertuples") or (hasattr(source, "with_format") and hasattr(source, "features"))


def is_local(source: object) -> bool:
    """Whether `source` names a file or a folder, and not standard input or a dataset on the Hub."""
    return isinstance(source, str | os.PathLike) and str(source) != STDIN and not str(source).startswith("hf:")


def open_rows(source: Any, names: Collection[str], encoding: str | None, each_line: bool = False) -> Rows:
    """The records of `source`.

    Args:
        names: The columns by which a header is told from a title above it.
        each_line: Plain text has a record on each line, instead of being one document.
    """
    if is_frame(source):
        return _data_frame(source) if hasattr(type(source), "itertuples") else _dataset(source, "the Dataset")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A {type(source).__name__} is not a file's name, a DataFrame or a Dataset.")
    if str(source).startswith("hf:"):
        return _hub(str(source))
    path, sheet = split_sheet(Path(source))
    if path.is_dir():
        return _folder(path, encoding)
    if re.fullmatch(r"\w[\w-]*/[\w-]+", str(source)) and not path.exists():
        raise InputError(f"{path}: No such file or directory. For a dataset on the Hugging Face Hub, write hf:{path}.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path}: the file is empty.")
    suffix = suffix_of(path)
    if suffix in WORKBOOKS:
        return read_workbook(path, sheet, names)
    if suffix in _PARQUET:
        rows = _parquet(path)
        return Rows.under(next(rows), str(path), enumerate(rows, start=1), "columns")
    return _text(path, suffix, names, encoding, each_line)


def _text(path: Path, suffix: str, names: Collection[str], encoding: str | None, each_line: bool) -> Rows:
    """Where the suffix does not tell, as for standard input, the first lines do. JSON Lines may be named as prose."""
    name = name_of(path)
    may_be_blank = each_line and suffix not in STRUCTURED  # every prediction may be empty
    first, lines = first_line(name, read_lines(path, encoding), may_be_blank)
    opening = r'\{\s*"' if suffix in _PROSE else r'(\[\s*)?\{\s*"|[\[{]$'
    if suffix in _JSON or (suffix not in _DELIMITED and re.match(opening, first)):
        return Rows(name, *parse_records(name, lines))
    head = list(itertools.islice(lines, HEAD))
    lines = itertools.chain(head, lines)
    known, start, delimiter = find_header(head, names, "\t,;|" if suffix == ".tsv" else ",;\t|")
    piped_table = not is_local(path) and known and start == 0 and delimiter in first
    if suffix in _DELIMITED or (suffix not in _PROSE and (known > 1 or piped_table)):
        return read_delimited(name, lines, start, delimiter)
    if each_line:
        return Rows(name, "line", enumerate(({"text": line} for line in lines), start=1), form="lines")
    if known > 1 and start == 0:
        log.warning(f"{name} is read as one document. If it is a table, end its name in .csv or .tsv.")
    record = {"id": path.name if is_local(path) else None, "documents": whole_text(name, lines)}
    return Rows(name, "", iter([(1, record)]))


def _folder(folder: Path, encoding: str | None) -> Rows:
    """Each file is an input, and so is each folder of files."""
    if table := next((file for file in files_in(folder) if suffix_of(file) in STRUCTURED), None):
        raise InputError(f"{folder}: a folder is read as plain texts, and {table.name} is none. Name the file itself.")

    def documents(entry: Path) -> list[str]:
        return [whole_text(str(file), read_lines(file, encoding), may_be_blank=True) for file in files_in(entry)]

    records = ({"id": entry.name, "documents": documents(entry)} for entry in entries_of(folder))
    return Rows(str(folder), "entry", enumerate(records, start=1))


def _parquet(path: Path) -> Iterator[list[Any]]:
    """The header, and then the rows."""
    import pyarrow.parquet

    with open_bytes(path) as file:
        try:
            table = pyarrow.parquet.ParquetFile(file)
            # pandas saves an index of evenly spaced numbers as a description, and not as a column.
            indices = (table.schema_arrow.pandas_metadata or {}).get("index_columns", ())
            ranges = [index for index in indices if isinstance(index, dict) and index["name"] is not None]
            ranges = [index for index in ranges if index["name"] not in table.schema_arrow.names]
            batches = table.iter_batches(_parquet_batch_size(table, path))
            yield [*(index["name"] for index in ranges), *table.schema_arrow.names]
            rows = (row for batch in batches for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
            for place, row in enumerate(rows):
                yield [*(index["start"] + place * index["step"] for index in ranges), *row]
        except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
            raise InputError(f"{path}: not a whole Parquet file, or a cell cannot be read ({error}).") from None


def _parquet_batch_size(table: Any, path: Path) -> int:
    """How many rows are safe to unpack at once. A file past the limit is refused, though it stores repeats once."""
    groups = [table.metadata.row_group(index) for index in range(table.num_row_groups)]
    values = sum(group.column(index).num_values for group in groups for index in range(group.num_columns))
    check_unpacked(path, max(8 * values, sum(group.total_byte_size for group in groups)))
    largest = max((group.total_byte_size for group in groups), default=0)  # no row can be larger
    rows = min(1024, unpacked_limit(path) // (largest + 1) or 1)
    for size in itertools.accumulate(batch.nbytes for batch in table.iter_batches(rows)):
        check_unpacked(path, size)
    return rows


def _data_frame(frame: Any) -> Rows:
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    # A list that came from Parquet is an array here.
    plain = ([cell.tolist() if hasattr(cell, "tolist") else cell for cell in row] for row in rows)
    return Rows.under(list(frame.columns), "the DataFrame", enumerate(plain, start=1), "columns")


def _dataset(dataset: Any, name: str) -> Rows:
    labels = {key: feature for key, feature in (dataset.features or {}).items() if hasattr(feature, "int2str")}

    def named(row: dict[str, Any]) -> dict[str, Any]:
        """A ClassLabel column holds numbers, and -1 for no label."""
        return row | {key: None if row[key] in (None, -1) else labels[key].names[row[key]] for key in labels}

    records = (lower_keys(named(row)) for row in dataset.with_format(None))
    return Rows(name, "row", enumerate(records, start=1), form="columns")


def _hub(source: str) -> Rows:
    if not (match := _HUB.fullmatch(source)):
        raise InputError(f"{source}: a dataset on the Hub is named hf:OWNER/NAME#SPLIT or hf:OWNER/NAME/CONFIG#SPLIT.")
    import datasets

    try:
        found = datasets.load_dataset(match["name"], match["config"], split=match["split"])
    except (OSError, RuntimeError, ValueError, datasets.exceptions.DatasetsError) as error:
        raise InputError(f"{source}: cannot load it from the Hub. {' '.join(str(error).split())}") from None
    if isinstance(found, dict):
        if len(found) != 1:
            raise InputError(f"{source}: choose one of the splits {', '.join(found)}, as in {source}#SPLIT.")
        (found,) = found.values()
    return _dataset(found, source)
