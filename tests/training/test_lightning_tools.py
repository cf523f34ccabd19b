"""Lightning's callbacks, loggers, tuner and flags do what its manual says, or are refused at the start."""

import pytest
import torch
from pytorch_lightning import callbacks
from pytorch_lightning.loggers import CSVLogger
from pytorch_lightning.tuner import Tuner

from aspectsum import AspectDataModule, InputError, PointerGenerator, Salas, load
from aspectsum.baselines import Lead
from tests.toys import quiet_trainer, toy_examples


def tiny(**settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "embedding_size": 8, "attention_size": 8}
    return PointerGenerator(**sizes, validation_samples=0, **{"probe_learning_rate": 0.1} | settings)


def data(batch_size=4, count=8):
    return AspectDataModule(toy_examples(count), toy_examples(8, seed=1), toy_examples(2), batch_size=batch_size)


def weights(model):
    return torch.cat([weight.detach().flatten() for weight in model.parameters()])


def fitted(model=None, examples=None, ckpt_path=None, **settings):
    model = model or tiny()
    quiet_trainer(**settings).fit(model, examples or data(), ckpt_path=ckpt_path)
    return model


def assert_calibrated_for_its_weights(model, folder):
    """Training at a rate of 0 calibrates the same weights anew."""
    model.save(folder)
    again = load(folder, device="cpu")
    again.optimization = tiny(learning_rate=0, probe_learning_rate=0).optimization
    assert fitted(again).calibration.blend == pytest.approx(model.calibration.blend, abs=1e-4)


def test_weight_averaging_saves_the_mean_with_its_calibration(tmp_path):
    model, steps = tiny(), []
    record = callbacks.LambdaCallback(on_train_batch_end=lambda *_: steps.append(weights(model)))
    fitted(model, callbacks=[record, callbacks.WeightAveraging()]).trainer.save_checkpoint(tmp_path / "a.ckpt")
    torch.testing.assert_close(weights(load(tmp_path / "a.ckpt", device="cpu")), torch.stack(steps).mean(dim=0))
    assert_calibrated_for_its_weights(model, tmp_path / "model")


@pytest.mark.parametrize("end", ["swa", "between validations"])
def test_the_final_weights_are_calibrated(tmp_path, end):
    swa = {"callbacks": callbacks.StochasticWeightAveraging(0.01, swa_epoch_start=1)}
    model = fitted(max_epochs=2, **swa if end == "swa" else {"max_steps": 6})
    assert_calibrated_for_its_weights(model, tmp_path / "model")


def test_validation_writes_its_summaries_with_the_averaged_weights():
    model, seen = tiny(decode_validation=True, checker=None), []
    pipeline = model.pipeline
    model.pipeline = lambda **settings: seen.append(weights(model)) or pipeline(**settings)
    fitted(model, callbacks=callbacks.WeightAveraging())
    torch.testing.assert_close(seen[0], weights(model))


class Unfreeze(callbacks.BaseFinetuning):
    def freeze_before_training(self, model):
        self.freeze(model.network)

    def finetune_function(self, model, epoch, optimizer):
        if epoch == 1:
            optimizer.add_param_group({"params": list(model.network.requires_grad_().parameters()), "lr": 0.02})


TOOLS = {
    "ema": lambda: callbacks.EMAWeightAveraging(decay=0.5),
    "accumulation": lambda: callbacks.GradientAccumulationScheduler({0: 1, 1: 2}),
    "finetuning": Unfreeze,
}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_run_with_a_callback_resumes_in_mid_epoch_to_the_same_model(tmp_path, tool):
    keeper = callbacks.ModelCheckpoint(tmp_path, "{step}", every_n_train_steps=1, save_top_k=-1)
    whole = fitted(max_epochs=3, callbacks=[TOOLS[tool](), keeper], enable_checkpointing=True)
    resumed = fitted(max_epochs=3, callbacks=TOOLS[tool](), ckpt_path=tmp_path / "step=5.ckpt")
    assert not torch.equal(weights(whole), weights(load(tmp_path / "step=5.ckpt", device="cpu")))
    torch.testing.assert_close(weights(resumed), weights(whole))
    assert resumed.calibration.blend == pytest.approx(whole.calibration.blend)


def test_scheduled_accumulation_equals_plain_accumulation():
    scheduled = fitted(max_epochs=2, callbacks=callbacks.GradientAccumulationScheduler({0: 2}))
    torch.testing.assert_close(weights(scheduled), weights(fitted(max_epochs=2, accumulate_grad_batches=2)))


@pytest.mark.parametrize("change", ["frozen", "compiled", "other data"])
def test_resuming_keeps_frozen_weights_and_the_calibration(tmp_path, change):
    first = tiny().prepare(data())
    first.network.requires_grad_(False)
    if change == "compiled":
        first.probes.summary = torch.compile(first.probes.summary, backend="eager")
    fitted(first).trainer.save_checkpoint(tmp_path / "a.ckpt")
    found = []
    note = callbacks.LambdaCallback(on_train_start=lambda _, model: found.append(model.calibration))
    examples = data(count=12 if change == "other data" else 8)
    second = fitted(examples=examples, max_epochs=2, callbacks=note, ckpt_path=tmp_path / "a.ckpt")
    assert torch.equal(weights(second.network), weights(first.network))
    assert found == [first.calibration]


def test_a_run_with_adapters_resumes_with_them(bart, tmp_path):
    peft = pytest.importorskip("peft")

    def adapted():
        torch.manual_seed(0)
        model = Salas(bart, learning_rate=0.01, linear_decay=False).prepare(data())
        peft.inject_adapter_in_model(peft.LoraConfig(r=2, target_modules=["q_proj"]), model.network.model)
        return model

    fitted(adapted()).trainer.save_checkpoint(path := tmp_path / "a.ckpt")
    resumed = fitted(adapted(), max_epochs=2, ckpt_path=path)
    torch.testing.assert_close(weights(resumed), weights(fitted(adapted(), max_epochs=2)))
    with pytest.raises(InputError, match="had adapters"):
        fitted(Salas(bart), max_epochs=2, ckpt_path=path)


def test_a_resumed_run_keeps_the_batch_size_that_it_chose(tmp_path):
    fitted(examples=data(None), max_steps=2).trainer.save_checkpoint(tmp_path / "a.ckpt")
    more = data(None, count=30)
    fitted(examples=more, max_steps=3, ckpt_path=tmp_path / "a.ckpt")
    assert more.batch_size == 1


@pytest.mark.parametrize("way", ["tuner", "callback"])
def test_fit_trains_at_the_rate_that_was_found_and_stores_it(tmp_path, way):
    model, examples, rates = tiny(linear_decay=False, warmup_steps=0), data(1), []
    tools = [callbacks.LambdaCallback(on_before_optimizer_step=lambda _, __, o: rates.append(o.param_groups[0]["lr"]))]
    if way == "tuner":
        tuner = Tuner(quiet_trainer(default_root_dir=tmp_path, max_epochs=2))
        found = tuner.lr_find(model, datamodule=examples, num_training=15, early_stop_threshold=None)
    else:
        tools.append(callbacks.LearningRateFinder(num_training_steps=15, early_stop_threshold=None))
    start = weights(tiny().prepare(examples))
    fitted(model, examples, max_epochs=2, max_steps=2, callbacks=tools, default_root_dir=tmp_path).save(tmp_path / "m")
    rate = (found if way == "tuner" else tools[1].optimal_lr).suggestion()
    assert rates == [rate, rate]
    assert load(tmp_path / "m").learning_rate == model.hparams.learning_rate == rate
    assert not torch.equal(weights(model), start)


def test_the_batch_size_finder_sets_the_size_that_fit_uses(tmp_path):
    model, examples = tiny(), data(None)
    trainer = quiet_trainer(default_root_dir=tmp_path)
    size = Tuner(trainer).scale_batch_size(model, datamodule=examples, steps_per_trial=1, max_trials=3)
    assert size == examples.batch_size == 8
    assert fitted(model, examples).trainer.global_step == 2


def test_loggers_get_the_settings_and_what_monitors_log(tmp_path):
    monitors = [callbacks.LearningRateMonitor(), callbacks.DeviceStatsMonitor(cpu_stats=False)]
    monitors += [callbacks.ThroughputMonitor(len, window_size=2), callbacks.SpikeDetection(rtol=1e9)]
    monitors += [callbacks.ModelSummary(2), callbacks.TQDMProgressBar(), callbacks.Timer()]
    logger = CSVLogger(tmp_path, name="", version="run")
    model = fitted(logger=logger, callbacks=monitors, log_every_n_steps=1, enable_progress_bar=True)
    assert tiny().hparams.hidden_size == model.hparams.hidden_size == 8
    assert all(line in (tmp_path / "run/hparams.yaml").read_text() for line in ("hidden_size: 8", "batch_size: 4"))
    assert all(name in (tmp_path / "run/metrics.csv").read_text() for name in ("lr-AdamW/heads", "samples_per_sec"))


def test_overfit_batches_are_the_same_in_each_epoch():
    model, seen = tiny(), []
    model.on_train_batch_start = lambda batch, _: seen.append([row.key for row in batch.rows])
    fitted(model, overfit_batches=2, max_epochs=2)
    assert seen[:2] == seen[2:]


def test_a_limit_on_validation_also_limits_its_summaries():
    model = fitted()
    [scores] = quiet_trainer(limit_val_batches=1).validate(model, data(2), verbose=False)
    assert scores["val/own_plan/count"] <= 2
    [scores] = quiet_trainer().validate(fitted(Lead()), data(), verbose=False)
    assert scores["val/own_plan/count"] == 8


@pytest.mark.parametrize("family", ["salas", "pointer"])
@pytest.mark.parametrize("precision", ["bf16-true", "64-true"])
def test_true_precisions_fit_test_and_save(bart, tmp_path, family, precision):
    model = fitted(Salas(bart, decoding={"max_tokens": 6}) if family == "salas" else tiny(), precision=precision)
    [scores] = quiet_trainer(precision=precision).test(model, data(), verbose=False)
    model.save(tmp_path / "model")
    assert scores["test/own_plan/count"] == 2
    assert load(tmp_path / "model").summarize("I find it fair.", "price", absent="write").parts


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"precision": "16-true"}, "Use 16-mixed"),
        ({"callbacks": callbacks.BackboneFinetuning()}, "Subclass BaseFinetuning"),
        ({"callbacks": callbacks.ModelPruning("l1_unstructured")}, "masks"),
    ],
)
def test_what_cannot_work_is_refused_before_the_backbone_loads(settings, reason):
    with pytest.raises(InputError, match=reason):
        fitted(Salas("no/such-backbone"), **settings)
