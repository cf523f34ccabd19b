"""Examples from and to files."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from aspectsum.data.aspects import Aspects, names_in
from aspectsum.data.example import Example
from aspectsum.data.tables.columns import Columns, Names, read_table
from aspectsum.data.tables.files import PathLike
from aspectsum.data.tables.sheets import Rows
from aspectsum.data.tables.sources import Readable, open_rows
from aspectsum.data.tables.writing import write_records
from aspectsum.errors import InputError, located

log = logging.getLogger(__name__)


def read_examples(
    source: Readable | PathLike,
    *,
    columns: Columns | None = None,
    summaries: Readable | PathLike | None = None,
    encoding: str = "utf-8",
) -> list[Example]:
    """The examples of a source. Aspect names that differ only in case become their commonest spelling.

    Args:
        source: A file, a folder of texts, `-` for standard input, a DataFrame, a Dataset, or `hf:OWNER/NAME#SPLIT`.
        columns: A table's own names for `id`, `document`, `aspect` and `summary`, as in `{"document": "review"}`.
        summaries: A second table, joined on `id`, with a row or a column for each aspect.
        encoding: That of the text files.
    """
    return _respelled(list(iter_examples(source, columns=columns, summaries=summaries, encoding=encoding)))


def iter_examples(
    source: Readable | PathLike,
    *,
    columns: Columns | None = None,
    summaries: Readable | PathLike | None = None,
    encoding: str = "utf-8",
) -> Iterator[Example]:
    """As `read_examples`, but a source with one record for each example is read as needed, and keeps its spellings.

    A table is read whole, since an example's rows may stand anywhere in it.
    """
    names = Names(columns)
    rows = open_rows(source, names.all, encoding)
    examples: Iterable[Example]
    if summaries is None and not names.is_table(rows):
        examples = _examples(rows, names)
    else:
        second = None if summaries is None else open_rows(summaries, names.all, encoding)
        examples = _respelled(read_table(rows, names, second))
    example = None
    for example in examples:
        yield example
    if example is None:
        raise InputError(f"{rows.name}: it holds no examples.")


def write_examples(path: PathLike, examples: Iterable[Example]) -> None:
    """Write `examples` as JSON Lines, without holding them in memory."""
    write_records(path, (example.to_json() for example in examples))


def own_id(record: Mapping[str, Any]) -> str | None:
    """That of a whole example. One that has none goes by its record's number."""
    return None if record.get("id") in (None, "") else str(record["id"])


def _examples(rows: Rows, names: Names) -> Iterator[Example]:
    warned = False
    for number, record in rows.records:
        origin = rows.place(number)
        with located(origin):
            if "documents" not in record:
                raise InputError(
                    f"there is no 'documents'. The keys are: {', '.join(record) or 'none'}. "
                    "Rows of a table have 'document' instead, or a name that `columns` gives."
                )
            example = Example(
                record["documents"],
                record.get("summary"),
                aspects=record.get("aspects"),
                segments=record.get("segments"),
                id=own_id(record) or number,
                origin=origin,
            )
        meant = names.renamed if example.plan else ["aspect", *names.renamed]
        if not warned and (ignored := [key for key in meant if key in record]):
            warned = True
            log.warning(
                f"{origin}: a record with 'documents' is a whole example, so its {ignored[0]!r} is not read. "
                "If it is a row of a table, name that key 'document'."
            )
        yield example


def _respelled(examples: list[Example]) -> list[Example]:
    """Of two spellings that are as common, the one in lower case is kept."""
    names = sorted(names_in(examples), reverse=True)
    aspects = Aspects.commonest(names)
    return examples if len(aspects) == len(set(names)) else list(map(aspects.respell, examples))
