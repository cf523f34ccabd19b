"""A few summaries at each validation, to see what the model is learning."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytorch_lightning import Trainer

from aspectsum.data.example import Example, Summary, join


def log_samples(trainer: Trainer, examples: Sequence[Example], summaries: Sequence[Summary]) -> None:
    """To samples.txt in each logger's folder, and to the loggers that take text."""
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
