"""Examples from and to files."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, TypeVar

from aspectsum.data.aspects import Aspects, names_in
from aspectsum.data.example import Example, Summary
from aspectsum.data.limits import listing
from aspectsum.data.tables.columns import Columns, Names, Roles, cell_text
from aspectsum.data.tables.files import Numbered, PathLike
from aspectsum.data.tables.groups import Group, read_groups
from aspectsum.data.tables.predictions import (
    as_table,
    holds_predictions,
    is_prediction,
    predicted_parts,
    require_documents,
)
from aspectsum.data.tables.sheets import Rows
from aspectsum.data.tables.sources import Readable, open_rows
from aspectsum.data.tables.writing import write_records
from aspectsum.errors import InputError, located

log = logging.getLogger(__name__)

T = TypeVar("T")

#: In the place of an input that cannot be used stands a Summary whose `error` says why.
Input = Example | Summary


def read_examples(
    source: Readable | PathLike,
    *,
    columns: Columns | None = None,
    summaries: Readable | PathLike | None = None,
    encoding: str = "utf-8",
) -> list[Example]:
    """The examples of a source. Aspect names that differ only in case or in stray punctuation are merged.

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
    if not names.find("document", rows.header or ()):
        require_documents(rows)
    if summaries is None and not names.is_table(rows):
        examples: Iterable[Example] = _whole_examples(rows, names)
    else:
        examples = _respelled(_without_blanks(_table_groups(rows, names, summaries, encoding)))
    yield from _at_least_one(examples, rows)


def read_inputs(
    source: Readable | PathLike, columns: Columns | None, summaries: Readable | PathLike | None, encoding: str
) -> Iterator[Input]:
    """As `iter_examples`, but an input that cannot be used keeps its place."""
    names = Names(columns)
    rows = open_rows(source, names.all, encoding)
    if summaries is None and not names.is_table(rows):
        return iter_inputs(rows, names)
    return _at_least_one(map(_table_input, _table_groups(rows, names, summaries, encoding)), rows)


def iter_inputs(rows: Rows, names: Names, *, one_input: bool = False) -> Iterator[Input]:
    """The inputs of a long job, one at a time. A table is taken for an export, and not for training data.

    Args:
        one_input: Take a table without ids for the documents of one input, and not for one input a row.
    """
    yield from _at_least_one(
        _table_inputs(rows, names, one_input) if names.is_table(rows) else _whole_inputs(rows, names), rows
    )


def write_examples(path: PathLike, examples: Iterable[Example]) -> None:
    """Write `examples` as JSON Lines, without holding them in memory."""
    write_records(path, (example.to_json() for example in examples))


def record_id(record: Mapping[str, Any]) -> str | None:
    """That of a whole example. One that has none goes by its record's number."""
    id = record.get("id")
    return None if id is None else (cell_text(id) if isinstance(id, float) else str(id)) or None


def _at_least_one(items: Iterable[T], rows: Rows) -> Iterator[T]:
    item = None
    for item in items:
        yield item
    if item is None:
        raise InputError(f"{rows.name}: it holds no examples.")


def _whole_records(rows: Rows, names: Names) -> Iterator[Numbered]:
    warned = False
    for number, record in rows.records:
        if "documents" not in record:
            raise InputError(
                f"{rows.place(number)}: there is no 'documents'. The keys are: {', '.join(record) or 'none'}. "
                "Rows of a table have 'document' instead, or a name that `columns` gives."
            )
        is_labelled = record.get("summary") and not isinstance(record["summary"], str)
        meant = names.renamed if is_labelled else ["aspect", *names.renamed]
        if not warned and (ignored := [key for key in meant if key in record]):
            warned = True
            log.warning(
                f"{rows.place(number)}: a record with 'documents' is a whole example, so its {ignored[0]!r} is not "
                "read. If it is a row of a table, name that key 'document'."
            )
        yield number, record


def _whole_examples(rows: Rows, names: Names) -> Iterator[Example]:
    failed = []
    for number, record in _whole_records(rows, names):
        if is_prediction(record) and record.get("error"):
            failed.append(number)
        else:
            yield _whole_example(rows, number, record)
    if failed:
        log.warning(f"{rows.place(failed[0])}: a prediction with an error is left out ({len(failed):,} in all).")


def _whole_example(rows: Rows, number: int, record: Mapping[str, Any]) -> Example:
    with located(origin := rows.place(number)):
        known = {key: record.get(key) for key in ("summary", "aspects", "segments")}
        if is_prediction(record):
            known["summary"] = predicted_parts(record)
            record = {key: value for key, value in record.items() if key != "tags"}  # they outweigh the documents
        extra = {key: value for key, value in record.items() if key not in ("documents", "id", *known)}
        if isinstance(extra.get("extra"), Mapping):  # as `write_examples` writes them
            extra |= extra.pop("extra")
        return Example(record["documents"], **known, id=record_id(record) or number, extra=extra, origin=origin)


def _whole_inputs(rows: Rows, names: Names) -> Iterator[Input]:
    for number, record in _whole_records(rows, names):
        try:
            example = _whole_example(rows, number, record)
        except InputError as error:
            yield Summary([], id=record_id(record) or str(number), error=str(error))
        else:
            yield example.replace(rows=(number,) * len(example.given))


def _table_example(group: Group) -> Example:
    with located(group.origin):
        if not group.documents:
            raise InputError(
                f"no row with the id {group.id!r} has a document." if group.id else "the document is blank."
            )
        id, request = group.id or group.number, group.request or None
        example = Example(group.documents, group.parts, aspects=request, id=id, extra=group.extra, origin=group.origin)
    example.rows = tuple(group.rows)
    return example


def _table_input(group: Group) -> Input:
    try:
        return _table_example(group)
    except InputError as error:
        return Summary([], id=group.id or str(group.number), error=str(error))


def _table_groups(rows: Rows, names: Names, summaries: Readable | PathLike | None, encoding: str) -> Iterator[Group]:
    """Those of a table, or of a table of documents and one of summaries that are joined on `id`."""
    needs = ["document"] if summaries is None else ["document", "id"]
    tables = [Roles.of(rows, names, needs=needs, joined=summaries is not None)]
    if summaries is not None:
        second = open_rows(summaries, names.all, encoding)
        if holds_predictions(second):
            second = as_table(second)
            tables[0].summary = []  # the references, or the reviews' titles, would be mixed with them
        tables.append(Roles.of(second, names, needs=["id", "summary"]))
    names.require_in(*tables)
    return read_groups(*tables)


def _without_blanks(groups: Iterable[Group]) -> list[Example]:
    examples, blank = [], {}
    for group in groups:
        if group.documents or any(part.text for part in group.parts):
            examples.append(_table_example(group))
        else:
            blank[repr(group.id or str(group.number))] = group.origin
    if blank:
        log.warning(f"{next(iter(blank.values()))}: left out, with no document: the id {listing(list(blank))}.")
    return examples


def _table_inputs(rows: Rows, names: Names, one_input: bool) -> Iterator[Input]:
    table = Roles.of(rows, names, needs=["document"], warn=False)
    names.require_in(table)
    table.extra = []  # an export may have many other columns, which summarizing does not read
    if not table.aspect and "summary" not in names.given:
        table.summary = []  # in an export, this is each review's title
    if not table.id:
        outcome = "its rows are the documents of one input" if one_input else "the inputs go by their row numbers"
        log.warning(f"{rows.name}: there is no column 'id', so {outcome}. To group them, add --column id=NAME.")
    for group in read_groups(table, one_input=one_input):
        if one_input and not group.id:
            group.id, group.parts = PurePath(rows.name).name, []  # any summaries are those of single documents
        yield _table_input(group)


def _respelled(examples: list[Example]) -> list[Example]:
    """Of two spellings that are as common, the one in lower case is kept."""
    names = sorted(names_in(examples), reverse=True)
    aspects = Aspects.commonest(names)
    return examples if len(aspects) == len(set(names)) else list(map(aspects.respell, examples))
