"""Run the GPU tests, and time training and decoding beside their peers. It needs no network.

Each result is saved as soon as it is known. A row that fails, crashes or hangs is noted, and the rest go on.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.gpu.rows import Row
from benchmarks.gpu.worker import chosen_rows, record, recorded
from benchmarks.harness import parser, print_rows
from benchmarks.inputs import TINY_BART, papers, random_bart

_COLUMNS = {"per_second": "Documents a second", "ratio": "Ratio", "warm_up": "Warm-up, s", "peak_gb": "Peak, GB"}


def supervise(command: list[str], rows: list[Row], results: Path, deadline: float, row_seconds: float) -> None:
    """Start workers until every row has a result, or until `deadline` on the monotonic clock."""
    while (done := len(recorded(results))) < len(rows):
        if time.monotonic() >= deadline or (done and "error" in recorded(results)[0]):
            record(results, rows[done], {"error": "not run"})
            continue
        with subprocess.Popen(command) as worker:
            fault = _watch(worker, results, deadline, row_seconds)
        reached = len(recorded(results))
        if reached < len(rows) and (fault or reached == done):
            record(results, rows[reached], {"error": fault or "the process ended without a result"})


def _watch(worker: subprocess.Popen, results: Path, deadline: float, row_seconds: float) -> str | None:
    """Wait for the worker, and say what went wrong with its last row, if anything did."""
    size, progress = results.stat().st_size, time.monotonic()
    try:
        while worker.poll() is None:
            if (now := results.stat().st_size) != size:
                size, progress = now, time.monotonic()
            if time.monotonic() >= min(deadline, progress + row_seconds):
                return "out of time"
            time.sleep(0.1)
    finally:
        worker.kill()
    return f"the process crashed with status {worker.returncode}" if worker.returncode else None


def report(results: list[dict[str, Any]]) -> None:
    for table in dict.fromkeys(result["table"] for result in results):
        members = [result for result in results if result["table"] == table]
        peer, lines = members[0].get("per_second"), []
        for result in members:
            figures = result | ({"ratio": result["per_second"] / peer} if peer and "per_second" in result else {})
            cells = [f"{figures[key]:.2f}" if key in figures else "" for key in _COLUMNS]
            lines.append([result["system"], *cells, result.get("error") or result.get("note", "")])
        print()
        print_rows([table, *_COLUMNS.values(), "Note"], lines)


def main() -> None:
    start = time.monotonic()
    options = parser(__doc__, data=None)
    options.add_argument("--output", type=Path, help="the results, as JSON Lines; by default a new file in runs/")
    options.add_argument("--seconds", type=float, default=560, help="the time limit of the whole run")
    options.add_argument("--row_seconds", type=float, default=150, help="the time limit of one row")
    options.add_argument("--only", default="", help="run only the rows that have this in 'table: system'")
    options.add_argument("--tiny", action="store_true", help="rehearse with tiny sizes; the figures mean nothing")
    options.add_argument("--python", help="the command that starts a worker, in place of this Python")
    arguments = options.parse_args()
    results = arguments.output = arguments.output or Path(time.strftime("runs/gpu-%Y%m%d-%H%M%S.jsonl"))
    if results.exists():
        options.error(f"{results} exists. Name a new file.")
    results.parent.mkdir(parents=True, exist_ok=True)
    results.touch()
    with tempfile.TemporaryDirectory() as folder:
        arguments.backbone = random_bart(folder, papers(arguments.data, "val"), **TINY_BART if arguments.tiny else {})
        python = shlex.split(arguments.python) if arguments.python else [sys.executable]
        command = [*python, "-m", "benchmarks.gpu.worker", json.dumps(vars(arguments), default=str)]
        supervise(command, chosen_rows(arguments), results, start + arguments.seconds, arguments.row_seconds)
    report(recorded(results))
    print(f"\nThe results are in {results}.")
    sys.exit(any("error" in result for result in recorded(results)))


if __name__ == "__main__":
    main()
