"""The GPU benchmark goes on after a row goes wrong, and keeps to its time."""

import sys
import time

import pytest

from benchmarks.gpu.__main__ import report, supervise
from benchmarks.gpu.rows import Row
from benchmarks.gpu.worker import recorded, work

# A worker that does to each row what its name says.
WORKER = """
import json, os, pathlib, sys, time
path, names = pathlib.Path(sys.argv[1]), sys.argv[2:]
for name in names[len(path.read_text().splitlines()):]:
    if name == "crashes":
        os._exit(3)
    time.sleep(60 * (name == "hangs"))
    with path.open("a") as file:
        print(json.dumps({"system": name}), file=file)
"""


@pytest.fixture
def results(tmp_path):
    (path := tmp_path / "results.jsonl").touch()
    return path


def errors(results, names, seconds, row_seconds):
    command = [sys.executable, "-c", WORKER, str(results), *names]
    supervise(command, [Row("table", name, dict) for name in names], results, time.monotonic() + seconds, row_seconds)
    assert [result["system"] for result in recorded(results)] == names
    return [result.get("error") for result in recorded(results)]


def test_a_crash_or_a_hang_costs_one_row(results):
    found = errors(results, ["works", "crashes", "hangs", "works"], seconds=50, row_seconds=2)
    assert found == [None, "the process crashed with status 3", "out of time", None]


def test_nothing_runs_past_the_time_limit(results):
    assert errors(results, ["works", "hangs", "works"], seconds=2, row_seconds=50) == [None, "out of time", "not run"]


def test_a_new_worker_goes_on_after_the_row_that_failed(results, capsys):
    measures = {"peer": lambda: {"per_second": 2}, "broken": lambda: 1 / 0, "ours": lambda: {"per_second": 5}}
    rows = [Row("table", system, measure) for system, measure in measures.items()]
    work(rows, results)
    assert len(recorded(results)) == 2
    work(rows, results)
    report(recorded(results))
    *_, broken, ours = capsys.readouterr().out.splitlines()
    assert "ZeroDivisionError" in broken
    assert ours.startswith("| ours | 5.00 | 2.50 |")
