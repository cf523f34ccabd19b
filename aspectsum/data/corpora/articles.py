"""Articles with one aspect each: the material of mixed documents."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from aspectsum.text.sentences import sentence_spans

SplitName = Literal["train", "val", "test"]


@dataclass
class Article:
    """
    Attributes:
        title: Articles with the same title, or the same text, are repeats of each other.
        split: The split that its publisher gave it, if any.
    """

    aspect: str
    text: str
    summary: str
    title: str = ""
    split: SplitName | None = None
    words: int = field(init=False)

    def __post_init__(self) -> None:
        self.words = len(self.text.split())

    @cached_property
    def sentence_spans(self) -> np.ndarray:
        """(sentences, 2). Found on first use, and small, since a corpus has millions of sentences."""
        return np.array(list(sentence_spans(self.text)), dtype=np.int32)


def split_articles(articles: Sequence[Article], held_out_share: float, seed: int) -> dict[SplitName, list[Article]]:
    """The articles of each split, with all the repeats of one in the same split.

    The publisher's splits are kept if every article has one and some are for training. Otherwise
    `held_out_share` of each aspect goes to "val", and as much to "test".
    """
    groups = _repeats(articles)
    splits: dict[SplitName, list[Article]] = {name: [] for name in get_args(SplitName)}
    if has_published_splits(articles):
        for group in groups:
            splits[next(name for name in reversed(splits) if any(a.split == name for a in group))] += group
        return splits
    by_aspect: dict[str, list[list[Article]]] = {}
    for group in groups:
        by_aspect.setdefault(group[0].aspect, []).append(group)
    for aspect, aspect_groups in by_aspect.items():
        random.Random(f"{seed} {aspect}").shuffle(aspect_groups)
        held = min(max(1, round(held_out_share * len(aspect_groups))), (len(aspect_groups) - 1) // 2)
        for index, group in enumerate(aspect_groups):
            splits["test" if index < held else "val" if index < 2 * held else "train"] += group
    return splits


def has_published_splits(articles: Iterable[Article]) -> bool:
    given = {article.split for article in articles}
    return "train" in given and None not in given


def _repeats(articles: Sequence[Article]) -> list[list[Article]]:
    """Groups of articles that a chain of equal titles or equal texts connects."""
    parents = list(range(len(articles)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = index = parents[parents[index]]
        return index

    first: dict[int, int] = {}
    for index, article in enumerate(articles):
        for text in filter(None, (article.title, article.text)):
            parents[root(index)] = root(first.setdefault(hash("".join(text.casefold().split())), index))
    groups: dict[int, list[Article]] = {}
    for index, article in enumerate(articles):
        groups.setdefault(root(index), []).append(article)
    return list(groups.values())
