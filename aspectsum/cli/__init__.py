"""The command line. It imports a command's module only when that command runs, so that --help is instant."""

import argparse
import atexit
import gc
import importlib
import io
import logging
import sys
from collections.abc import Sequence

from aspectsum import local_modules
from aspectsum.errors import InputError

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000

# Each command's module in this package, which has `run(command, arguments)`, and its line of help.
_COMMANDS = {
    "fit": ("lightning", "train a model from a YAML file, and save it"),
    "validate": ("lightning", "score a model on the validation data"),
    "test": ("lightning", "score a model on the test data"),
    "predict": ("predict", "summarize a file of examples, on any of Lightning's devices"),
    "study": ("study", "train and compare several systems and seeds, in tables and plots"),
    "summarize": ("summarize", "summarize each product of a table, or some text files"),
    "segment": ("segment", "label each sentence of a document with its aspect"),
    "save": ("export", "write a model as a folder, also without local paths for sharing"),
    "export": ("export", "write a folder that plain transformers loads"),
    "mix": ("mix", "build MA-News, or its like from any labelled articles"),
    "score": ("score", "ROUGE of predictions against references"),
}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _harmless(super().format(record))


def _harmless(message: str) -> str:
    """A message may quote the user's data, whose escape codes a terminal would obey."""
    from aspectsum.text.strings import printable

    return "\n".join(map(printable, message.split("\n")))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends in a short message and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8. A terminal keeps its encoding, and shows what that lacks as escapes.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        prog="aspectsum",
        description="Aspect-based summarization. To begin: aspectsum fit --config quickstart",
        epilog="`aspectsum COMMAND --help` lists a command's options.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, description) in _COMMANDS.items():
        commands.add_parser(name, help=description)
    command = parser.parse_args(arguments[:1] or ["--help"]).command

    log = logging.getLogger("aspectsum")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.handlers[0].setFormatter(_Formatter())
    log.setLevel(logging.INFO)
    # PyTorch and its libraries import millions of objects, and by default the collector walks them again and again.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        with local_modules.from_working_directory():
            importlib.import_module(f"{__name__}.{_COMMANDS[command][0]}").run(command, arguments[1:])
    except (InputError, OSError) as error:
        sys.exit(_harmless(f"aspectsum {command}: {error}"))
    except KeyboardInterrupt:
        print(f"\naspectsum {command}: interrupted. No file is left half written.", file=sys.stderr)
        sys.exit(130)
