import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml

from aspectsum import AspectDataModule, Salas, Summary, load
from aspectsum.data import write_examples
from aspectsum.data.example import Part
from aspectsum.training.defaults import choose_precision
from tests.toys import toy_examples

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def config(tmp_path, bart):
    write_examples(tmp_path / "train.jsonl", toy_examples(20))
    write_examples(tmp_path / "test.jsonl", toy_examples(5, seed=1))
    settings = {
        "model": {
            "class_path": "aspectsum.Salas",
            "init_args": {"backbone": bart, "decoding": {"max_tokens": 8}},
        },
        "data": {"train": "train.jsonl", "test": "test.jsonl"},
        "trainer": {"max_epochs": 1, "accelerator": "cpu"},
    }
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(settings))
    return tmp_path / "run.yaml"


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def logged(run, name):
    with Path(run, "metrics.csv").open() as file:
        return [float(row[name]) for row in csv.DictReader(file) if row[name]]


def test_help_imports_nothing_heavy():
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "aspectsum", "--help"], capture_output=True)
    assert b"summarize" in result.stdout
    assert not any(name in result.stderr for name in (b"torch", b"numpy", b"nltk"))


@pytest.mark.parametrize("path", ["runs/model", "runs/fit/version_0/checkpoints/best.ckpt"])
def test_fit_and_then_test_from_the_path_alone(cli, config, tmp_path, monkeypatch, path):
    printed = cli("fit", "--config", config)
    assert "0.5 × consistency + 1 × likelihood" in printed.err
    assert "Its summary:" in printed.out
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    table = cli("test", "--ckpt_path", tmp_path / path).out
    assert all(f"\n{row} " in table for row in ("given plan", "own plan", "  price", "detection: constant"))
    assert [record["id"] for record in records("runs/test/version_0/predictions.own_plan.jsonl")] == [
        f"toy-{number}" for number in range(5)
    ]


def test_given_and_own_plan_are_scored_apart_and_score_agrees(cli, saved):
    write_examples("test.jsonl", toy_examples(30, seed=1))
    cli("test", "--ckpt_path", saved, "--data.test", "test.jsonl")
    scores = json.loads(Path("runs/test/version_0/scores.json").read_text())
    assert scores["given_plan/rougeL"] > scores["own_plan/rougeL"] + 5  # only the plan tells the order
    for plan in ("given_plan", "own_plan"):
        again = json.loads(cli("score", f"runs/test/version_0/predictions.{plan}.jsonl", "test.jsonl", "--json").out)
        assert again == pytest.approx({name: scores[f"{plan}/{name}"] for name in again})


def test_flags_beat_the_stored_settings(cli, saved):
    write_examples("in.jsonl", toy_examples(3))
    cli("predict", "--ckpt_path", saved, "--data.predict", "in.jsonl", "--model.decoding.max_tokens", 3)
    assert [record["text"] for record in records("runs/predict/version_0/predictions.jsonl")] == ["The"] * 3


def test_a_newline_in_a_summary_stays_in_its_record(cli, saved, monkeypatch):
    monkeypatch.setattr(Salas, "summarize_many", lambda *_, **__: [Summary([Part(None, "a\nb")])] * 3)
    write_examples("in.jsonl", toy_examples(3))
    cli("predict", "--ckpt_path", saved, "--data.predict", "in.jsonl")
    assert [record["text"] for record in records("runs/predict/version_0/predictions.jsonl")] == ["a\nb"] * 3


def test_a_users_loss_trains_is_logged_and_survives_a_checkpoint(cli, config, monkeypatch):
    shutil.copy(EXAMPLES / "my_losses.py", ".")
    monkeypatch.delitem(sys.modules, "my_losses", raising=False)
    cli("fit", "-c", config, "-c", EXAMPLES / "custom_loss.yaml", "--trainer.max_epochs", 4)
    run = Path("runs/custom_loss/fit/version_0")
    values = logged(run, "val/current_aspect")
    assert values[-1] < values[0]

    del sys.modules["my_losses"]
    printed = cli("test", "--ckpt_path", run / "checkpoints/last.ckpt")
    assert "Skipping losses.current_aspect" in printed.err
    assert "--trust my_losses" in printed.err
    assert "my_losses" not in sys.modules

    cli("validate", "--ckpt_path", run / "checkpoints/last.ckpt", "--trust", "my_losses")
    scores = json.loads(Path("runs/validate/version_0/scores.json").read_text())
    assert scores["losses/current_aspect"] == pytest.approx(values[-1])
    assert "losses/consistency" not in scores
    assert load("runs/custom_loss/model", trust=["my_losses"]).losses["current_aspect"].weight == 0.5


def test_resuming_never_drops_a_users_loss(cli, refusal, config):
    shutil.copy(EXAMPLES / "my_losses.py", ".")
    cli("fit", "-c", config, "-c", EXAMPLES / "custom_loss.yaml")
    assert "--trust my_losses" in refusal("fit", "--ckpt_path", "runs/custom_loss/fit/version_0/checkpoints/last.ckpt")


def test_fit_stops_early_and_saves_the_best_model_also_after_resuming(cli, config):
    worsening = "--monitor", "val/nll", "--mode", "max", "--trainer.max_epochs", 9
    cli("fit", "-c", config, *worsening, "--patience", 1)
    assert len(logged("runs/fit/version_0", "val/nll")) == 2
    best, last = (Path(f"runs/fit/version_0/checkpoints/{name}.ckpt") for name in ("best", "last"))
    assert load("runs/model").detect("a") == load(best).detect("a") != load(last).detect("a")

    cli("fit", "--ckpt_path", last, *worsening, "--patience", "null", "--trainer.max_epochs", 3)
    assert len(logged("runs/fit/version_1", "val/nll")) == 1
    assert load("runs/model").detect("a") == load(best).detect("a")


def test_a_second_run_keeps_the_first_ones_model(cli, config):
    cli("fit", "-c", config)
    first = load("runs/model").detect("a")
    cli("fit", "-c", config, "--seed_everything", 1)
    assert load("runs/model.1").detect("a") == first != load("runs/model").detect("a")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--data.train", "nothing.jsonl"], "nothing.jsonl: No such file"),
        (["--data.test", "run.yaml"], "run.yaml: no example has a 'summary'"),
        (["--data.batch_size", "0"], "batch_size must be at least 1"),
        (["--data.batch_size", "many"], "data.batch_size"),
        (["--model.learning_rat", "1"], "learning_rat"),
        (["--model.decoding.beams", "0"], "beams must be at least 1"),
        (["--model.losses.mine", '{"class_path": "nowhere.Loss"}'], "nowhere"),
        (["--model.backbone", "."], "Cannot use the backbone"),
        (["--config", "nothing.yaml"], "nothing.yaml"),
        (["--monitor", "val/nothing", "--mode", "min"], "val/nothing is not logged"),
        (["--monitor", "val/likelihood"], "--mode"),
        (["--trainer.accelerator", "abacus"], "abacus"),
        (["--trainer.val_check_interval", "500"], "val_check_interval"),
    ],
)
def test_a_mistake_is_a_short_message(refusal, config, arguments, cause):
    assert cause in refusal("fit", "-c", config, *arguments)


def test_test_needs_a_model(refusal, config):
    assert "--ckpt_path" in refusal("test", "-c", config)


@pytest.mark.parametrize(
    ("gpu", "bf16", "accelerator", "precision"),
    [
        (True, True, "auto", "bf16-mixed"),
        (True, False, "gpu", "16-mixed"),
        (True, True, "cpu", "32-true"),
        (False, False, "auto", "32-true"),
    ],
)
def test_precision_is_chosen_for_the_hardware(monkeypatch, gpu, bf16, accelerator, precision):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: bf16)
    assert choose_precision(accelerator) == precision


def test_the_config_that_a_run_writes_repeats_it(cli):
    cli("fit", "--config=quickstart_pointer", "--data.train.size", 20, "--trainer.max_epochs", 1)
    cli("fit", "--config", "runs/quickstart_pointer/fit/version_0/config.yaml")
    assert load("runs/quickstart_pointer/model").detect("a") == load("runs/quickstart_pointer/model.1").detect("a")


def test_losses_merge_by_name_across_the_saved_model_configs_and_flags(cli, config):
    cli("fit", "-c", config, "--model.losses.document_aspects", 0.2, "--model.losses.consistency", "null")
    mine = {"class_path": "aspectsum.losses.Likelihood"}
    Path("more.yaml").write_text(yaml.safe_dump({"model": {"init_args": {"losses": {"mine": mine}}}}))
    flags = "--model.losses.mine.weight=3", "--trainer.max_epochs", 1
    printed = cli("fit", "--ckpt_path", "runs/model", "-c", "more.yaml", *flags)
    assert "0.2 × document_aspects + 0.5 × summary_aspects + 1 × likelihood + 3 × mine" in printed.err


@pytest.mark.parametrize(
    ("flags", "steps"),
    [(["--trainer.max_steps", 2], 2), (["--trainer.max_steps", 4], 4), (["--trainer.check_val_every_n_epoch", 2], 9)],
)
def test_a_run_that_ends_between_validations_keeps_its_last_steps(cli, config, flags, steps):
    cli("fit", "-c", config, "--trainer.max_epochs", 3, "--data.batch_size", 8, *flags)
    assert torch.load("runs/fit/version_0/checkpoints/best.ckpt")["global_step"] == steps


def test_a_flag_that_cannot_take_effect_is_refused(cli, refusal, config):
    cli("fit", "-c", config)
    last = "runs/fit/version_0/checkpoints/last.ckpt"
    assert "model.learning_rate 5e-05" in refusal("fit", "--ckpt_path", last, "--model.learning_rate", 1)
    assert "model.backbone" in refusal("test", "--ckpt_path", last, "--model.backbone", "other")
    assert "not a PointerGenerator" in refusal("test", "--ckpt_path", last, "--model", "aspectsum.PointerGenerator")


def test_validate_never_falls_back_on_the_training_data(cli, refusal, bart):
    write_examples("train.jsonl", toy_examples(20))
    Salas(bart).prepare(AspectDataModule("train.jsonl", val=toy_examples(2))).save("model")
    assert "no validation data" in refusal("validate", "--ckpt_path", "model")
