"""`fit`, `validate` and `test`."""

import json
import textwrap
import traceback
from collections.abc import Sequence
from pathlib import Path

from pytorch_lightning.utilities.exceptions import MisconfigurationException

from aspectsum.cli.score_table import score_table
from aspectsum.cli.settings import Cli
from aspectsum.data.datamodule import Split
from aspectsum.data.tables.writing import replacing, write_records
from aspectsum.errors import InputError
from aspectsum.storage.saved import SavedModel, require_model_folder
from aspectsum.text.strings import printable
from aspectsum.training.processes import is_sharded


def run(command: str, arguments: Sequence[str]) -> None:
    cli = Cli(command, arguments)
    try:
        (_fit if command == "fit" else _evaluate)(cli)
    except (ValueError, RuntimeError, MisconfigurationException) as error:
        # Lightning checks some of its settings only once it has the data. Any other error keeps its traceback.
        if {"pytorch_lightning", "lightning_fabric"} & {
            *Path(traceback.extract_tb(error.__traceback__)[-1].filename).parts
        }:
            raise InputError(" ".join(str(error).split())) from error
        raise


def _fit(cli: Cli) -> None:
    trainer, model = cli.trainer, cli.model
    destination = Path(trainer.default_root_dir) / "model"
    require_model_folder(destination)
    model.keeps_last_weights = False
    trainer.fit(model, cli.datamodule, ckpt_path=cli.path if cli.resumes else None, weights_only=True)
    if cli.config.trainer.fast_dev_run:
        return
    best = cli.defaults.best.best_model_path if cli.defaults.best else ""
    if not best and (is_sharded(trainer) or (not trainer.optimizers and hasattr(model, "optimization"))):
        best = str(cli.folder / "checkpoints" / "last.ckpt")  # the weights are split, or were in spawned processes
        if is_sharded(trainer):
            trainer.save_checkpoint(best, weights_only=False)
    if not trainer.is_global_zero:
        return
    if trainer.early_stopping_callback and trainer.early_stopping_callback.stopped_epoch:
        print(f"Stopped early, since {trainer.early_stopping_callback.monitor} no longer improved.")
    model.zero_grad()
    for optimizer in trainer.optimizers:  # the checkpoint that is read next has a copy of this state
        optimizer.state.clear()
    if best:
        print(f"Best checkpoint: {best}")
        cli.model = SavedModel.read(best).restore(type(model)(**model.init_args) if is_sharded(trainer) else model)
    try:
        if trainer.limit_val_batches:
            cli.model.to(trainer.strategy.root_device).eval().after_fit(cli.datamodule)
    finally:  # not even Ctrl-C may cost the trained model now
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
        print("\nIts summary:", *cli.model.summarize_many([example])[0].lines(), sep="\n")


def _evaluate(cli: Cli) -> None:
    logged = getattr(cli.trainer, cli.command)(cli.model, cli.datamodule, verbose=False)
    if not logged:
        raise InputError("There is no validation data. Set data.val, as in --data.val FILE.")
    if not cli.trainer.is_global_zero:
        return
    scores = cli.model.evaluation.scores()
    values = {name.partition("/")[2]: value for name, value in logged[0].items()}
    scores |= {f"losses/{name}": value for name, value in values.items() if name not in scores}
    print(f"\n{score_table(scores)}")
    if cli.config.trainer.fast_dev_run:
        return
    for plan, summaries in cli.model.evaluation.summaries.items():
        write_records(cli.folder / f"predictions.{plan}.jsonl", (summary.to_json() for summary in summaries))
    with replacing(cli.folder / "scores.json") as file:
        json.dump(scores, file, indent=2, ensure_ascii=False)
    print(f"\nPredictions and scores: {cli.folder}")
