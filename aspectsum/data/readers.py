"""Examples from and to files."""

from collections.abc import Iterable, Iterator

from aspectsum.data.aspects import Aspects, names_in
from aspectsum.data.example import Example
from aspectsum.data.files import PathLike, read_records, write_records
from aspectsum.errors import InputError, located


def read_examples(path: PathLike) -> list[Example]:
    """The examples of a JSON Lines file. Names that differ only in case become their commonest spelling."""
    examples = list(_parse(path))
    if not examples:
        raise InputError(f"{path}: the file holds no examples.")
    return list(map(Aspects.commonest(names_in(examples)).respell, examples))


def write_examples(path: PathLike, examples: Iterable[Example]) -> None:
    """Write `examples` as JSON Lines, without holding them in memory."""
    write_records(path, (example.to_json() for example in examples))


def _parse(path: PathLike) -> Iterator[Example]:
    for number, record in read_records(path):
        origin = f"{path}, line {number}"
        with located(origin):
            if "documents" not in record:
                raise InputError(f"there is no 'documents'. The keys are: {', '.join(record) or 'none'}.")
            example = Example(
                record["documents"],
                record.get("summary"),
                aspects=record.get("aspects"),
                segments=record.get("segments"),
                id=number if record.get("id") in (None, "") else record["id"],
                origin=origin,
            )
        yield example
