"""The aspect names that a model knows."""

import difflib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from aspectsum.data.example import Example
from aspectsum.data.limits import check_aspects, listing, shorten
from aspectsum.errors import InputError, located
from aspectsum.text.strings import name_key

log = logging.getLogger(__name__)

# No sign that tells two names apart, as in C++, C#, .NET, A- or <18.
_STRAY = " ,;:!?*_'\"`‘’“”«»()[]•·–—。、،।\u200b\ufeff"
# difflib takes quadratic time, and a longer name is no typing mistake.
_COMPARED = 100


class Aspects:
    """An ordered set of names, in which letter case, the Unicode form and stray punctuation do not matter."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        check_aspects(self.names)
        keys = {name_key(name): index for index, name in enumerate(self.names)}
        self._indices = {_bare(key): index for key, index in keys.items()} | keys

    @classmethod
    def commonest(cls, names: Iterable[str]) -> Self:
        """The distinct `names`, sorted, each in its commonest spelling of those with the least punctuation."""
        spellings: dict[str, str] = {}
        for name, _ in Counter(names).most_common():
            spellings.setdefault(name_key(name), name)
        variants: dict[str, list[str]] = {}
        for key in sorted(spellings, key=len):
            variants.setdefault(_bare(key), []).append(spellings[key])
        if changes := [f"{stray!r} as {plain!r}" for plain, *strays in variants.values() for stray in strays]:
            log.warning(f"Aspects that differ only in punctuation are one. Reading {listing(changes)}.")
        return cls(sorted((plain for plain, *_ in variants.values()), key=name_key))

    def __len__(self) -> int:
        return len(self.names)

    def index(self, name: str) -> int:
        if (index := self._find(name)) is not None:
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
                segments=tuple(replace(p, aspect=self.known(p.aspect)) for p in example.segments),
                absent=tuple(filter(None, map(self.known, example.absent))),
                aspects=example.aspects and tuple(map(self.spell, example.aspects)),
            )

    def known(self, name: str | None) -> str | None:
        """Its spelling here, or None if it is unknown."""
        return self.spell(name) if name and self._find(name) is not None else None

    def _find(self, name: str) -> int | None:
        key = name_key(name)
        return self._indices.get(key, self._indices.get(_bare(key)))


def _bare(key: str) -> str:
    return key.lstrip(f"{_STRAY}-").removesuffix(" -").rstrip(f"{_STRAY}.") or key


def names_in(examples: Iterable[Example]) -> Iterator[str]:
    """Every mention of an aspect in `examples`."""
    for example in examples:
        yield from (*example.plan, *example.absent, *(example.aspects or ()))
        yield from (part.aspect for part in example.segments if part.aspect)
