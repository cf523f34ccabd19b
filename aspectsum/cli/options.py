"""The options that several commands share."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import aspectsum
from aspectsum.data.tables.results import OUTPUTS
from aspectsum.errors import InputError

if TYPE_CHECKING:
    from aspectsum.models.system import System
    from aspectsum.pipeline.steps import Writer

log = logging.getLogger(__name__)


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line."""

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(prog=f"aspectsum {command}", description=description)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved folder, a checkpoint, hf:OWNER/NAME, or zero-shot")
    parser.add_argument("--device", metavar="NAME", help="such as cpu or cuda:1 (default: the GPU, if there is one)")
    add_trust(parser)


def load_model(options: argparse.Namespace) -> "System":
    return aspectsum.load(options.model, trust=options.trust, device=options.device)


def add_encoding(parser: argparse.ArgumentParser, of: str = "the files") -> None:
    parser.add_argument("--encoding", default="utf-8", metavar="NAME", help=f"that of {of} (default: utf-8)")


def add_trust(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust",
        action="append",
        default=[],
        metavar="NAME",
        help="a module, a server's address or env:VARIABLE that a saved model may use; may be repeated",
    )


def add_columns(parser: Any, of: str = "the table's") -> None:
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help=f"{of} name for id, document, aspect or summary; may be repeated",
    )


def parse_columns(pairs: Sequence[str]) -> dict[str, str | list[str]]:
    """A role that is named several times has several columns."""
    columns: dict[str, list[str]] = {}
    for role, equals, name in (pair.partition("=") for pair in pairs):
        if not equals:
            raise InputError(f"--column takes ROLE=NAME, as in document={role}.")
        columns.setdefault(role, []).append(name)
    return {role: names if len(names) > 1 else names[0] for role, names in columns.items()}


def add_job_options(parser: Any) -> None:
    """Those of `summarize` and `predict`, to a parser or a group."""
    parser.add_argument(
        "--aspect",
        action="append",
        default=[],
        metavar="NAME",
        help='an aspect to write about; may be repeated. zero-shot also takes seed words: "food=breakfast, buffet"',
    )
    add_columns(parser)
    parser.add_argument("--encoding", metavar="NAME", help="that of the files (default: utf-8)")
    parser.add_argument("--output", type=Path, metavar="FILE", help=f"write the summaries as {', '.join(OUTPUTS)}")
    parser.add_argument("--prompted", metavar="NAME", help="have this language model write from the evidence")
    parser.add_argument("--base_url", metavar="URL", help="that of its server, such as http://localhost:8000/v1")
    parser.add_argument("--api_key_env", metavar="VARIABLE", help="the environment variable that holds its key")


def prompted_writer(options: argparse.Namespace) -> "Writer | None":
    """The writer that the flags ask for, in the place of the model's."""
    if options.prompted:
        return aspectsum.Prompted(options.prompted, options.base_url, api_key_env=options.api_key_env)
    if options.base_url or options.api_key_env:
        raise InputError("--base_url and --api_key_env go with --prompted, which names the language model.")
    return None


def parse_aspects(values: Sequence[str], model: "System") -> list[str] | dict[str, list[str]] | None:
    """Only a model that takes any aspect takes seed words. The names that a trained one knows may hold anything."""
    if not hasattr(model, "discover") or not any("=" in value for value in values):
        return list(values) or None
    seeds: dict[str, list[str]] = {}
    for name, _, words in (value.partition("=") for value in values):
        seeds.setdefault(name.strip(), []).extend(filter(None, map(str.strip, words.split(","))))
    return seeds


def add_html(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="PAGE", help="also write a page that shows it, such as page.html")


def check_outputs(options: argparse.Namespace, inputs: Sequence[str | Path]) -> None:
    """With the value of --html or --output forgotten, the first input would be taken for it and overwritten."""
    for name, suffixes in {"html": (".html", ".htm"), "output": OUTPUTS}.items():
        path = getattr(options, name, None)
        if path and (path.suffix.lower() not in suffixes or path.is_dir()):
            raise InputError(f"--{name} takes the file to write, whose name ends in {', '.join(suffixes)}, not {path}.")
        if path and path.exists() and any(Path(file).exists() and path.samefile(file) for file in inputs):
            raise InputError(f"--{name} would overwrite the input {path}. Give it another name.")


def write_page(path: Path | None, files: Sequence[str | Path], documents: Sequence[str], **content: Any) -> None:
    """A page is passed on, so it names the files without their folders."""
    if path:
        aspectsum.report.page(documents, names=[Path(file).name for file in files], **content).save(path)
        log.info(f"Page: {path}")
