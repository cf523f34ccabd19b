"""What the benchmarks share: their options, a clock, a Trainer, and a Markdown table."""

import argparse
import logging
import platform
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pytorch_lightning as pl
import torch

T = TypeVar("T")

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_COUNTS_GPU_MEMORY = DEVICE.type == "cuda" and torch.backends.cuda.is_built()  # an emulated device does not


@dataclass
class Speed:
    """Documents a second once warm, the seconds that warming up took, and the peak memory."""

    per_second: float
    warm_up: float
    peak_gb: float


def silence() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)


def parser(description: str | None, data: Path | None = Path(".data")) -> argparse.ArgumentParser:
    silence()
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, default=data, help="the folder that holds the corpora")
    return options


def half_precision() -> str:
    """A GPU's mixed precision."""
    return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"


def reset_peak() -> None:
    if _COUNTS_GPU_MEMORY:
        torch.cuda.reset_peak_memory_stats()


def peak_gb() -> float:
    """Of the GPU since `reset_peak`, or else of the whole process."""
    if _COUNTS_GPU_MEMORY:
        return torch.cuda.max_memory_allocated() / 2**30
    import resource  # Windows lacks it

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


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

    def on_train_start(self, *arguments: Any) -> None:
        self.start = clock()

    def on_train_batch_end(self, *arguments: Any) -> None:
        self.times.append(clock())

    def step_seconds(self) -> float:
        """The mean, without the first step."""
        return (self.times[-1] - self.times[0]) / (len(self.times) - 1)


def quiet_trainer(**settings: Any) -> pl.Trainer:
    off = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    precision = half_precision() if DEVICE.type == "cuda" else "32-true"
    return pl.Trainer(**{"devices": 1, "precision": precision, "limit_val_batches": 0} | off | settings)


def print_rows(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The rows, and the hardware that they were measured on."""
    print_rows(headings, rows)
    cpu = f"{platform.machine()} CPU, {torch.backends.cpu.get_cpu_capability()}, {torch.get_num_threads()} threads"
    print(
        f"\n{torch.cuda.get_device_name() if DEVICE.type == 'cuda' else cpu}; torch {torch.__version__}\n", flush=True
    )
