"""Measures rows one after another, and adds each to the results file. `python -m benchmarks.gpu` starts it."""

import argparse
import gc
import json
import sys
import traceback
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu.rows import Row, all_rows
from benchmarks.harness import silence


def record(path: Path, row: Row, result: dict[str, Any]) -> None:
    line = json.dumps({"table": row.table, "system": row.system} | result)
    with path.open("a", encoding="utf-8") as file:
        file.write(line + "\n")
    print(line, flush=True)


def recorded(path: Path) -> list[dict[str, Any]]:
    """The rows so far, without one that is still being written."""
    return [json.loads(line) for line in path.read_text("utf-8").split("\n")[:-1]]


def chosen_rows(options: argparse.Namespace) -> list[Row]:
    device, *rows = all_rows(options, options.backbone)
    return [device, *(row for row in rows if options.only in f"{row.table}: {row.system}")]


def work(rows: list[Row], results: Path) -> None:
    """Begin at the first row that has no result. Stop after a failure, which may have left CUDA unusable."""
    for row in rows[len(recorded(results)) :]:
        try:
            record(results, row, row.measure())
        except Exception as error:
            traceback.print_exc(limit=-3)
            record(results, row, {"error": f"{type(error).__name__}: {error}".splitlines()[0][:200]})
            return
        torch.compiler.reset()
        gc.collect()
        torch.cuda.empty_cache()


if __name__ == "__main__":
    silence()
    options = argparse.Namespace(**json.loads(sys.argv[1]))
    options.data = options.data and Path(options.data)
    work(chosen_rows(options), Path(options.output))
