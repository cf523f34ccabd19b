"""`predict`: a long job on the Trainer's devices and processes."""

import argparse
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import ProgressBar
from pytorch_lightning.cli import LightningArgumentParser

from aspectsum.cli.options import add_job_options, check_outputs, parse_aspects, parse_columns, prompted_writer
from aspectsum.cli.settings import Cli
from aspectsum.data.corpus import source_files, stream_inputs
from aspectsum.data.example import Summary
from aspectsum.data.tables.readers import Input
from aspectsum.errors import InputError
from aspectsum.jobs.job import Job
from aspectsum.jobs.journal import Inputs
from aspectsum.training.processes import require_whole_weights, share_out

_DEFAULT_NAME = "predictions.jsonl"


def run(command: str, arguments: Sequence[str]) -> None:
    cli = _PredictCli(command, arguments)
    prediction = _Prediction(cli)
    with prediction.cleanup:
        cli.trainer.predict(prediction, return_predictions=False)


class _PredictCli(Cli):
    """Adds the options that `summarize` has too.

    Attributes:
        options: Those options. jsonargparse would read their values as YAML, so they are parsed apart.
    """

    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        parser = argparse.ArgumentParser(f"aspectsum {command}", add_help=False, allow_abbrev=False)
        add_job_options(parser)
        self.options, rest = parser.parse_known_args(arguments)
        super().__init__(command, rest)

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        super().add_arguments_to_parser(parser)
        shown = argparse.ArgumentParser(usage=argparse.SUPPRESS, add_help=False)
        add_job_options(shown.add_argument_group("what to ask for, how to read it, and where to write"))
        parser.epilog, parser.formatter_class = shown.format_help(), _with_raw_epilog(parser.formatter_class)

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        """The job's bar counts inputs, where Lightning's would count chunks."""
        settings = self.config_init.trainer
        callbacks = settings.callbacks if isinstance(settings.callbacks, list) else [settings.callbacks]
        has_bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
        self.options.bar = settings.enable_progress_bar is not False and not has_bar
        if self.options.bar:
            settings.enable_progress_bar = False
        return super().instantiate_trainer(**kwargs)


def _with_raw_epilog(formatter: Any) -> Any:
    return type(formatter.__name__, (formatter, argparse.RawDescriptionHelpFormatter), {})


@dataclass
class _Chunks:
    """Those that are left to do."""

    inputs: Inputs
    first: int

    def __len__(self) -> int:
        return len(self.inputs.chunk_sizes) - self.first

    def __iter__(self) -> Iterator[list[Input]]:
        return self.inputs.chunks(self.first)


class _Prediction(LightningModule):
    """Every process reads the source and summarizes its share of each chunk. The first one writes."""

    def __init__(self, cli: _PredictCli) -> None:
        super().__init__()
        self.model, self.model_path, self.options = cli.model, cli.path, cli.options
        self.model.writer = prompted_writer(self.options) or self.model.writer
        self.output = self.options.output or cli.folder / _DEFAULT_NAME
        self.cleanup = contextlib.ExitStack()
        data = cli.datamodule
        split: Any = "predict" if "predict" in data.sources else "test"
        if split not in data.sources:
            raise InputError("There is no predict data. Set data.predict, as in --data.predict FILE.")
        self.source = data.sources[split]
        self.columns = parse_columns(self.options.column) or data.columns
        self.encoding = self.options.encoding or data.encoding
        check_outputs(self.options, source_files(self.source))

    def setup(self, stage: str) -> None:
        require_whole_weights(self.trainer, stage)

    def predict_dataloader(self) -> Iterable[list[Input]]:
        inputs = Inputs(stream_inputs(self.source, self.columns, self.encoding), self.trainer.world_size)
        self.job = self.cleanup.enter_context(Job(self.model, inputs, parse_aspects(self.options.aspect, self.model)))
        done = 0
        if self.trainer.is_global_zero:
            # Each run has a new folder, so the journal of the default output lies beside those folders.
            beside = self.options.output or Path(self.trainer.default_root_dir, "predict", _DEFAULT_NAME)
            done = self.job.start(beside, self.model_path, self.trainer.precision, self.options.bar)
        return _Chunks(inputs, self.trainer.strategy.broadcast(done))

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int) -> Any:
        return batch

    def predict_step(self, chunk: list[Input]) -> list[Summary]:
        summaries = share_out(self.job.summarize, chunk, self.trainer)
        if self.trainer.is_global_zero:
            self.job.keep(summaries)
        return summaries

    def teardown(self, stage: str) -> None:
        if self.trainer.is_global_zero:
            with self.cleanup:
                self.job.write(self.output)
                print(f"Predictions: {self.output}")
                self.job.finish()
