"""Summarize one input. Each FILE is one of its documents as plain text, a folder, or - for standard input."""

import json
from collections.abc import Sequence

import aspectsum
from aspectsum.cli.options import Parser, add_encoding, add_model
from aspectsum.cli.pages import add_html, check_page, write_page
from aspectsum.cli.printing import summary_lines
from aspectsum.data.tables.files import files_in, read_documents


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    add_model(parser)
    parser.add_argument("files", metavar="FILE", nargs="+")
    parser.add_argument("--aspect", action="append", metavar="NAME", help="an aspect to write about; may be repeated")
    parser.add_argument(
        "--absent",
        choices=["skip", "write"],
        default="skip",
        help="what to do with a requested aspect that the documents do not speak of (default: skip)",
    )
    parser.add_argument("--extract", action="store_true", help="choose source sentences instead of writing")
    parser.add_argument("--json", action="store_true", help="print the parts, their sources and the absent aspects")
    add_encoding(parser)
    add_html(parser)
    options = parser.parse_intermixed_args(arguments)
    files = [file for path in options.files for file in files_in(path)]
    check_page(options.html, files)

    documents = read_documents(files, options.encoding)
    model = aspectsum.load(options.model, trust=options.trust)
    summary = (model.extract if options.extract else model.summarize)(documents, options.aspect, absent=options.absent)
    print(json.dumps(summary.to_json(), ensure_ascii=False) if options.json else summary_lines(summary))
    write_page(options.html, files, documents, summary=summary, model=model)
