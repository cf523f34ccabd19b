"""The aspect names that a model knows."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Self

from aspectsum.data.example import Example
from aspectsum.data.limits import check_aspects, listing, shorten
from aspectsum.errors import InputError, located
from aspectsum.text.strings import name_key

# difflib takes quadratic time, and a longer name is no typing mistake.
_COMPARED = 100


class Aspects:
    """An ordered set of names, in which neither letter case nor the Unicode form matters."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        check_aspects(self.names)
        self._indices = {name_key(name): index for index, name in enumerate(self.names)}

    @classmethod
    def commonest(cls, names: Iterable[str]) -> Self:
        """The distinct `names`, sorted, each in its commonest spelling."""
        spellings: dict[str, str] = {}
        for name, _ in Counter(names).most_common():
            spellings.setdefault(name_key(name), name)
        return cls(spellings[key] for key in sorted(spellings))

    def merged(self, others: Mapping[str, str]) -> Self:
        """A set in which each key of `others` is just another spelling of its value."""
        merged = type(self)(name for name in self.names if name not in others)
        merged._indices |= {name_key(other): merged.index(name) for other, name in others.items()}
        return merged

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        if (index := self._indices.get(name_key(name))) is not None:
            return index
        close = difflib.get_close_matches(name_key(name)[:_COMPARED], self._indices, n=1)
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
        return self.spell(name) if name and name_key(name) in self._indices else None


def names_in(examples: Iterable[Example]) -> Iterator[str]:
    """Every mention of an aspect in `examples`."""
    for example in examples:
        yield from (*example.plan, *example.absent, *(example.aspects or ()))
        yield from (part.aspect for part in example.segments if part.aspect)
