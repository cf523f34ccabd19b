"""The scores of summaries of SPACE's hotels, from any system.

    python -m benchmarks.space --data DATA summaries.jsonl

DATA holds space/dev.jsonl and space/test.jsonl. The summaries are JSON Lines with an `id` and `parts`, as
`aspectsum predict` writes them.
"""

import argparse
import functools
import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from aspectsum import Example, Part, Summary, read_examples
from aspectsum.data.example import by_aspect, join
from aspectsum.metrics.rouge import score_text, words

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
    """
    references = [{part.aspect: (part.text, *part.alternatives) for part in example.summary} for example in examples]
    written = [{aspect: join(parts) for aspect, parts in by_aspect(summary.parts).items()} for summary in summaries]
    cases = [
        (hotel, aspect, texts.get(aspect, ""))
        for hotel, (texts, wanted) in enumerate(zip(written, references, strict=True))
        for aspect in wanted
    ]
    rouge = np.mean([score_text(text, references[hotel][aspect], "mean") for hotel, aspect, text in cases], axis=0)
    against_others = [
        np.mean([_rouge1(text, each) for n, other in enumerate(references) if n != hotel for each in other[aspect]])
        for hotel, aspect, text in cases
    ]
    labelled = [(text, p.aspect) for e in development for p in e.summary for text in (p.text, *p.alternatives)]
    classifier = make_pipeline(TfidfVectorizer(), LinearSVC(random_state=0)).fit(*zip(*labelled, strict=True))
    guesses = classifier.predict([text for *_, text in cases])
    is_right = [bool(text) and guess == aspect for (_, aspect, text), guess in zip(cases, guesses, strict=True)]
    return {
        "rouge1": float(rouge[0]),
        "rouge2": float(rouge[1]),
        "rougeL": float(rouge[2]),
        "rougeLsum": float(rouge[3]),
        "specific": float(rouge[0] - np.mean(against_others)),
        "aspect_accuracy": float(np.mean(is_right)),
        "words": float(np.mean([len(text.split()) for *_, text in cases])),
    }


def _rouge1(text: str, reference: str) -> float:
    """The same as `score_text` gives for English, without the cost of the other scores."""
    first, second = _word_counts(text), _word_counts(reference)
    return 200 * (first & second).total() / max(1, first.total() + second.total())


@functools.cache
def _word_counts(text: str) -> Counter[str]:
    return Counter(words(text, unicode=False))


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
