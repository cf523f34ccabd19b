"""Where examples come from."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from aspectsum.data.example import Example, Summary
from aspectsum.data.tables.columns import Columns, Names
from aspectsum.data.tables.files import files_in
from aspectsum.data.tables.predictions import as_example
from aspectsum.data.tables.readers import Input, iter_examples, iter_inputs, read_examples, read_inputs
from aspectsum.data.tables.sheets import split_sheet
from aspectsum.data.tables.sources import Readable, is_frame, is_local, open_rows
from aspectsum.errors import InputError, located
from aspectsum.specs import Configurable

log = logging.getLogger(__name__)


class Corpus(Configurable, ABC):
    """An iterable of examples that a YAML file can name by its `class_path`."""

    @abstractmethod
    def __iter__(self) -> Iterator[Example]: ...

    def source_files(self) -> Sequence[Path]:
        """The files that it reads. With its arguments, they tell whether a cached copy is still good."""
        return ()

    def for_epoch(self, epoch: int) -> "Corpus":
        """What to train on in `epoch`. A corpus that makes its examples can give new ones."""
        return self

    def validation(self, share: float) -> "Corpus | None":
        """What to validate on when no `val` is given, if holding out `share` of the examples would not do."""
        return None


class Table(Corpus):
    """Your own data, with the settings that it takes to read it.

    Args:
        source: A file, a folder of texts, `-` for standard input, a DataFrame, a Dataset, or `hf:OWNER/NAME#SPLIT`.
        columns: The table's own names for `id`, `document`, `aspect` and `summary`.
        summaries: A second table, joined on `id`, with a row or a column for each aspect.
        encoding: That of the text files.
    """

    def __init__(
        self,
        source: Readable,
        *,
        columns: dict[str, str | list[str]] | None = None,
        summaries: Readable | None = None,
        encoding: str = "utf-8",
    ) -> None:
        self.source = self.init_args["source"] = as_storable(source)
        self.summaries = self.init_args["summaries"] = as_storable(summaries)
        self.columns = columns
        self.encoding = encoding

    def source_files(self) -> Sequence[Path]:
        paths = (split_sheet(source)[0] for source in (self.source, self.summaries) if isinstance(source, Path))
        return [file for path in paths for file in files_in(path)]

    def __iter__(self) -> Iterator[Example]:
        return iter_examples(self.source, columns=self.columns, summaries=self.summaries, encoding=self.encoding)


def as_storable(source: Any) -> Any:
    """A file's name as a Path, which is stored as an absolute one. `-` and a name on the Hub stay text."""
    if not isinstance(source, str | os.PathLike):
        return source
    return Path(source) if is_local(source) else str(source)


# In this order jsonargparse reads a text as a file's name, and writes a corpus back as a class.
Source = str | Corpus | Path | Iterable[Example] | Callable[[], Iterable[Example]]


def read_source(
    source: Source | Iterable[Any],
    plain_inputs: bool = False,
    *,
    columns: Columns | None = None,
    encoding: str = "utf-8",
) -> list[Example]:
    """The examples of a file, a table, an iterable or a function. One without an id gets its position, from 1.

    Args:
        plain_inputs: Take an item that is a text, or a list of texts, as an example's documents.
        columns: As for `read_examples`. A Corpus has its own settings.
        encoding: Likewise.
    """
    if isinstance(source, str | os.PathLike) or is_frame(source):
        return read_examples(cast(Readable, source), columns=columns, encoding=encoding)
    if isinstance(source, Mapping) or (hasattr(source, "columns") and not isinstance(source, Corpus)):
        raise InputError(
            f"A {type(source).__name__} is not a list of inputs. Pass its texts, Examples made of them, or one table."
        )
    return list(iter_source(source() if callable(source) else source, plain_inputs))


def inputs_of(source: Source | Iterable[Any]) -> list[Input]:
    """What `summarize_many` takes. An input of a file or a table that cannot be used keeps its place."""
    table = _as_table(source)
    if table is None:
        return list(read_source(source, plain_inputs=True))
    return list(read_inputs(table.source, table.columns, table.summaries, table.encoding))


def stream_inputs(source: Source, columns: dict[str, str | list[str]] | None, encoding: str) -> Iterator[Input]:
    """The inputs of a long job. See `iter_inputs`, and `read_source` for the arguments."""
    table = _as_table(source, columns=columns, encoding=encoding)
    if table is None:
        return iter_source(source() if callable(source) else cast(Iterable[Example], source))
    if table.summaries is not None:
        return read_inputs(table.source, table.columns, table.summaries, table.encoding)
    names = Names(table.columns)
    return iter_inputs(open_rows(table.source, names.all, table.encoding), names)


def _as_table(source: Any, **settings: Any) -> Table | None:
    """A subclass of Table may read in another way, so it counts as none."""
    if isinstance(source, str | os.PathLike) or is_frame(source):
        return Table(source, **settings)
    return source if type(source) is Table else None


def source_files(source: Source) -> Sequence[Path]:
    """Those that it is known to read."""
    corpus = _as_table(source) or source
    return corpus.source_files() if isinstance(corpus, Corpus) else ()


def iter_source(items: Iterable[Any], plain_inputs: bool = False) -> Iterator[Example]:
    """As `read_source`, for an iterable, and one at a time."""
    for number, item in enumerate(items, start=1):
        if isinstance(item, Summary) and item.error and not plain_inputs:
            log.warning(f"example {number}: a prediction with an error is left out.")
            continue
        with located(f"example {number}"):
            item = as_example(item) if isinstance(item, Summary) else item
            if not (plain_inputs or isinstance(item, Example)):
                raise InputError(f"expected an aspectsum.Example, not a {type(item).__name__}.")
            example = item if isinstance(item, Example) else Example(item)
        yield example if example.id else example.replace(id=str(number))
