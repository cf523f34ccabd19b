"""Label each sentence of a plain text file with its aspect."""

import json
from collections.abc import Sequence
from typing import Any

from aspectsum.cli.options import (
    Parser,
    add_encoding,
    add_html,
    add_model,
    check_outputs,
    load_model,
    parse_aspects,
    write_page,
)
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
    check_outputs(options, [options.file])

    document = read_document(options.file, options.encoding)
    model = load_model(options)
    aspects: Any = parse_aspects(options.aspect or [], model)
    scores = model.score_words(document, aspects)
    parts = scores.segment()
    as_json = [part.to_json() for part in parts]
    print(json.dumps(as_json, ensure_ascii=False) if options.json else "\n".join(Summary(parts).lines()))
    write_page(options.html, [options.file], [document], scores=scores)
