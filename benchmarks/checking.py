"""How well the checkers tell supported sentences from unsupported ones on QAGS, and what checking costs.

    python -m benchmarks.checking --data DATA [--split val] [--output verdicts.txt]
    python -m benchmarks.checking --data DATA --hotels
    python -m benchmarks.checking --data DATA --speed

DATA holds qags/ and space/. `--split val` also finds the one threshold that is best for both corpora.
"""

import json
import re
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from aspectsum import Example, Part, Summary, check, read_examples
from aspectsum.data.example import LEAST_SUPPORT, LEAST_WORD_SUPPORT
from aspectsum.pipeline import Checker, EntailmentChecker, Plan, WordChecker
from aspectsum.text.sentences import sentences
from benchmarks.harness import parser

CORPORA = ("cnndm", "xsum")
THRESHOLDS = np.arange(1, 20) / 20
TIMED_SUMMARIES = 6
# The premises were designed on the first development hotels, so the others measure them.
TUNING_HOTELS = 7
OPPOSITES = {
    "dirty": "clean spotless immaculate",
    "rude": "friendly courteous polite",
    "useless": "helpful",
    "uncomfortable": "comfortable comfy",
    "tiny": "large spacious huge",
    "noisy": "quiet",
    "terrible": "great excellent good amazing wonderful delicious nice perfect fantastic",
    "ugly": "beautiful lovely",
    "inconvenient": "convenient",
}


def judge(records: list[Any], checker: Checker) -> list[Part]:
    """A checked part for each sentence."""
    summaries = [Summary([Part(None, each["text"]) for each in record["sentences"]]) for record in records]
    plans = [Plan(Example(record["document"]), ()) for record in records]
    return [part for summary in checker.check(summaries, plans) for part in summary.parts]


def show_accuracy(data: Path, split: str, output: Path | None) -> None:
    lines = []
    for checker, in_use in ((WordChecker(), LEAST_WORD_SUPPORT), (EntailmentChecker(), LEAST_SUPPORT)):
        name, curves = type(checker).__name__, []
        for corpus in CORPORA:
            records = list(map(json.loads, (data / f"qags/{corpus}_{split}.jsonl").read_bytes().splitlines()))
            labelled = [(each["supported"], record["document"]) for record in records for each in record["sentences"]]
            parts = judge(records, checker)
            truth, support = np.array([each[0] for each in labelled]), np.array([part.support for part in parts])
            passed = support >= in_use
            print(
                f"{name}, {corpus}, {len(truth)} sentences: AUC {roc_auc_score(truth, support):.3f}, "
                f"balanced accuracy {balanced_accuracy_score(truth, passed):.3f}, "
                f"supported that pass {passed[truth].mean():.3f}, unsupported that fail {1 - passed[~truth].mean():.3f}"
            )
            curves.append([balanced_accuracy_score(truth, support >= threshold) for threshold in THRESHOLDS])
            for (is_true, document), part in zip(labelled, parts, strict=True):
                quotes = (f"  > {source.quote(document)}" for source in part.sources)
                lines += [f"{name} {corpus} {is_true} {part.support:.2f} {part.text}", *quotes]
        if split == "val":
            print(f"The best threshold is {THRESHOLDS[np.mean(curves, axis=0).argmax()]}, and {in_use} is in use.")
    if output:
        output.write_text("\n".join(lines), "utf-8")


def show_hotels(data: Path) -> None:
    """How many sentences pass, of people's summaries of a hotel, of those with one opinion turned, and of another's."""
    hotels = read_examples(data / "space/dev.jsonl")[TUNING_HOTELS:]
    verdicts: dict[str, list[bool | None]] = defaultdict(list)
    for hotel, other in zip(hotels, [*hotels[1:], hotels[0]], strict=True):
        true = [sentence for part in hotel.summary for sentence in sentences(part.text)]
        texts = {
            "true sentences": true,
            "true parts": [part.text for part in hotel.summary],
            "turned sentences": [turned(sentence) for sentence in true if turned(sentence) != sentence],
            "another hotel's sentences": [sentences(part.text)[0] for part in other.summary],
        }
        parts = [Part(kind, text) for kind, group in texts.items() for text in group]
        for part in check(Summary(parts), hotel.given).parts:
            verdicts[part.aspect or ""].append(part.is_supported)
    for kind, passed in verdicts.items():
        print(f"{kind}: {sum(map(bool, passed))} of {len(passed)} pass")


def turned(sentence: str) -> str:
    """With its first word of praise replaced by the opposite."""
    opposites = {praise: fault for fault, words in OPPOSITES.items() for praise in words.split()}
    return re.sub(rf"\b(?:{'|'.join(opposites)})\b", lambda word: opposites[word[0]], sentence, count=1)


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
            WordChecker().check([summary], [Plan(example, ())])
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
    arguments.add_argument("--hotels", action="store_true", help="check summaries of SPACE's hotels instead")
    options = arguments.parse_args()
    if options.speed:
        show_speed(options.data)
    elif options.hotels:
        show_hotels(options.data)
    else:
        show_accuracy(options.data, options.split, options.output)


if __name__ == "__main__":
    main()
