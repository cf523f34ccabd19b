"""The time and peak memory of whole commands, each in a new process, and the time of the public methods.

It trains the pointer-generator's quickstart, and takes a Salas that the quickstart has trained.
"""

import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import aspectsum
from aspectsum.data import ProductReviews, write_examples
from benchmarks.harness import parser, print_table, timed


def command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak gigabytes."""
    words = [sys.executable, "-m", "aspectsum", *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        seconds, (_, status, usage) = timed(
            lambda: os.wait4(subprocess.Popen(words, stdout=output, stderr=output).pid, 0)
        )
        if status:
            output.seek(0)
            sys.exit(output.read()[-2000:].decode(errors="replace"))
    return seconds, usage.ru_maxrss / 2**20


def commands(model: Path, folder: Path) -> dict[str, list[list[object]]]:
    """Each command on a small input and on a large one."""
    texts, files = [folder / "small.txt", folder / "large.txt"], [folder / "small.jsonl", folder / "large.jsonl"]
    run = ["--ckpt_path", model, "--trainer.default_root_dir", folder]
    return {
        "summarize": [["summarize", model, text] for text in texts],
        "summarize --html": [["summarize", model, text, "--html", folder / "page.html"] for text in texts],
        "segment": [["segment", model, text] for text in texts],
        "test": [["test", *run, "--data.test", file] for file in files],
        "predict": [["predict", *run, "--data.predict", file] for file in files],
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--salas", type=Path, default=Path("runs/quickstart/model"))
    arguments = options.parse_args()
    products = list(ProductReviews(500, seed=9))
    texts = ["\n".join(text for example in chosen for text in example.documents) for chosen in (products[:1], products)]
    lists = [products[:5], products[:200]]
    print(f"Texts of {' and '.join(str(len(text.split())) for text in texts)} words; files of 5 and 200 examples.\n")
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size, text, examples in zip(("small", "large"), texts, lists, strict=True):
            (folder / f"{size}.txt").write_text(text)
            write_examples(folder / f"{size}.jsonl", examples)
        fitting, _ = command("fit", "--config", "quickstart_pointer", "--trainer.default_root_dir", folder)
        for path in (folder / "model", arguments.salas):
            for label, runs in commands(path, folder).items():
                rows.setdefault(f"`{label}`", []).append(" / ".join(f"{command(*run)[0]:.1f}" for run in runs))
            seconds, model = timed(functools.partial(aspectsum.load, path))
            rows.setdefault("`load()`", []).append(f"{seconds:.2f}")
            rows.setdefault("`save()`", []).append(f"{timed(functools.partial(model.save, folder / 'copy'))[0]:.2f}")
            model.summarize(texts[0])
            for method in ("summarize", "detect", "segment", "extract", "summarize_many"):
                calls = (
                    functools.partial(getattr(model, method), given) for given in (lists if "many" in method else texts)
                )
                rows.setdefault(f"`{method}()`", []).append(" / ".join(f"{timed(call)[0]:.2f}" for call in calls))
        rows["`fit`"] = [f"{fitting:.0f}", ""]
        rows["`export`"] = ["", f"{command('export', arguments.salas, folder / 'plain')[0]:.1f}"]
    print_table(
        ["Seconds, small / large", "PointerGenerator", "Salas"], [[name, *cells] for name, cells in rows.items()]
    )


if __name__ == "__main__":
    main()
