"""What the commands' parsers share."""

import argparse
from typing import NoReturn

from aspectsum.errors import InputError


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line."""

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(prog=f"aspectsum {command}", description=description)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved folder or a checkpoint")
    add_trust(parser)


def add_encoding(parser: argparse.ArgumentParser, of: str = "the files") -> None:
    parser.add_argument("--encoding", default="utf-8", metavar="NAME", help=f"that of {of} (default: utf-8)")


def add_trust(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust",
        action="append",
        default=[],
        metavar="MODULE",
        help="let a saved model import its classes from this module; may be repeated",
    )
