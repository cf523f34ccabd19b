"""The scores of summaries of SPACE's hotels, from any system.

    python -m benchmarks.space --data DATA summaries.jsonl

DATA holds space/dev.jsonl and space/test.jsonl. The summaries are JSON Lines with an `id` and `parts`, as
`aspectsum predict` writes them.
"""

import argparse
import json
import math
import os
from collections.abc import Sequence
from pathlib import Path

from aspectsum import Example, Part, Summary, read_examples
from aspectsum.metrics.classifiers import aspect_accuracy
from aspectsum.metrics.controls import cases_of, control_values, mean_scores
from aspectsum.metrics.rouge import NAMES, RougeTotals

ASPECTS = ["building", "cleanliness", "food", "location", "rooms", "service"]


def add_data_option(parser: argparse.ArgumentParser) -> None:
    default = os.environ.get("ASPECTSUM_DATA")
    parser.add_argument("--data", type=Path, default=default, required=not default, help="or set ASPECTSUM_DATA")


def space_scores(
    summaries: Sequence[Summary], examples: Sequence[Example], development: Sequence[Example]
) -> dict[str, float]:
    """The scores of one summary for each of `examples`, in the same order.

    - ROUGE is stemmed F1 for each hotel and aspect, as the mean over the references. An absent part scores 0.
    - `specific` is that ROUGE-1, minus the same against the other hotels' references.
    - `aspect_accuracy` is the share of the parts to which TF-IDF and a linear SVM, fitted on the references of
      `development`, give their own aspect. An absent part counts as wrong.
    - The fixed text is chosen from the references of `development`.

    `aspectsum test` differs in the last two, for which it uses the other examples of the split that it scores.
    So does this function where it scores the development hotels themselves.
    """
    cases = cases_of(summaries, [example.replace(aspects=example.plan) for example in examples])
    rouge = RougeTotals("mean")
    for case in cases:
        rouge.add(case.written, case.reference)
    training = None if any(example in development for example in examples) else development
    accuracy = aspect_accuracy(cases, training and [example.summary for example in training])
    scores = rouge.means() | mean_scores(control_values(cases, "mean", training) | accuracy)
    words = sum(len(part.text.split()) for case in cases for part in case.written) / scores["per_aspect/count"]
    return {
        **{name: scores[f"per_aspect/{name}"] for name in (*NAMES, "specific")},
        "aspect_accuracy": scores.get("aspect_accuracy", math.nan),  # it takes ten hotels to learn from
        "words": words,
        **{f"fixed_text_{name}": scores[f"fixed_text/per_aspect/{name}"] for name in NAMES[:3]},
    }


def show(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.{3 if abs(value) <= 1 else 2}f}" for name, value in scores.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_option(parser)
    parser.add_argument("summaries", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    records = map(json.loads, options.summaries.read_text("utf-8").splitlines())
    by_id = {r["id"]: Summary([Part(part["aspect"], part["text"]) for part in r["parts"]]) for r in records}
    examples, development = (read_examples(options.data / f"space/{name}.jsonl") for name in (options.split, "dev"))
    print(show(space_scores([by_id[example.id] for example in examples], examples, development)))


if __name__ == "__main__":
    main()
