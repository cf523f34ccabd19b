"""Multi-aspect documents, interleaved from articles as MA-News is (Frermann and Klementiev, section 4)."""

import copy
import functools
import itertools
import logging
import operator
import os
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar, get_args

from aspectsum.data.corpora.articles import Article, SplitName, has_published_splits, split_articles
from aspectsum.data.corpora.news import read_articles
from aspectsum.data.corpus import Corpus
from aspectsum.data.example import Example, Part, join
from aspectsum.errors import InputError, require_at_least, require_one_of
from aspectsum.text.sentences import sentences

log = logging.getLogger(__name__)

T = TypeVar("T")

_LONGEST_RUN = 5
_MOST_DRAWS = 1_000_000


class Mixture(Corpus):
    """Documents that each interleave articles of different aspects, with their summaries and gold segments.

    The defaults are the rules of MA-News.
    """

    def __init__(
        self,
        articles: Path | Sequence[Article],
        split: SplitName = "train",
        size: int = 1000,
        *,
        seed: int = 0,
        fresh: bool = True,
        min_aspects: int = 1,
        max_aspects: int = 4,
        min_article_words: int = 100,
        max_article_words: int = 1000,
        max_document_words: int = 1500,
        max_summary_words: int | None = None,
        held_out_share: float = 0.1,
        split_seed: int = 0,
    ) -> None:
        """
        Args:
            articles: A CNN/Daily Mail folder, a BBC folder, a JSON Lines file, or Articles.
            split: Whose articles to mix. No article, and no repeat of one, is in two splits.
            size: The number of documents.
            seed: Decides the documents.
            fresh: As training data, mix new documents for every epoch.
            min_aspects: The fewest articles in a document.
            max_aspects: The most articles in a document.
            min_article_words: Shorter articles are left out.
            max_article_words: Longer articles are left out.
            max_document_words: Articles are drawn until they fit into this.
            max_summary_words: Keep only as many of a summary's sentences as fit into this, and at least one.
            held_out_share: The share of articles for "val", and again for "test", where they have no splits.
            split_seed: Decides those splits.
        """
        require_one_of(get_args(SplitName), split=split)
        require_at_least(1, size=size, min_aspects=min_aspects, min_article_words=min_article_words)
        require_at_least(min_aspects, max_aspects=max_aspects)
        if isinstance(articles, str | os.PathLike):
            articles = self.init_args["articles"] = Path(articles)
        self.articles = articles
        self.split, self.size, self.seed, self.fresh = split, size, seed, fresh
        self.min_aspects, self.max_aspects = min_aspects, max_aspects
        self.article_words = range(min_article_words, max_article_words + 1)
        self.max_document_words, self.max_summary_words = max_document_words, max_summary_words
        self.held_out_share, self.split_seed = held_out_share, split_seed
        self.epoch = 0
        self._pools: dict[SplitName, dict[str, list[Article]]] = {}  # shared with the copies that `of` makes

    def of(self, split: SplitName, size: int) -> Self:
        """Another split under the same rules, without reading the articles again."""
        other = copy.copy(self)
        other.split, other.size = split, size
        other.init_args = self.init_args | {"split": split, "size": size}
        return other

    def for_epoch(self, epoch: int) -> Self:
        if not self.fresh or epoch == self.epoch:
            return self
        other = copy.copy(self)
        other.epoch = epoch
        return other

    def validation(self, share: float) -> Self:
        """Held-out documents would share articles with the others, so these are mixed from the "val" articles."""
        if self.split != "train":
            raise InputError(f"Training on a mixture of the {self.split} articles needs a `val` of its own.")
        return self.of("val", min(1000, max(1, round(share * self.size))))

    def __len__(self) -> int:
        return self.size

    def pool(self) -> dict[str, list[Article]]:
        """This split's articles of each aspect."""
        if not self._pools:
            articles = read_articles(self.articles) if isinstance(self.articles, Path) else self.articles
            if any(article.split for article in articles) and not has_published_splits(articles):
                log.warning("The articles' own splits are incomplete or have no training part, so new ones are drawn.")
            # Split first, so that the limits on length move no article from one split to another.
            for name, held in split_articles(articles, self.held_out_share, self.split_seed).items():
                self._pools[name] = {}
                for article in held:
                    if article.words in self.article_words and article.summary:
                        self._pools[name].setdefault(article.aspect, []).append(article)
        return self._pools[self.split]

    def __iter__(self) -> Iterator[Example]:
        pool = self.pool()
        shortest = {aspect: min(article.words for article in pool[aspect]) for aspect in sorted(pool)}
        most = self._most_aspects(shortest)
        generator = random.Random(f"{self.seed} {self.split} {self.epoch}")
        for number in range(1, self.size + 1):
            count = generator.randint(self.min_aspects, most)
            # The aspects come first, so that long articles do not make their aspect rare.
            aspects = self._draw(functools.partial(generator.sample, list(shortest), count), shortest.__getitem__)
            pools = [pool[aspect] for aspect in aspects]
            articles = self._draw(functools.partial(_one_of_each, pools, generator), operator.attrgetter("words"))
            segments = list(interleave(articles, generator))
            summary = [Part(article.aspect, self._shorten(article.summary)) for article in articles]
            yield Example(join(segments), summary, segments=segments, id=f"{self.split}-{number}")

    def _most_aspects(self, shortest: dict[str, int]) -> int:
        """How many articles a document can have, given each aspect's shortest."""
        fitting = sum(total <= self.max_document_words for total in itertools.accumulate(sorted(shortest.values())))
        if fitting < self.min_aspects:
            raise InputError(
                f"A document needs {self.min_aspects} aspects, but the {self.split} split has articles of "
                f"{self.article_words.start} to {self.article_words.stop - 1} words for {len(shortest)}, and {fitting} "
                f"of those fit into {self.max_document_words} words. Add articles, or change the limits on words."
            )
        return min(fitting, self.max_aspects)

    def _draw(self, draw: Callable[[], list[T]], words: Callable[[T], int]) -> list[T]:
        """Draw until it fits."""
        for _ in range(_MOST_DRAWS):
            if sum(map(words, drawn := draw())) <= self.max_document_words:
                return drawn
        raise InputError(
            f"The {self.split} articles hardly ever fit into {self.max_document_words} words. "
            "Raise max_document_words, or lower max_aspects."
        )

    def _shorten(self, summary: str) -> str:
        if self.max_summary_words is None:
            return summary
        whole = sentences(summary)
        totals = itertools.accumulate(len(sentence.split()) for sentence in whole)
        return " ".join(whole[: max(1, sum(total <= self.max_summary_words for total in totals))])


def _one_of_each(pools: list[list[Article]], generator: random.Random) -> list[Article]:
    return list(map(generator.choice, pools))


def interleave(articles: Sequence[Article], generator: random.Random) -> Iterator[Part]:
    """Runs of 1 to 5 sentences, in each article's order. Two in a row are of one article only if no other is left."""
    left = {index: article.sentence_spans for index, article in enumerate(articles)}
    last = None
    while left:
        last = generator.choice([index for index in left if index != last] or list(left))
        count = generator.randint(1, _LONGEST_RUN)
        run, left[last] = left[last][:count], left[last][count:]
        if not len(left[last]):
            del left[last]
        # On one line, so that the layout does not give the seams away.
        yield Part(articles[last].aspect, " ".join(articles[last].text[run[0, 0] : run[-1, 1]].split()))
