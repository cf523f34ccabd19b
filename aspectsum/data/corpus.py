"""Where examples come from."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from aspectsum.data.example import Example
from aspectsum.data.readers import read_examples
from aspectsum.errors import InputError, located
from aspectsum.specs import Configurable


class Corpus(Configurable, ABC):
    """An iterable of examples that a YAML file can name by its `class_path`."""

    @abstractmethod
    def __iter__(self) -> Iterator[Example]: ...

    def files(self) -> Sequence[Path]:
        """The files that it reads. With its arguments, they tell whether a cached copy is still good."""
        return ()

    def for_epoch(self, epoch: int) -> "Corpus":
        """What to train on in `epoch`. A corpus that makes its examples can give new ones."""
        return self

    def validation(self, share: float) -> "Corpus | None":
        """What to validate on when no `val` is given, if holding out `share` of the examples would not do."""
        return None


# In this order jsonargparse reads a text as a file's name, and writes a corpus back as a class.
Source = str | Corpus | Path | Iterable[Example] | Callable[[], Iterable[Example]]


def read_source(source: Source | Iterable[Any], plain_inputs: bool = False) -> list[Example]:
    """The examples of a file, an iterable or a function. One without an id gets its position, from 1.

    Args:
        plain_inputs: Take an item that is a text, or a list of texts, as an example's documents.
    """
    if isinstance(source, str | os.PathLike):
        return read_examples(source)
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        raise InputError(
            f"A {type(source).__name__} is not a list of inputs. Pass its texts, or Examples made of them."
        )
    items: Iterable[Any] = source() if callable(source) else source
    examples = []
    for number, item in enumerate(items, start=1):
        with located(f"example {number}"):
            if not (plain_inputs or isinstance(item, Example)):
                raise InputError(f"expected an aspectsum.Example, not a {type(item).__name__}.")
            example = item if isinstance(item, Example) else Example(item)
        examples.append(example if example.id else example.replace(id=str(number)))
    return examples
