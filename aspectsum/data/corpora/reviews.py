"""The quickstart's corpus: product reviews generated from model-written phrases."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass

from aspectsum.data.corpus import Corpus
from aspectsum.data.example import Example, Part, join


@dataclass(frozen=True)
class _Verdict:
    """One thing that reviewers may agree on, with a detail that the summary has to carry over."""

    summary: str
    details: tuple[str, ...]
    phrases: tuple[str, ...]


def _numbers(*arguments: int) -> tuple[str, ...]:
    return tuple(map(str, range(*arguments)))


_VERDICTS = {
    "battery": (
        _Verdict(
            "The battery is strong and lasts {} hours.",
            _numbers(10, 40),
            (
                "I get a good {} hours from one charge.",
                "Battery life is excellent, around {} hours.",
                "It ran for {} hours before I needed the charger, which is great.",
                "No complaints about the battery: {} hours, easily.",
            ),
        ),
        _Verdict(
            "The battery is weak and dies after {} hours.",
            _numbers(2, 7),
            (
                "The battery is flat after only {} hours.",
                "I barely get {} hours from a charge.",
                "Poor battery life, {} hours at best.",
                "Sadly it needs the charger every {} hours.",
            ),
        ),
    ),
    "price": (
        _Verdict(
            "It is good value at {} dollars.",
            _numbers(60, 400, 10),
            (
                "At {} dollars it is a bargain.",
                "I paid {} dollars and it is worth every cent.",
                "Hard to beat for {} dollars.",
                "The price, {} dollars, is more than fair.",
            ),
        ),
        _Verdict(
            "It is too expensive at {} dollars.",
            _numbers(200, 900, 10),
            (
                "{} dollars is far too much for this.",
                "I regret paying {} dollars.",
                "Overpriced at {} dollars.",
                "It is not worth the {} dollars they ask.",
            ),
        ),
    ),
    "screen": (
        _Verdict(
            "Reviewers like the {} screen.",
            ("bright", "sharp", "vivid", "smooth", "crisp", "colorful"),
            (
                "The screen is wonderfully {}.",
                "I love how {} the display is.",
                "Films look great on the {} display.",
                "Such a {} screen, a joy to read on.",
            ),
        ),
        _Verdict(
            "Reviewers complain that the screen is {}.",
            ("dim", "blurry", "grainy", "dull", "reflective", "fragile"),
            (
                "The screen is annoyingly {}.",
                "I can hardly use the display, it is so {}.",
                "The {} display lets it down.",
                "My eyes hurt from the {} screen.",
            ),
        ),
    ),
    "sound": (
        _Verdict(
            "The speakers are praised as {}.",
            ("rich", "clear", "warm", "powerful", "balanced"),
            (
                "Music sounds {} on it.",
                "The speakers are surprisingly {}.",
                "Lovely, {} audio.",
                "I enjoy the {} sound every day.",
            ),
        ),
        _Verdict(
            "The speakers are criticized as {}.",
            ("thin", "muddy", "harsh", "quiet", "distorted"),
            (
                "Music sounds awfully {}.",
                "The speakers are too {} to enjoy.",
                "Disappointing, {} audio.",
                "I use headphones because the sound is so {}.",
            ),
        ),
    ),
    "delivery": (
        _Verdict(
            "Delivery is quick and takes {} days.",
            _numbers(2, 5),
            (
                "It arrived in just {} days.",
                "Fast shipping, {} days to my door.",
                "The parcel came early, after {} days.",
            ),
        ),
        _Verdict(
            "Delivery is slow and takes {} days.",
            _numbers(12, 31),
            (
                "I had to wait {} days for the parcel.",
                "Shipping dragged on for {} days.",
                "It turned up late, {} days after I ordered.",
            ),
        ),
    ),
}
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
    for aspect in generator.sample(list(_VERDICTS), generator.randint(1, 4)):
        verdict = generator.choice(_VERDICTS[aspect])
        detail = generator.choice(verdict.details)
        mentions = generator.choice((1, 1, 2))
        phrases = generator.sample(verdict.phrases, mentions)
        for review, phrase in zip(generator.sample(reviews, mentions), phrases, strict=True):
            review.append(Part(aspect, phrase.format(detail)))
        summary.append(Part(aspect, verdict.summary.format(detail)))
    product = generator.choice(_PRODUCTS)
    for review in reviews:
        generator.shuffle(review)
        if not review or generator.random() < 0.3:
            review.insert(0, Part(None, generator.choice(_ASIDES).format(product)))
    return Example(list(map(join, reviews)), summary, segments=list(itertools.chain(*reviews)), id=id)
