"""Several processes, and runs that are stopped and resumed."""

import json
import signal
from pathlib import Path

import pytest
import pytorch_lightning as pl
import torch

from aspectsum import load
from aspectsum.data import write_examples
from tests import toys
from tests.processes import command, evaluate, launch, train

EXAMPLES = Path(__file__).parents[2] / "examples"


def assert_same_weights(one, other):
    torch.testing.assert_close(dict(one), dict(other), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("family", ["salas", "pointer"])
def test_a_step_is_the_same_however_it_is_divided(family, bart):
    backbone = bart if family == "salas" else None
    [(weights, epochs, likelihood)] = launch(1, train, backbone, 6)
    assert epochs[0] != epochs[1]
    for count, batch_size, accumulation, activation_gb in ((2, 3, 1, 0), (3, 1, 2, None)):
        results = launch(count, train, backbone, batch_size, accumulation, activation_gb)
        for epoch, wanted in enumerate(epochs):
            assert sorted(key for _, seen, _ in results for key in seen[epoch]) == sorted(wanted)
        for divided_weights, _, divided_likelihood in results:
            assert_same_weights(divided_weights, weights)
            assert divided_likelihood == pytest.approx(likelihood, rel=1e-4)


def test_seven_examples_score_the_same_on_one_two_and_three_processes(saved):
    [(scores, summaries, predictions)] = launch(1, evaluate, saved)
    assert (scores["test/own_plan/count"], len(predictions[0])) == (7, 7)
    for shared_scores, *written in (*launch(2, evaluate, saved), *launch(3, evaluate, saved)):
        assert shared_scores == pytest.approx(scores, rel=1e-4)
        assert written == [summaries, predictions]


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Runs `aspectsum fit` with dropout, accumulation, and a checkpoint after every second step."""
    monkeypatch.chdir(tmp_path)
    write_examples("data.jsonl", toys.toy_examples(44))
    model = "--model", "aspectsum.Salas", "--model.backbone", toys.save_tiny_bart(tmp_path / "bart", dropout=0.2)
    data = "--data.train", "data.jsonl", "--data.test", "data.jsonl", "--data.batch_size", 2, "--data.test_sample", 5
    trainer = "--trainer.max_epochs", 3, "--trainer.accumulate_grad_batches", 2, "--checkpoint_steps", 2

    def run(count, folder, *more, stop=None):
        more += ("--trainer.devices", count, "--trainer.default_root_dir", folder, "--model.learning_rate", 1e-3)
        if stop:
            sender = {"class_path": "tests.processes.Signal", "init_args": {"number": stop[0], "batch": stop[1]}}
            more += ("--trainer.callbacks", json.dumps([sender]))
        return launch(count, command, "fit", *model, *data, *trainer, "--model.validation_samples", 1, *more)

    return run


LAST = "fit/version_{}/checkpoints/last.ckpt"


def last_weights(folder, version):
    return load(Path(folder, LAST.format(version))).state_dict()


@pytest.mark.parametrize("count", [1, 2])
def test_a_killed_run_resumes_to_the_weights_of_one_that_was_not(fit, count):
    assert fit(count, "whole") == ["done"] * count
    for batch in (7, 1) if count == 1 else (7,):  # the last checkpoint is in mid-epoch, or at the end of the first
        folder = f"killed_{batch}"
        assert fit(count, folder, stop=(signal.SIGKILL, batch))[0] == -signal.SIGKILL
        assert fit(count, folder, "--ckpt_path", Path(folder, LAST.format(0))) == ["done"] * count
        torch.testing.assert_close(last_weights(folder, 1), last_weights("whole", 0), atol=1e-7, rtol=0)
    assert sorted(path.name for path in Path("whole").iterdir()) == ["fit", "model"]
    assert Path("whole/fit/version_0/samples.txt").read_text().count("Reference: The") == 3
    assert launch(count, command, "test", "--ckpt_path", "whole/model", "--trainer.devices", count) == ["done"] * count
    assert len(Path("runs/test/version_0/predictions.own_plan.jsonl").read_text().splitlines()) == 5


def test_fsdp_trains_resumes_and_saves_as_ddp_does(fit):
    ddp, fsdp = (("--config", EXAMPLES / f"{name}.yaml", "--trainer.max_epochs", 2) for name in ("ddp", "fsdp"))
    assert fit(2, "copies", *ddp) == ["done"] * 2
    assert fit(2, "shards", *fsdp, stop=(signal.SIGKILL, 7))[0] == -signal.SIGKILL
    assert fit(2, "shards", *fsdp, "--ckpt_path", Path("shards", LAST.format(0))) == ["done"] * 2
    sharded, copied = (dict(load(f"{run}/model").named_parameters()) for run in ("shards", "copies"))
    for name in [name for name in copied if name.endswith("k_proj.bias")]:  # Adam scales up its rounding errors
        del sharded[name], copied[name]
    torch.testing.assert_close(sharded, copied, atol=1e-4, rtol=0)


def test_fsdp_resumes_a_checkpoint_of_format_2_with_its_calibration(fit):
    fsdp = "--config", EXAMPLES / "fsdp.yaml", "--trainer.max_epochs", 2
    fit(2, "run", *fsdp, stop=(signal.SIGKILL, 7))
    checkpoint = torch.load(path := Path("run", LAST.format(0)))
    header = checkpoint["aspectsum"]
    header |= {"format": 2, "facts": header.pop("statistics") | {"blend": header.pop("calibration")["blend"]}}
    checkpoint["state_dict"] |= {"probes.floors": torch.full((3,), 0.125), "probes.thresholds": torch.full((3,), 0.5)}
    torch.save(checkpoint, path)
    assert fit(2, "run", *fsdp, "--ckpt_path", path, "--trainer.limit_val_batches", 0) == ["done"] * 2
    assert load("run/model").calibration.absence_thresholds == [0.125] * 3


def test_sigterm_stops_every_process_at_one_step_with_a_checkpoint(fit):
    assert fit(2, "stopped", stop=(signal.SIGTERM, 2)) == [143, 143]
    assert torch.load(Path("stopped", LAST.format(0)))["global_step"] == 7


def test_two_processes_choose_the_small_batches_of_one(bart):
    [(weights, *_)] = launch(1, train, bart, None)
    assert_same_weights(launch(2, train, bart, None)[0][0], weights)


def test_ctrl_c_loses_no_step(fit):
    fit(1, "whole")
    assert fit(1, "stopped", stop=(signal.SIGINT, 4)) == [130]
    path = Path("stopped", LAST.format(0))
    assert torch.load(path)["global_step"] == 13
    fit(1, "stopped", "--ckpt_path", path)
    torch.testing.assert_close(last_weights("stopped", 1), last_weights("whole", 0), atol=1e-7, rtol=0)


class Stop(pl.callbacks.Timer):
    """A time limit that is over after the ninth batch."""

    def __init__(self):
        super().__init__("01:00:00:00")

    def time_elapsed(self, *_):
        return 1e9 * (self.batches >= 9)

    def on_train_batch_start(self, trainer, *_):
        self.batches = trainer.fit_loop.total_batch_idx + 1

    batches = 0


@pytest.mark.parametrize(
    "schedule", [("val_check_interval", 4), ("val_check_interval", 3), ("check_val_every_n_epoch", 2)]
)
def test_a_run_that_meets_its_time_limit_resumes_exactly(cli, schedule):
    write_examples("data.jsonl", toys.toy_examples(27))
    fit = "fit", "--model", "aspectsum.PointerGenerator", "--data.train", "data.jsonl", "--data.batch_size", 2
    fit += "--trainer.max_epochs", 2, "--trainer.accumulate_grad_batches", 2, f"--trainer.{schedule[0]}", schedule[1]
    fit += "--patience", "null", "--model.validation_samples", 0, "--checkpoint_steps", 2, "--trainer.default_root_dir"
    cli(*fit, "whole")
    cli(*fit, "stopped", "--trainer.callbacks", f"[{__name__}.Stop]")
    path = Path("stopped", LAST.format(0))
    assert torch.load(path)["global_step"] == 5
    cli(*fit, "stopped", "--ckpt_path", path)
    torch.testing.assert_close(last_weights("stopped", 1), last_weights("whole", 0), atol=1e-7, rtol=0)
