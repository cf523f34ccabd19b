"""How well the checkers tell supported sentences from unsupported ones on QAGS, and what checking costs.

    python -m benchmarks.checking --data DATA [--split val] [--output verdicts.txt]
    python -m benchmarks.checking --data DATA --speed

DATA holds qags/ and space/. `--split val` also finds the one threshold that is best for both corpora.
"""

import json
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from aspectsum import Example, Part, Summary, check, read_examples
from aspectsum.data import ground
from aspectsum.data.example import LEAST_SUPPORT
from benchmarks.harness import parser

CORPORA = ("cnndm", "xsum")
THRESHOLDS = np.arange(1, 20) / 20
TIMED_SUMMARIES = 3


def judge(path: Path) -> list[tuple[bool, Part, str]]:
    """For each sentence, whether people found it supported, the checked part, and its document."""
    judged = []
    for record in map(json.loads, path.read_bytes().splitlines()):
        summary = check(Summary([Part(None, each["text"]) for each in record["sentences"]]), record["document"])
        pairs = zip(record["sentences"], summary.parts, strict=True)
        judged += [(sentence["supported"], part, record["document"]) for sentence, part in pairs]
    return judged


def show_accuracy(data: Path, split: str, output: Path | None) -> None:
    curves, lines = [], []
    for corpus in CORPORA:
        judged = judge(data / f"qags/{corpus}_{split}.jsonl")
        truth, support = np.array([each[0] for each in judged]), np.array([each[1].support for each in judged])
        by_words = np.array([not part.unsupported for _, part, _ in judged])
        print(f"{corpus}: {len(truth)} sentences, {truth.sum()} supported, AUC {roc_auc_score(truth, support):.3f}")
        for name, passed in {"entailment": support >= LEAST_SUPPORT, "words": by_words}.items():
            print(
                f"  {name}: balanced accuracy {balanced_accuracy_score(truth, passed):.3f}, "
                f"supported that pass {passed[truth].mean():.3f}, unsupported that fail {1 - passed[~truth].mean():.3f}"
            )
        curves.append([balanced_accuracy_score(truth, support >= threshold) for threshold in THRESHOLDS])
        for is_true, part, document in judged:
            quotes = (f"  > {source.quote(document)}" for source in part.sources)
            lines += [f"{corpus} {is_true} {part.support:.2f} {part.text}", *quotes]
    if split == "val":
        print(f"The best threshold is {THRESHOLDS[np.mean(curves, axis=0).argmax()]}, and {LEAST_SUPPORT} is in use.")
    if output:
        output.write_text("\n".join(lines), "utf-8")


def show_speed(data: Path) -> None:
    """The CPU time for a summary, once the model is open."""
    news = map(json.loads, (data / "qags/cnndm_val.jsonl").read_bytes().splitlines()[:TIMED_SUMMARIES])
    inputs = {
        "news": [Example(each["document"], " ".join(s["text"] for s in each["sentences"])) for each in news],
        "hotels": read_examples(data / "space/dev.jsonl")[:TIMED_SUMMARIES],
    }
    check("It is warm.", "The sun shines.")
    for name, examples in inputs.items():
        summaries = [Summary(list(example.summary)) for example in examples]
        start = time.process_time()
        for summary, example in zip(summaries, examples, strict=True):
            ground(summary, example)
        middle = time.process_time()
        parts = [part for s, e in zip(summaries, examples, strict=True) for part in check(s, e.given).parts]
        by_words, by_entailment = (middle - start) / len(examples), (time.process_time() - middle) / len(examples)
        words = np.mean([len(summary.text.split()) for summary in summaries])
        print(
            f"{name}, {words:.0f} words a summary: {by_words:.3f} s by words, {by_entailment:.2f} s by entailment; "
            f"{sum(bool(part.is_supported) for part in parts)} of {len(parts)} parts pass"
        )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--split", choices=["val", "test"], default="test")
    arguments.add_argument("--output", type=Path, help="a text file for each verdict beside its sources")
    arguments.add_argument("--speed", action="store_true", help="measure the CPU time instead")
    options = arguments.parse_args()
    if options.speed:
        show_speed(options.data)
    else:
        show_accuracy(options.data, options.split, options.output)


if __name__ == "__main__":
    main()
