"""The error for a user's mistake."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Data, a setting or a saved model cannot be used. The message names the place, the cause and the way out."""


class SetupError(InputError):
    """No input can succeed until a setting or a service is put right, so a job stops and tries no other."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, such as a file and a line, in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def require_at_least(least: float, **settings: float | None) -> None:
    """Refuse any of the named settings that is set and lies below `least`."""
    for name, value in settings.items():
        if value is not None and not value >= least:
            raise InputError(f"{name} must be at least {least}, not {value}.")


def require_one_of(choices: Collection[str], **settings: object) -> None:
    """Refuse any of the named settings that is not among `choices`."""
    for name, value in settings.items():
        if value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote in a message."""
    line = str(error).strip().partition("\n")[0]
    return f"{line:.200}" if line and not isinstance(error, KeyError) else f"{type(error).__name__} {line}".strip()
