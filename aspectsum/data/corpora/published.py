"""What the readers of published corpora share."""

from collections.abc import Iterator
from contextlib import contextmanager

from aspectsum.errors import InputError, located


@contextmanager
def layout_of(corpus: str, place: str) -> Iterator[None]:
    """Like `located`, for code that takes a record's layout on trust: a record that breaks it is an InputError."""
    with located(place):
        try:
            yield
        except InputError:
            raise
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            cause = f"there is no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"not a record of {corpus} as it is published: {cause}.") from None
