"""The CPU time of the public methods, and of whole commands in a new process, on a small and on a large input.

The inputs are SPACE's hotel reviews, none of which is repeated: one review, and 15,000 words of them.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import aspectsum
from benchmarks.harness import parser, print_table

_LARGE = 15_000


def texts(data: Path) -> list[str]:
    hotels = aspectsum.read_examples(data / "space/test.jsonl")
    reviews, words = [], 0
    for review in dict.fromkeys(review for hotel in hotels for review in hotel.documents):
        if words < _LARGE:
            reviews.append(review)
            words += len(review.split())
    return [reviews[0], "\n".join(reviews)]


def cpu_seconds(work: Callable[[], object]) -> float:
    """Those of child processes too."""
    start = time.process_time() + sum(os.times()[2:4])
    work()
    return time.process_time() + sum(os.times()[2:4]) - start


def jobs(path: Path, folder: Path) -> dict[str, Callable[[str], object]]:
    """Each takes a text. A method is timed on a model that has been called before, but on no long text."""

    def command(name: str, *options: object) -> Callable[[str], object]:
        def run(text: str) -> None:
            (folder / "input.txt").write_text(text, "utf-8")
            words = [sys.executable, "-m", "aspectsum", name, path, folder / "input.txt", *options]
            subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL)

        return run

    model = aspectsum.load(path)
    model.summarize("A first call.", absent="write", max_tokens=20)
    methods = {f"{name}()": getattr(model, name) for name in ("segment", "extract", "detect", "summarize")}
    return methods | {
        "aspectsum segment": command("segment"),
        "aspectsum summarize": command("summarize"),
        "aspectsum summarize --html": command("summarize", "--html", folder / "page.html"),
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("models", type=Path, nargs="+", help="saved models, such as runs/quickstart/model")
    options.add_argument("--only", nargs="+", help="the rows to time, such as 'segment()'")
    arguments = options.parse_args()
    inputs, rows = texts(arguments.data), dict[str, list[str]]()
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.models:
            for name, job in jobs(path, Path(folder)).items():
                if not arguments.only or name in arguments.only:
                    seconds = (cpu_seconds(partial(job, text)) for text in inputs)
                    rows.setdefault(f"`{name}`", []).append(" / ".join(f"{each:.2f}" for each in seconds))
    sizes = " / ".join(f"{len(text.split()):,}" for text in inputs)
    print_table([f"Seconds for {sizes} words", *map(str, arguments.models)], [[k, *v] for k, v in rows.items()])


if __name__ == "__main__":
    main()
