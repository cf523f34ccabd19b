"""What each validation shows of the model's progress: a few summaries, and a line for a log file."""

import logging
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer

from aspectsum.data.example import Example, Summary, join
from aspectsum.training.processes import is_sharded

log = logging.getLogger(__name__)


class ProgressLines(Callback):
    """A line for each epoch and each validation within one, where a progress bar would fill a file."""

    _step = 0

    def __init__(self, monitor: str) -> None:
        self.monitor = monitor

    def on_validation_end(self, trainer: Trainer, *arguments: Any) -> None:
        self._report(trainer, "train/loss", self.monitor)

    def on_train_epoch_end(self, trainer: Trainer, *arguments: Any) -> None:
        self._report(trainer, "train/loss")

    def _report(self, trainer: Trainer, *names: str) -> None:
        if trainer.is_global_zero and not trainer.sanity_checking and trainer.global_step != self._step:
            self._step, values = trainer.global_step, trainer.callback_metrics
            found = "".join(f", {name} {values[name]:.4g}" for name in names if name in values)
            log.info(f"Epoch {trainer.current_epoch + 1}, step {trainer.global_step:,}{found}")


def log_samples(trainer: Trainer, examples: Sequence[Example], summarize: Callable[..., list[Summary]]) -> None:
    """To samples.txt in each logger's folder, and to the loggers that take text."""
    if not (trainer.loggers and trainer.is_global_zero) or is_sharded(trainer):
        return
    summaries = summarize([example.replace(aspects=None) for example in examples], "write")
    lines = []
    for example, summary in zip(examples, summaries, strict=True):
        lines += [f"Step {trainer.global_step}, {example.place}", *summary.lines()]
        lines += [f"Reference: {' '.join(join(example.summary).split())}", ""]
    text = "\n".join(lines) + "\n"
    loggers: list[Any] = trainer.loggers
    for logger in loggers:
        if folder := logger.log_dir:
            Path(folder).mkdir(parents=True, exist_ok=True)
            with (Path(folder) / "samples.txt").open("a", encoding="utf-8") as file:
                file.write(text)
        if hasattr(logger, "log_text"):  # Weights & Biases
            logger.log_text("val/samples", ["samples"], [[text]], step=trainer.global_step)
        elif hasattr(getattr(logger, "experiment", None), "add_text"):  # TensorBoard, which reads Markdown
            logger.experiment.add_text("val/samples", textwrap.indent(text, "    "), trainer.global_step)
