"""Summarize a table, with one summary for each id, or summarize text files as the documents of one input.

A table is CSV, TSV, a workbook, Parquet or JSON Lines. A folder stands for its text files, and - for standard input.
"""

import argparse
import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import aspectsum
from aspectsum.cli.options import (
    Parser,
    add_html,
    add_job_options,
    add_model,
    check_outputs,
    load_model,
    parse_aspects,
    parse_columns,
    prompted_writer,
    write_page,
)
from aspectsum.data.example import Example, Summary
from aspectsum.data.tables.columns import Names
from aspectsum.data.tables.files import files_in, read_documents, suffix_of
from aspectsum.data.tables.readers import iter_inputs
from aspectsum.data.tables.results import write_results
from aspectsum.data.tables.sheets import split_sheet
from aspectsum.data.tables.sources import STRUCTURED, open_rows
from aspectsum.errors import InputError
from aspectsum.jobs.job import Job
from aspectsum.jobs.journal import Inputs
from aspectsum.progress import print_above_bars
from aspectsum.samples import or_sample
from aspectsum.text.strings import printable

log = logging.getLogger(__name__)


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    add_model(parser)
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=or_sample, help="or `sample`, a small table of hotel reviews"
    )
    add_job_options(parser)
    parser.add_argument(
        "--absent",
        choices=["skip", "write"],
        default="skip",
        help="what to do with a requested aspect that the documents do not speak of (default: skip)",
    )
    parser.add_argument("--extract", action="store_true", help="choose source sentences instead of writing")
    parser.add_argument("--json", action="store_true", help="print the parts, their sources and the absent aspects")
    add_html(parser)
    options = parser.parse_intermixed_args(arguments)
    files = [file for path in options.files for file in files_in(split_sheet(Path(path))[0])]
    check_outputs(options, files)

    encoding, names = options.encoding or "utf-8", Names(parse_columns(options.column))
    if len(options.files) == 1 and not Path(options.files[0]).is_dir():
        rows = open_rows(options.files[0], names.all, encoding)
        if rows.unit:
            return _summarize_table(options, Inputs(iter_inputs(rows, names, one_input=True)))
        documents = [rows.first()["documents"]]
    elif table := next((file for file in files if suffix_of(file) in STRUCTURED), None):
        raise InputError(f"{table} is a table. Summarize it by itself, without other files or a folder.")
    else:
        documents = read_documents(files, encoding)
    if options.column:
        raise InputError(f"--column is for a table, and {files[0]} is read as text. End a table's name in .csv.")
    return _summarize_texts(options, files, documents)


def _model(options: argparse.Namespace) -> "aspectsum.System":
    writer, model = prompted_writer(options), load_model(options)
    model.writer = writer or model.writer
    return model


def _summarize_texts(options: argparse.Namespace, files: Sequence[Path], documents: Sequence[str]) -> None:
    model = _model(options)
    aspects: Any = parse_aspects(options.aspect, model)
    summary = (model.extract if options.extract else model.summarize)(documents, aspects, absent=options.absent)
    _print(options, [summary])
    if options.output:
        example = Example(documents)
        summary.documents = example.given
        write_results(options.output, lambda: [(example, summary)], () if aspects else model.aspects)
        log.info(f"Summaries: {options.output}")
    write_page(options.html, files, documents, summary=summary, model=model)


def _summarize_table(options: argparse.Namespace, inputs: Inputs) -> None:
    from aspectsum.storage.saved import locate  # a table's mistakes are reported before PyTorch is imported

    options.model = locate(options.model)  # once, so that the job's fingerprint is that of the model that was opened
    model = _model(options)
    with Job(model, inputs, parse_aspects(options.aspect, model), options.absent, options.extract) as job:
        done = job.start(options.output, options.model)
        _print(options, (summary for _, summary in job.results()))
        for chunk in inputs.chunks(done):
            job.keep(summaries := job.summarize(chunk))
            _print(options, summaries)
        if options.output:
            job.write(options.output)
            log.info(f"Summaries: {options.output}")
        if options.html:
            aspectsum.report.overview(job.results(), title=Path(options.files[0]).name).save(options.html)
            log.info(f"Page: {options.html}")
        job.finish()


def _print(options: argparse.Namespace, summaries: Iterable[Summary]) -> None:
    """With --output, nothing is printed unless --json asks for it."""
    if options.json:
        print_above_bars(json.dumps(summary.to_json(), ensure_ascii=False) for summary in summaries)
    elif not options.output:
        print_above_bars(map(_with_id, summaries))


def _with_id(summary: Summary) -> str:
    lines = summary.lines() or ["No aspect was found."]
    return "\n  ".join([printable(summary.id), *lines]) if summary.id else "\n".join(lines)
