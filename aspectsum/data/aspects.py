"""The aspect names that a model knows."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from aspectsum.data.example import Example
from aspectsum.data.limits import check_aspects, listing, shorten
from aspectsum.errors import InputError, located

# difflib takes quadratic time, and a longer name is no typing mistake.
_COMPARED = 100


class Aspects:
    """An ordered set of names, in which neither letter case nor the Unicode form matters."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        check_aspects(self.names)
        self._indices = {_folded(name): index for index, name in enumerate(self.names)}

    @classmethod
    def commonest(cls, names: Iterable[str]) -> Self:
        """The distinct `names`, sorted, each in its commonest spelling."""
        spellings: dict[str, str] = {}
        for name, _ in Counter(names).most_common():
            spellings.setdefault(_folded(name), name)
        return cls(spellings[key] for key in sorted(spellings))

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        if (index := self._indices.get(_folded(name))) is not None:
            return index
        close = difflib.get_close_matches(_folded(name)[:_COMPARED], self._indices, n=1)
        hint = f" Did you mean {shorten(self.spell(close[0]))!r}?" if close else ""
        known = listing(self.names) or "none, since its training summaries had no labels"
        raise InputError(f"unknown aspect {shorten(name)!r}.{hint} This model knows: {known}.")

    def spell(self, name: str) -> str:
        return self.names[self.index(name)]

    def respell(self, example: Example) -> Example:
        """`example` with every name as it is spelled here. An unknown name is an error, but a segment just loses it."""

        with located(example.place):
            return example.replace(
                summary=tuple(replace(p, aspect=p.aspect and self.spell(p.aspect)) for p in example.summary),
                segments=tuple(replace(p, aspect=self._known(p.aspect)) for p in example.segments),
                absent=tuple(filter(None, map(self._known, example.absent))),
                aspects=example.aspects and tuple(map(self.spell, example.aspects)),
            )

    def _known(self, name: str | None) -> str | None:
        return self.spell(name) if name and _folded(name) in self._indices else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def names_in(examples: Iterable[Example]) -> Iterator[str]:
    """Every mention of an aspect in `examples`."""
    for example in examples:
        yield from (*example.plan, *example.absent, *(example.aspects or ()))
        yield from (part.aspect for part in example.segments if part.aspect)
