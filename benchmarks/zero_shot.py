"""The quality of ZeroShot's defaults: summaries, tags, polarity, discovery, and absence on news.

    python -m benchmarks.zero_shot --data DATA [--split dev] [--output summaries.txt]

DATA holds space/, semeval/ and bbc/. Settings are chosen with `--split dev`, which reads SPACE's development hotels,
SemEval's training sentences and other BBC articles.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from aspectsum import Tag, ZeroShot, read_examples
from aspectsum.text.sentences import sentences
from benchmarks.harness import parser
from benchmarks.space import ASPECTS, show, space_scores

RESTAURANT_ASPECTS = ["food", "service", "price", "ambience"]
NEWS_SENTENCES = 50


def semeval_scores(model: ZeroShot, path: Path) -> dict[str, float]:
    """A sentence has the aspects of all its clauses. A label's polarity is the last opinion among the clauses that
    are tagged with its aspect, or among all the sentence's clauses if none is.
    """
    records = list(map(json.loads, path.read_bytes().splitlines()))
    by_sentence: list[list[Tag]] = [[] for _ in records]
    for tag in model.tag([record["text"] for record in records], RESTAURANT_ASPECTS):
        by_sentence[tag.source.document].append(tag)
    found = {(n, aspect) for n, tags in enumerate(by_sentence) for tag in tags for aspect in tag.aspects}
    labels = {(n, aspect): polarity for n, r in enumerate(records) for aspect, polarity in r["aspects"].items()}

    def is_right(n: int, aspect: str) -> bool:
        polarities = [tag.polarity for tag in by_sentence[n] if aspect in tag.aspects or (n, aspect) not in found]
        opinions = [polarity for polarity in polarities if polarity in ("positive", "negative")]
        return (opinions or polarities)[-1] == labels[n, aspect]

    opinions = [key for key, polarity in labels.items() if polarity in ("positive", "negative")]
    hits = len(found & labels.keys())
    return {
        "micro_f1": 2 * hits / (len(found) + len(labels)),
        "precision": hits / len(found),
        "recall": hits / len(labels),
        "polarity": np.mean([is_right(*key) for key in opinions]),
        "polarity_and_aspect": np.mean([key in found and is_right(*key) for key in opinions]),
        "neutral_recall": np.mean([is_right(*key) for key, polarity in labels.items() if polarity == "neutral"]),
    }


def news_scores(model: ZeroShot, folder: Path, first_articles: Sequence[int]) -> dict[str, float]:
    """The share of the hotel aspects that are written for 50 consecutive sentences of each section's articles."""
    samples = []
    for section in sorted(path for path in folder.iterdir() if path.is_dir()):
        for first in first_articles:
            articles = [(section / f"{n:03}.txt").read_text("utf-8", errors="replace") for n in range(first, first + 8)]
            samples.append([sentence for article in articles for sentence in sentences(article)][:NEWS_SENTENCES])
    forms = {"as_one_document": [["\n\n".join(sample)] for sample in samples], "as_50_documents": samples}
    return {
        form: np.mean([len(summary.parts) / len(ASPECTS) for summary in model.summarize_many(inputs, ASPECTS)])
        for form, inputs in forms.items()
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--split", choices=["dev", "test"], default="test")
    arguments.add_argument("--output", type=Path, help="a text file for the hotels' summaries, by names alone")
    options = arguments.parse_args()
    data, is_test, model = options.data, options.split == "test", ZeroShot()

    print("SemEval:", show(semeval_scores(model, data / f"semeval/{'test' if is_test else 'train'}.jsonl")), flush=True)
    first_articles = range(1, 80, 20) if is_test else range(300, 380, 20)
    print("BBC:", show(news_scores(model, data / "bbc/News Articles", first_articles)), flush=True)
    reviews = pd.read_csv(data / f"space/{'export' if is_test else 'export_dev'}.csv")["Review"]
    for name, seeds in model.discover(reviews.tolist()).items():
        print(f"Discovered {name}: {', '.join(seeds)}", flush=True)

    examples, development = (read_examples(data / f"space/{split}.jsonl") for split in (options.split, "dev"))
    for row, aspects in {"seeds": json.loads((data / "space/seeds.json").read_bytes()), "names": ASPECTS}.items():
        summaries = model.summarize_many(examples, aspects)
        print(f"SPACE, {row}:", show(space_scores(summaries, examples, development)), flush=True)
    if options.output:
        options.output.write_text("\n".join(map(repr, summaries)), "utf-8")


if __name__ == "__main__":
    main()
