"""Build MA-News, or its like from any articles with a topic and a summary.

It writes train.jsonl, val.jsonl and test.jsonl. The defaults are the rules and the sizes of MA-News.
"""

from collections.abc import Sequence
from pathlib import Path

from aspectsum.cli.options import Parser
from aspectsum.data.corpora.articles import SplitName
from aspectsum.data.corpora.mixing import Mixture
from aspectsum.data.tables.readers import write_examples
from aspectsum.errors import InputError
from aspectsum.progress import progress
from aspectsum.specs import defaults_of
from aspectsum.text.strings import printable

_SIZES: dict[SplitName, int] = {"train": 284_701, "val": 1000, "test": 1000}
_RULES = {
    "seed": "decides the documents",
    "min_aspects": "the fewest articles in a document",
    "max_aspects": "the most articles in a document",
    "min_article_words": "shorter articles are left out",
    "max_article_words": "longer articles are left out",
    "max_document_words": "articles are drawn until they fit into this",
    "max_summary_words": "keep only the first sentences of a summary, up to this",
    "held_out_share": "the share of articles for val, and again for test, where they have no splits",
    "split_seed": "decides those splits",
}


def run(command: str, arguments: Sequence[str]) -> None:
    parser = Parser(command, __doc__)
    parser.add_argument("articles", type=Path, help="a CNN/Daily Mail folder, a BBC folder, or a JSON Lines file")
    parser.add_argument("folder", type=Path, help="where to write")
    for split, size in _SIZES.items():
        parser.add_argument(f"--{split}", type=int, default=size, metavar="N", help=f"documents (default: {size})")
    for name, meaning in _RULES.items():
        default = defaults_of(Mixture)[name]
        kind = float if isinstance(default, float) else int
        parser.add_argument(
            f"--{name}", type=kind, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_argument("--overwrite", action="store_true", help="replace the files that are there")
    options = parser.parse_args(arguments)

    rules = Mixture(options.articles, **{name: getattr(options, name) for name in _RULES})
    mixtures = [rules.of(split, size) for split in _SIZES if (size := getattr(options, split)) > 0]
    paths = [options.folder / f"{mixture.split}.jsonl" for mixture in mixtures]
    for mixture, path in zip(mixtures, paths, strict=True):
        if path.exists() and not options.overwrite:
            raise InputError(f"{path} exists. Choose another folder, or pass --overwrite.")
        next(iter(mixture))  # a split that cannot be mixed shows before any is written
    for mixture, path in zip(mixtures, paths, strict=True):
        write_examples(path, progress(mixture, f"Mixing {mixture.split}"))
        counts = ", ".join(f"{aspect} {len(articles)}" for aspect, articles in sorted(mixture.pool().items()))
        print(printable(f"{path}: {mixture.size} documents, from these articles: {counts}"))
