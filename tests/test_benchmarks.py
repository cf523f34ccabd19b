import importlib
from pathlib import Path

SCRIPTS = [path for path in (Path(__file__).parents[1] / "benchmarks").glob("*.py") if "__main__" in path.read_text()]


def test_every_benchmark_can_be_imported():
    assert SCRIPTS
    assert all(callable(importlib.import_module(f"benchmarks.{path.stem}").main) for path in SCRIPTS)
