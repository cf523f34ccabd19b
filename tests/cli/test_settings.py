"""The command line's defaults give way to the user's settings, and a saved model's settings do no harm."""

import csv
import json
import signal
import sys
from pathlib import Path

import pytest
import pytorch_lightning as pl
import torch
import yaml

from aspectsum import AspectDataModule, Example, Salas, load
from aspectsum.baselines import Lead
from aspectsum.cli.settings import Cli
from aspectsum.data import write_examples
from aspectsum.training.defaults import choose_precision
from tests.toys import prepared, toy_examples

TINY = [f"--model.{name}_size=8" for name in ("hidden", "embedding", "attention")]
CHECKPOINTS = Path("runs/fit/version_0/checkpoints")


@pytest.fixture
def fit(cli):
    write_examples("train.jsonl", toy_examples(10))
    model = "--model=aspectsum.PointerGenerator", *TINY, "--model.validation_samples=0"
    return lambda *more: cli("fit", *model, "--data.train=train.jsonl", "--data.batch_size=4", "--device=cpu", *more)


def callback(name, **arguments):
    path = name if "." in name else f"pytorch_lightning.callbacks.{name}"
    return "--trainer.callbacks=" + json.dumps([{"class_path": path, "init_args": arguments}])


def validations():
    with Path("runs/fit/version_0/metrics.csv").open() as file:
        return [float(row["val/nll"]) for row in csv.DictReader(file) if row["val/nll"]]


def same_weights(one, other):
    return all(map(torch.equal, load(one).parameters(), load(other).parameters()))


def test_the_users_early_stopping_rules(fit):
    printed = fit(callback("EarlyStopping", monitor="val/nll", patience=4, min_delta=100))
    assert len(validations()) == 5
    assert "Stopped early" in printed.out


@pytest.mark.parametrize(("monitor", "saved"), [({}, "best"), ({"monitor": "val/nll", "mode": "max"}, "mine")])
def test_the_users_checkpoint_chooses_the_model_if_it_monitors_a_value(fit, monitor, saved):
    fit("--trainer.max_epochs=2", callback("ModelCheckpoint", filename="mine", **monitor))
    assert same_weights("runs/model", CHECKPOINTS / f"{saved}.ckpt")
    assert same_weights("runs/model", CHECKPOINTS / "last.ckpt") == (saved == "best")


def test_the_average_is_the_saved_model_and_the_runs_config_repeats_it(fit, cli):
    fit("--trainer.max_epochs=2", callback("StochasticWeightAveraging", swa_lrs=0.01, swa_epoch_start=1))
    average = torch.load(CHECKPOINTS / "last.ckpt")["callbacks"]["StochasticWeightAveraging"]["average_model_state"]
    torch.testing.assert_close(
        load("runs/model", device="cpu").probes.summary.bias.data, average["probes.summary.bias"]
    )
    cli("fit", "--config", CHECKPOINTS.parent / "config.yaml")
    assert same_weights("runs/model", "runs/model.1")


class Tracker(pl.loggers.Logger):
    name, version = "tracker", None

    def log_metrics(self, metrics, step=None): ...
    def log_hyperparams(self, params): ...


@pytest.mark.parametrize("logger", ["false", f"{__name__}.Tracker"])
def test_each_run_has_its_folder_with_any_logger(fit, cli, logger):
    for _ in range(2):
        fit("--trainer.max_steps=1", f"--trainer.logger={logger}")
    cli("validate", "--ckpt_path=runs/model", f"--trainer.logger={logger}")
    assert Path("runs/validate/version_0/scores.json").exists()
    for run in ("version_0", "version_1"):
        assert {path.name for path in Path("runs/fit", run).rglob("*.*")} == {"config.yaml", "best.ckpt", "last.ckpt"}


@pytest.mark.parametrize(("flag", "steps"), [("max_steps=12", 12), ("min_epochs=11", 11)])
def test_the_default_epochs_cut_no_run_short(fit, flag, steps):
    fit(f"--trainer.{flag}", "--data.batch_size=99", "--data.val_share=0")
    assert torch.load(CHECKPOINTS / "last.ckpt")["global_step"] == steps


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        (["--trainer.barebones=true"], {"model", "fit"}),
        (["--trainer.enable_checkpointing=false", "--trainer.profiler=simple"], {"model", "fit"}),
        (["--trainer.fast_dev_run=true"], set()),
    ],
)
def test_debugging_flags_write_no_checkpoint(fit, flags, files):
    fit("--trainer.max_epochs=1", *flags)
    assert {path.name for path in Path("runs").glob("*")} == files
    assert not list(Path().rglob("*.ckpt"))


def test_a_runs_config_names_the_model_that_it_began_with_and_repeats_it(fit, cli):
    fit("--trainer.max_steps=1", "--trainer.default_root_dir=first")
    cli("fit", "--ckpt_path=first/model", "--trainer.max_steps=1")
    assert yaml.safe_load(Path("runs/fit/version_0/config.yaml").read_text())["ckpt_path"] == "first/model"
    cli("fit", "--config=runs/fit/version_0/config.yaml")
    assert same_weights("runs/model", "runs/model.1")


class Terminate(pl.Callback):
    def on_train_batch_start(self, trainer, model, batch, index):
        if index == 2:
            signal.raise_signal(signal.SIGTERM)

    def on_test_batch_start(self, *arguments):
        signal.raise_signal(signal.SIGTERM)


def test_sigterm_saves_a_whole_step_and_exits_with_an_error(fit, cli):
    before, last = signal.getsignal(signal.SIGTERM), CHECKPOINTS / "last.ckpt"
    run = "--trainer.accumulate_grad_batches=2", "--data.batch_size=2", "--trainer.max_epochs=1"
    with pytest.raises(SystemExit, match="143"):
        fit(*run, callback(f"{__name__}.Terminate"))
    assert torch.load(last)["global_step"] == 2
    fit(*run, f"--ckpt_path={last}")
    fit(*run)
    assert same_weights("runs/model", "runs/model.1")
    with pytest.raises(SystemExit, match="143"):
        cli("test", "--ckpt_path=runs/model", "--data.test=train.jsonl", callback(f"{__name__}.Terminate"))
    assert signal.getsignal(signal.SIGTERM) == before


def test_a_log_file_gets_lines_and_no_bars_or_tips(fit, caplog):
    printed = fit("--trainer.max_epochs=2")
    assert "Epoch 2, step 10, train/loss" in printed.err
    assert "5 in an epoch, with data.batch_size 4" in printed.err
    assert "\r" not in printed.out + printed.err
    assert not any(noise in printed.out + printed.err + caplog.text for noise in ("Tip", "GPU available", "Seed set"))


def test_an_older_gpu_gets_fp32_for_a_backbone_that_overflows(monkeypatch, bart, t5):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    assert [choose_precision("auto", Salas(backbone)) for backbone in (bart, t5)] == ["16-mixed", "32-true"]


@pytest.fixture
def lead(cli):
    Path("old.csv").write_bytes("item,review,aspect,summary\n1,Très cher.,price,Dear.\n".encode("cp1252"))
    reading = {"columns": {"id": "item", "document": "review"}, "encoding": "cp1252"}
    Lead().prepare(AspectDataModule("old.csv", test="old.csv", val_share=0, **reading)).save("model")
    return "--ckpt_path=model"


def test_columns_and_encoding_stay_with_their_files(lead):
    Path("new.csv").write_text("document,text\nÇa coûte 9 €.,Other.\n", "utf-8")

    def documents(*flags):
        data = Cli("test", [lead, "--data.predict=new.csv", *flags]).datamodule
        return [data.examples(split)[0].documents[0] for split in ("test", "predict")]

    assert documents() == ["Très cher.", "Ça coûte 9 €."]
    assert documents("--data.columns={document: text}") == ["Très cher.", "Other."]


def test_a_device_that_is_not_there_is_refused(lead, refusal):
    assert "cuda:99" in refusal("test", lead, "--device=cuda:99")


@pytest.mark.parametrize("flag", ["--references=mean", "--model.metrics={rouge: {references: mean}}"])
def test_rouge_may_average_over_the_references(lead, cli, flag):
    write_examples("test.jsonl", [Example("Too dear.", {"price": ["Too dear.", "Other words."]})])
    cli("test", lead, "--data.test=test.jsonl", flag)
    assert json.loads(Path("runs/test/version_0/scores.json").read_text())["own_plan/rouge1"] == 50


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        *(("model", step, "stranger.Thing") for step in ("scorer", "selector", "writer", "checker", "extraction")),
        ("model", "backbone_config", {"dropout": "{class_path: stranger.Thing}"}),
        ("model", "backbone_config", {"dropout": "{class_path: pathlib.Path}"}),
        ("data", "test", "settings.yaml"),
        ("data", "columns", "{class_path: stranger.Thing}"),
    ],
)
def test_no_stored_text_imports_or_makes_anything(bart, refusal, section, name, value):
    Path("stranger.py").write_text("class Thing: ...")
    Path("settings.yaml").write_text("class_path: stranger.Thing")
    prepared(Salas(bart, extraction={})).save("model")
    Cli("test", ["--ckpt_path=model"])
    header = json.loads((path := Path("model/aspectsum.json")).read_text())
    (header["model"]["init_args"] if section == "model" else header["data"])[name] = value
    path.write_text(json.dumps(header))
    assert refusal("test", "--ckpt_path=model")
    assert "stranger" not in sys.modules
