"""The quickstart's corpus: product reviews generated from model-written phrases."""

import functools
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from aspectsum.data.corpus import Corpus
from aspectsum.data.example import Example, Part, join


@dataclass(frozen=True)
class _Verdict:
    """One thing that reviewers may agree on. reviews.yaml describes the fields."""

    summary: str
    phrases: list[str]
    plain_summary: str
    plain: list[str]
    numbers: Sequence[int] = ()
    words: Sequence[str] = ()

    def draw(self, generator: random.Random, mentions: int) -> tuple[str, list[str]]:
        """A summary, and the sentences that say it."""
        if generator.random() < _PLAIN_SHARE:
            return self.plain_summary, generator.sample(self.plain, mentions)
        detail = generator.choice(self.words or range(*self.numbers))
        phrases = generator.sample(self.phrases, mentions)
        return self.summary.format(detail), [phrase.format(detail) for phrase in phrases]


@functools.cache
def _verdicts() -> dict[str, list[_Verdict]]:
    listed = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {aspect: [_Verdict(**fields) for fields in verdicts] for aspect, verdicts in listed.items()}


_PLAIN_SHARE = 0.45
_PRODUCTS = ("phone", "tablet", "laptop", "e-reader", "smartwatch", "game console", "navigator")
_ASIDES = (
    "I bought this {} for my commute.",
    "This {} was a birthday present.",
    "My second {} from this brand.",
    "I have had the {} since spring.",
    "We got the {} for our daughter.",
    "Some thoughts on the {}.",
)


class ProductReviews(Corpus):
    """Reviews of gadgets, two or three for each, and a summary that is true to them.

    Args:
        size: The number of products.
        seed: Another seed gives other products.
    """

    def __init__(self, size: int = 1000, seed: int = 0) -> None:
        self.size = size
        self.seed = seed

    def __iter__(self) -> Iterator[Example]:
        generator = random.Random(self.seed)
        for number in range(1, self.size + 1):
            yield _product(generator, f"product-{self.seed}-{number}")


def _product(generator: random.Random, id: str) -> Example:
    reviews: list[list[Part]] = [[] for _ in range(generator.randint(2, 3))]
    summary = []
    for aspect in generator.sample(list(_verdicts()), generator.randint(1, 4)):
        text, phrases = generator.choice(_verdicts()[aspect]).draw(generator, mentions=generator.choice((1, 1, 2)))
        for review, phrase in zip(generator.sample(reviews, len(phrases)), phrases, strict=True):
            review.append(Part(aspect, phrase))
        summary.append(Part(aspect, text))
    product = generator.choice(_PRODUCTS)
    for review in reviews:
        generator.shuffle(review)
        if not review or generator.random() < 0.3:
            review.insert(0, Part(None, generator.choice(_ASIDES).format(product)))
    return Example(list(map(join, reviews)), summary, segments=list(itertools.chain(*reviews)), id=id)
