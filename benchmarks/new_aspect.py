"""What `add_aspects` costs the aspects that a model has: a pointer-generator learns BBC's "tech" after the other four.

The documents are mixed by the rules of examples/bbc.yaml. Each is asked for the aspects of its reference.
"""

from collections.abc import Sequence
from pathlib import Path

import torch

import aspectsum
from aspectsum import AspectDataModule, Example, PointerGenerator
from aspectsum.data import Mixture
from aspectsum.data.corpora.articles import split_articles
from aspectsum.data.corpora.news import read_articles
from aspectsum.metrics.rouge import RougeTotals
from aspectsum.models.summarizer import Summarizer
from benchmarks.bbc import RECIPE
from benchmarks.harness import parser, print_table, quiet_trainer

NEW = "tech"


def fit(model: Summarizer, train: Mixture | Sequence[Example], val: Sequence[Example], epochs: int) -> Summarizer:
    torch.manual_seed(0)
    validation = {"limit_val_batches": 1.0, "check_val_every_n_epoch": epochs, "num_sanity_val_steps": 0}
    data = AspectDataModule(train, val, batch_size=RECIPE["batch_size"])
    quiet_trainer(max_epochs=epochs, **validation).fit(model, data)
    return model.eval()


def rouge1(model: Summarizer, examples: Sequence[Example]) -> str:
    """For each part. One that is left out as absent scores 0."""
    totals, requests = RougeTotals(names=["rouge1"]), [example.replace(aspects=example.plan) for example in examples]
    for summary, example in zip(model.summarize_many(requests), examples, strict=True):
        totals.add(summary.parts, example.summary)
    return f"{totals.means()['per_aspect/rouge1']:.1f}"


def only_new(examples: Sequence[Example]) -> list[Example]:
    labelled = (example for example in examples if NEW in example.plan)
    return [Example(each.documents, [part for part in each.summary if part.aspect == NEW]) for each in labelled]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--split", default="test", choices=["val", "test"])
    options.add_argument("--documents", type=int, default=200)
    options.add_argument("--first", type=Path, default=Path("runs/new_aspect"), help="the first model is kept here")
    arguments = options.parse_args()
    rules = RECIPE["train"]["init_args"]
    articles = read_articles(arguments.data / "bbc")
    for split, held in split_articles(articles, 0.1, 0).items():  # so that both mixtures hold out the same articles
        for article in held:
            article.split = split
    old = Mixture(**rules | {"articles": [article for article in articles if article.aspect != NEW]})
    every = Mixture(**rules | {"articles": articles})
    if not arguments.first.exists():
        fit(PointerGenerator(checker=None), old, list(old.of("val", 40)), epochs=3).save(arguments.first)

    old_test = list(old.of(arguments.split, arguments.documents))
    new_test = only_new(list(every.of(arguments.split, arguments.documents)))
    train, val = list(every.of("train", 400)), list(every.of("val", 40))
    rows = [["Before", rouge1(aspectsum.load(arguments.first), old_test), ""]]
    for name, splits in (("The new aspect alone", map(only_new, (train, val))), ("All aspects", (train, val))):
        model = fit(aspectsum.load(arguments.first).add_aspects(NEW), *splits, epochs=1)
        rows.append([name, rouge1(model, old_test), rouge1(model, new_test)])
    print_table(["Further examples label", "ROUGE-1 of the old aspects", "Of the new one"], rows)


if __name__ == "__main__":
    main()
