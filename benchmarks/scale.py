"""How time and memory grow: with the size of a corpus, of one input, and of the files to score."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytorch_lightning as pl

from aspectsum.data import ProductReviews, WikiAsp, write_examples
from benchmarks.harness import parser, print_table, timed

Runs = dict[str, tuple[float, float]]


def command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak gigabytes."""
    words = [sys.executable, "-m", "aspectsum", *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(words, stdout=output, stderr=output)
        seconds, (_, status, usage) = timed(lambda: os.wait4(process.pid, 0))
        if status:
            output.seek(0)
            sys.exit(output.read()[-2000:].decode(errors="replace"))
    return seconds, usage.ru_maxrss / 2**20


class ExitAfterFirstStep(pl.Callback):
    def on_train_batch_end(self, *arguments: object) -> None:
        os._exit(0)


def corpus(options: argparse.Namespace, folder: Path) -> Runs:
    """Two runs of `fit` on MA-News's size, each to the end of its first step, with an empty cache before the first."""
    os.environ["HF_DATASETS_CACHE"] = str(folder / "cache")
    runs = {
        "mix": command("mix", options.data / "cnndm", folder, "--train", options.examples, "--val", 1000, "--test", 0)
    }
    data = "--data.train", folder / "train.jsonl", "--data.val", folder / "val.jsonl"
    brief = "--trainer.callbacks", "[benchmarks.scale.ExitAfterFirstStep]", "--trainer.default_root_dir", folder
    return runs | {
        f"{n} fit": command("fit", "--model", "aspectsum.PointerGenerator", *data, *brief) for n in ("first", "second")
    }


def record(options: argparse.Namespace, folder: Path) -> Runs:
    """`predict` on the longest WikiAsp record, and on its first hundredth and tenth."""
    domains = (
        WikiAsp(options.data / "wikiasp", d, s)
        for d in ("HistoricPlace", "Plant", "Film")
        for s in ("train", "val", "test")
    )
    documents = max((e.documents for domain in domains for e in domain), key=lambda texts: sum(map(len, texts)))
    runs = {}
    for share in (100, 10, 1):
        text = "\0".join(documents)
        part = text[: len(text) // share].split("\0")
        (folder / "input.jsonl").write_text(json.dumps({"documents": part}))
        run = (
            "--ckpt_path",
            options.model,
            "--data.predict",
            folder / "input.jsonl",
            "--trainer.default_root_dir",
            folder,
        )
        runs[f"{len(' '.join(part).split()):,} words"] = command("predict", *run, "--model.max_source_tokens", 4096)
    return runs


def scoring(options: argparse.Namespace, folder: Path) -> Runs:
    """`score`, which reads both files."""
    runs = {}
    for size in (10_000, 100_000):
        paths = folder / "predictions.jsonl", folder / "references.jsonl"
        write_examples(paths[0], (e.replace(summary=e.summary[:0:-1] or e.summary) for e in ProductReviews(size)))
        write_examples(paths[1], ProductReviews(size))
        runs[f"{size:,} examples"] = command("score", *paths)
    return runs


def main() -> None:
    options = parser(__doc__)
    kinds = {kind.__name__: kind for kind in (corpus, record, scoring)}
    options.add_argument("kind", choices=kinds)
    options.add_argument("--examples", type=int, default=280_000, help="for corpus")
    options.add_argument("--model", type=Path, default=Path("runs/mred_small_cpu/model"), help="for record")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = kinds[arguments.kind](arguments, Path(folder))
    print_table(["", "Seconds", "Peak, GB"], [[name, f"{s:.1f}", f"{peak:.2f}"] for name, (s, peak) in runs.items()])


if __name__ == "__main__":
    main()
