"""Label each sentence of a plain text file with its aspect."""

import json
from collections.abc import Sequence

import aspectsum
from aspectsum.cli.options import Parser, add_encoding, add_model
from aspectsum.cli.pages import add_html, check_page, write_page
from aspectsum.cli.printing import summary_lines
from aspectsum.data.example import Summary
from aspectsum.data.tables.files import read_document


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    add_model(parser)
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--aspect", action="append", metavar="NAME", help="choose among these; may be repeated")
    parser.add_argument("--json", action="store_true", help="print a list of the sentences with their aspects")
    add_encoding(parser)
    add_html(parser)
    options = parser.parse_args(arguments)
    check_page(options.html, [options.file])

    document = read_document(options.file, options.encoding)
    scores = aspectsum.load(options.model, trust=options.trust).score_words(document, options.aspect)
    parts = scores.segment()
    as_json = [part.to_json() for part in parts]
    print(json.dumps(as_json, ensure_ascii=False) if options.json else summary_lines(Summary(parts)))
    write_page(options.html, [options.file], [document], scores=scores)
