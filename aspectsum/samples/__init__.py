"""A small table to try the package on: 60 reviews of four invented hotels, all written by a language model."""

from pathlib import Path

#: A CSV file with the columns `id`, which is the hotel, and `document`, which is one review.
REVIEWS = Path(__file__).with_name("reviews.csv")


def or_sample(name: str) -> str:
    """On the command line, `sample` stands for that table, unless there is a file or a folder of that name."""
    return str(REVIEWS) if name == "sample" and not Path(name).exists() else name
