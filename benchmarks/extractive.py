"""The extractive systems on MReD's longest reviews, beside the published outputs. Choose settings on `--split val`."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from aspectsum import AspectDataModule, Example
from aspectsum.baselines import MMR, Lead, LexRank, Oracle, TextRank
from aspectsum.data import MReD
from aspectsum.data.example import join
from aspectsum.data.tables.files import read_lines
from aspectsum.metrics.rouge import score_text, words
from aspectsum.text.sentences import sentences
from benchmarks.harness import parser, print_table


def row(name: str, texts: Sequence[str], examples: Sequence[Example]) -> list[str]:
    pairs = list(zip(texts, examples, strict=True))
    rouge = np.mean([score_text(text, [join(example.summary)]) for text, example in pairs], axis=0)
    found = [each for text, example in pairs for each in in_source(text, example)]
    length = fmean(len(text.split()) for text in texts)
    return [name, " / ".join(f"{score:.2f}" for score in rouge), f"{length:.0f}", f"{fmean(found):.0%}"]


def in_source(text: str, example: Example) -> list[bool]:
    """For each sentence of five words or more, whether the longest review has it."""
    source = " ".join(words(" ".join(example.documents)))
    return [" ".join(found) in source for found in map(words, sentences(text)) if len(found) >= 5]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--split", choices=["val", "test"], default="test")
    options.add_argument("--relevance", type=float, default=0.5, help="MMR's λ")
    arguments = options.parse_args()
    folder = arguments.data / "mred"
    examples = list(MReD(folder, arguments.split, "longest"))
    data = AspectDataModule(examples, val_share=0)  # for the aspects' names: these systems learn nothing
    ranking = [TextRank("reference"), LexRank("reference"), MMR("reference", relevance=arguments.relevance)]
    rows = []
    for model in (Lead("reference"), *ranking, Oracle()):
        name, summaries = type(model).__name__, model.prepare(data).pipeline().summarize(examples)
        rows.append(row(name, [summary.text for summary in summaries], examples))
        if model in ranking and arguments.split == "test":
            path = folder / f"summarization/extractive/code/{name.lower()}_model/{name.lower()}_base.result"
            rows.append(row(f"{name}, published", list(read_lines(path)), examples))
    print_table(["System", "ROUGE-1/2/L/Lsum", "Words", "Sentences in the longest review"], rows)


if __name__ == "__main__":
    main()
