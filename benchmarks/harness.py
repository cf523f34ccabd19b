"""What the benchmarks share: their options, a clock, a Trainer, and a Markdown table."""

import argparse
import logging
import platform
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pytorch_lightning as pl
import torch

T = TypeVar("T")

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def parser(description: str | None) -> argparse.ArgumentParser:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, default=Path(".data"), help="the folder that holds the corpora")
    return options


def clock() -> float:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = clock()
    result = work()
    return clock() - start, result


class Stopwatch(pl.Callback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_train_batch_end(self, *arguments: Any) -> None:
        self.times.append(clock())

    def step_seconds(self) -> float:
        """The mean, without the first step."""
        return (self.times[-1] - self.times[0]) / (len(self.times) - 1)


def quiet_trainer(**settings: Any) -> pl.Trainer:
    off = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    precision = "bf16-mixed" if DEVICE.type == "cuda" else "32-true"
    return pl.Trainer(**{"devices": 1, "precision": precision, "limit_val_batches": 0} | off | settings)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    cpu = f"{platform.machine()} CPU, {torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads"
    print(
        f"\n{torch.cuda.get_device_name() if DEVICE.type == 'cuda' else cpu}; torch {torch.__version__}\n", flush=True
    )
