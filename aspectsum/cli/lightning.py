"""`fit`, `validate`, `test` and `predict`."""

import json
import logging
import textwrap
import traceback
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytorch_lightning.utilities.exceptions import MisconfigurationException

from aspectsum.cli.printing import score_table, summary_lines
from aspectsum.cli.settings import Cli
from aspectsum.data.datamodule import Split
from aspectsum.data.tables.writing import replacing, write_records
from aspectsum.errors import InputError
from aspectsum.storage.saved import SavedModel, require_model_folder
from aspectsum.text.strings import printable
from aspectsum.training.processes import is_sharded

# Lightning's advice that does not apply here.
_NOISE = (
    "smaller than the logging interval",
    "LeafSpec",
    "sync_dist=True",
    "find_unused_parameters=True",
    "args parameter",
    "JsonargparseDeprecationWarning",
    "deprecated in v4",
)


def run(command: str, arguments: Sequence[str]) -> None:
    for message in _NOISE:
        warnings.filterwarnings("ignore", f"(?s).*{message}")
    for name in ("pytorch_lightning.utilities.rank_zero", "lightning_fabric.utilities.seed"):
        logging.getLogger(name).setLevel(logging.WARNING)
    {"fit": _fit, "validate": _evaluate, "test": _evaluate, "predict": _predict}[command](Cli(command, arguments))


def _fit(cli: Cli) -> None:
    destination = Path(cli.trainer.default_root_dir) / "model"
    require_model_folder(destination)
    try:
        cli.trainer.fit(cli.model, cli.datamodule, ckpt_path=cli.path if cli.resumes else None, weights_only=True)
    except (ValueError, MisconfigurationException) as error:
        # Lightning checks some of its settings only once it has the data. Any other error keeps its traceback.
        if "pytorch_lightning" in Path(traceback.extract_tb(error.__traceback__)[-1].filename).parts:
            raise InputError(str(error)) from error
        raise
    if cli.config.trainer.fast_dev_run:
        return
    best = getattr(cli.trainer.checkpoint_callback, "best_model_path", None)
    if not best and is_sharded(cli.trainer):
        best = Path(str(cli.trainer.log_dir)) / "checkpoints" / "last.ckpt"
        cli.trainer.save_checkpoint(best)
    if not cli.trainer.is_global_zero:
        return
    if best:
        print(f"Best checkpoint: {best}")
        cli.model = cli.restored(SavedModel.read(best))
    cli.model.save(destination)
    print(f"Saved the model: {destination}")
    if cli.model.pipeline().writer:
        _show_sample(cli)


def _show_sample(cli: Cli) -> None:
    splits: tuple[Split, ...] = ("predict", "test", "val")
    split: Split = next((split for split in splits if split in cli.datamodule.sources), "val")
    for example in cli.datamodule.examples(split)[:1]:
        print(f"\nDocuments from the {split} data ({printable(example.id)}):")
        for document in example.documents[:5]:
            print(f"- {textwrap.shorten(printable(document[:1000]), 300)}")
        print(f"\nIts summary:\n{summary_lines(cli.model.summarize_many([example])[0])}")


def _evaluate(cli: Cli) -> None:
    logged = getattr(cli.trainer, cli.command)(cli.model, cli.datamodule, verbose=False)
    if not logged:
        raise InputError("There is no validation data. Set data.val, as in --data.val FILE.")
    folder = Path(str(cli.trainer.log_dir))  # asking for it takes every process
    if not cli.trainer.is_global_zero:
        return
    scores = cli.model.evaluation.scores()
    values = {name.partition("/")[2]: value for name, value in logged[0].items()}
    scores |= {f"losses/{name}": value for name, value in values.items() if name not in scores}
    for plan, summaries in cli.model.evaluation.summaries.items():
        write_records(folder / f"predictions.{plan}.jsonl", (summary.to_json() for summary in summaries))
    with replacing(folder / "scores.json") as file:
        json.dump(scores, file, indent=2, ensure_ascii=False)
    print(f"\n{score_table(scores)}\n\nPredictions and scores: {folder}")


def _predict(cli: Cli) -> None:
    batches: Any = cli.trainer.predict(cli.model, cli.datamodule)
    path = Path(str(cli.trainer.log_dir)) / "predictions.jsonl"
    if cli.trainer.is_global_zero:
        write_records(path, (summary.to_json() for batch in batches for summary in batch))
        print(f"Predictions: {path}")
