"""`save` and `export`: a model written anew, for aspectsum or for plain transformers."""

from collections.abc import Sequence

import aspectsum
from aspectsum.cli.options import Parser, add_model
from aspectsum.errors import InputError

_DESCRIPTIONS = {
    "save": "Write a model as a folder with a model card, which opens offline and can be uploaded to the Hub.",
    "export": "Write a Salas as a folder that plain transformers loads, with its tokenizer and decoding settings.",
}


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, _DESCRIPTIONS[command])
    add_model(parser)
    parser.add_argument("folder", metavar="FOLDER", help="a new or an empty one")
    if command == "save":
        parser.add_argument("--no_local_paths", action="store_true", help="leave out where its files lie here")
    options = parser.parse_args(arguments)

    model = aspectsum.load(options.model, trust=options.trust, device=options.device or "cpu")
    if command == "save":
        model.save(options.folder, local_paths=not options.no_local_paths)
        print(f"Saved the model: {options.folder}. Its README.md says what it holds.")
    elif isinstance(model, aspectsum.Salas):
        model.export(options.folder)
        print(f"Exported: {options.folder}")
    else:
        raise InputError(
            f"transformers has no {type(model).__name__}, so only a Salas can be exported. "
            f"To deploy this one, copy {options.model} and open it with aspectsum.load."
        )
