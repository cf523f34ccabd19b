"""Write a Salas model as a folder that plain transformers loads, with its tokenizer and decoding settings."""

from collections.abc import Sequence

import aspectsum
from aspectsum.cli.options import Parser, add_model
from aspectsum.errors import InputError


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    add_model(parser)
    parser.add_argument("folder", metavar="FOLDER", help="a new or an empty one")
    options = parser.parse_args(arguments)

    model = aspectsum.load(options.model, trust=options.trust, device=options.device or "cpu")
    if not isinstance(model, aspectsum.Salas):
        raise InputError(
            f"transformers has no {type(model).__name__}, so only a Salas can be exported. "
            f"To deploy this one, copy {options.model} and open it with aspectsum.load."
        )
    model.export(options.folder)
    print(f"Exported: {options.folder}")
