"""`predict` on exports of short generated reviews: processor time, peak memory, and resuming after a kill.

The reviews are the quickstart's own kind, so this says nothing about quality.
"""

import argparse
import csv
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aspectsum.data import ProductReviews


def write_export(path: Path, rows: int) -> None:
    reviews = (text for example in ProductReviews(rows, seed=9) for text in example.documents)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "document"), *enumerate(itertools.islice(reviews, rows), start=1)])


def start(model: Path, export: Path, output: Path, flags: list[str]) -> "subprocess.Popen[bytes]":
    settings = {"ckpt_path": model, "data.predict": export, "output": output, "trainer.default_root_dir": export.parent}
    words = [f"--{name}={value}" for name, value in settings.items()]
    command = [sys.executable, "-m", "aspectsum", "predict", *words, "--trainer.enable_progress_bar=false", *flags]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def finish(process: "subprocess.Popen[bytes]") -> str:
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("predict failed.")
    return f"{usage.ru_utime + usage.ru_stime:.0f} s of processor time, peak {usage.ru_maxrss / 1024:.0f} MB"


def kill_halfway(process: "subprocess.Popen[bytes]", output: Path, rows: int) -> None:
    while sum(path.read_bytes().count(b"\n") for path in output.parent.glob(f"{output.name}.*.partial")) < rows / 2:
        if process.poll() is not None:
            sys.exit("predict ended before it could be killed.")
        time.sleep(0.3)
    process.kill()
    process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags are passed on to predict.")
    parser.add_argument("--model", type=Path, default=Path("runs/quickstart_pointer/model"))
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--kill", type=int, nargs="*", default=[10_000], help="the sizes to kill and resume as well")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        export, whole, resumed = (Path(folder, name) for name in ("export.csv", "whole.csv", "resumed.csv"))
        for rows in options.rows:
            write_export(export, rows)
            print(f"{rows:,} rows: {finish(start(options.model, export, whole, flags))}", flush=True)
            if rows in options.kill:
                kill_halfway(start(options.model, export, resumed, flags), resumed, rows)
                rest = finish(start(options.model, export, resumed, flags))
                same = resumed.read_bytes() == whole.read_bytes()
                print(f"  killed halfway, then {rest}; the same file: {same}", flush=True)


if __name__ == "__main__":
    main()
