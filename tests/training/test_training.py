import pytest
import torch
from pytorch_lightning.callbacks import ModelCheckpoint

from aspectsum import AspectDataModule, Example, InputError, Salas, load
from aspectsum.losses import Loss
from aspectsum.networks.calibration import (
    PROBE_ALONE,
    Calibration,
    absence_thresholds,
    best_threshold,
    fit_blend,
)
from tests.toys import batch_of, prepared, quiet_trainer, toy_examples


@pytest.mark.parametrize("start", ["backbone", "saved model"])
def test_dropout_is_on_in_training_and_off_in_validation(bart, saved, start):
    model = Salas(bart) if start == "backbone" else load(saved)
    modes = set()
    model.register_forward_pre_hook(
        lambda *_: modes.update((model.trainer.training, module.training) for module in model.network.modules())
    )
    quiet_trainer(max_epochs=2, num_sanity_val_steps=1).fit(model, AspectDataModule(toy_examples(10)))
    assert modes == {(True, True), (False, False)}


def test_the_encoder_probe_starts_at_the_label_prior(bart):
    examples = [Example("d", {"price": "x", "screen": "x" if n < 2 else ""}) for n in range(9)]
    assert prepared(Salas(bart), examples).detect("anything") == pytest.approx({"price": 0.95, "screen": 0.25})


def test_the_threshold_has_the_best_f1_and_never_splits_equal_scores():
    assert best_threshold(torch.tensor([0.9, 0.3, 0.2, 0.1]), torch.tensor([1.0, 1, 0, 0])) == pytest.approx(0.25)
    assert best_threshold(torch.tensor([0.8, 0.4, 0.4]), torch.tensor([1.0, 1, 0])) == pytest.approx(0.2)


def test_aspects_share_an_absence_threshold_but_a_rare_one_keeps_three_quarters_of_its_examples():
    common = [4.0] * 20 + [0.0] * 20
    rare = [-4.0, -3, -2, -2, -1] + [-6.0] * 35
    logits, present = torch.tensor([common, rare, [9] * 40]).T, torch.arange(40)[:, None] < torch.tensor([20, 5, 0])
    found = absence_thresholds(logits.sigmoid(), present, torch.ones_like(present), fallback=torch.tensor(0.5))
    assert torch.logit(found).tolist() == pytest.approx([2, -3, 0], abs=1e-3)


def test_scores_that_tell_only_which_aspects_are_rare_rule_nothing_out():
    torch.manual_seed(0)
    prior = torch.tensor([0.9, 0.8, 0.1, 0.05])
    present, scores = torch.rand(1000, 4) < prior, (prior.logit() + 0.1 * torch.randn(1000, 4)).sigmoid()
    assert absence_thresholds(scores, present, torch.ones_like(present), prior).tolist() == [0] * 4


def test_a_faint_signal_in_the_probe_is_amplified_around_each_aspects_own_level():
    torch.manual_seed(0)
    prior = torch.tensor([0.8, 0.5, 0.1])
    present = torch.rand(2000, 3) < prior
    logits, lexical = (
        prior.logit() + 0.5 * (present.float() - prior) + 0.05 * torch.randn(2000, 3),
        torch.randn(2000, 3),
    )
    calibration = Calibration.fit(logits, lexical, present, torch.ones_like(present), prior)
    assert ((calibration.probabilities(logits, lexical) > calibration.threshold) == present).float().mean() > 0.99


@pytest.mark.parametrize("weight", [-0.1, 1, 6])
def test_an_added_aspect_stays_at_its_prior_whatever_the_probes_weight_is(weight):
    prior = torch.tensor([0.5, 0.001])
    calibration = Calibration([0.2], blend=[weight, 0, 0]).extended(1, prior[1:], threshold=0.5)
    assert calibration.probabilities(prior.logit(), torch.zeros(2)).tolist() == pytest.approx(prior.tolist(), abs=1e-6)
    assert calibration.absence_thresholds == [0.2, 0.5]


def test_one_odd_example_moves_no_threshold_and_scores_that_tell_nothing_rule_nothing_out():
    present = (torch.arange(40) < 20)[:, None]
    scores = torch.where(present, 0.9, 0.1).index_fill(0, torch.tensor(0), 0.001)
    assert absence_thresholds(scores, present, torch.ones_like(present), scores[0]).item() == pytest.approx(
        0.5, abs=1e-4
    )
    assert absence_thresholds(torch.full((40, 1), 0.4), present, torch.ones_like(present), scores[0]).item() == 0


def test_the_blend_takes_what_predicts_the_validation_labels():
    torch.manual_seed(0)
    present, noise = torch.rand(400, 2) < 0.5, torch.randn(400, 2)
    known, bias = torch.ones_like(present), torch.tensor([2, -2])
    telling = 4 * present.float() - 2 + torch.randn(400, 2) + bias
    for logits, lexical in ((noise, telling), (telling, noise)):
        found = Calibration.fit(logits, lexical, present, known, torch.ones(2) / 2).probabilities(logits, lexical) > 0.5
        assert (found == present).float().mean() > 0.95
    assert fit_blend(noise[:0], noise[:0], present[:0], known[:0]) == (list(PROBE_ALONE), [0, 0])


def test_testing_leaves_the_thresholds_alone_and_the_probe_beats_the_constant(saved):
    model, data = load(saved), AspectDataModule(val=toy_examples(30, seed=5), test=toy_examples(30, seed=6))
    thresholds = model.calibration
    quiet_trainer().validate(model, data, verbose=False)
    [scores] = quiet_trainer().test(model, data, verbose=False)
    assert model.calibration == thresholds
    assert scores["test/detection/probe/micro_f1"] > 95 > scores["test/detection/constant/micro_f1"]


def test_the_learning_rate_warms_up_and_decays(bart):
    rates = []

    class Recording(Salas):
        def on_before_optimizer_step(self, optimizer):
            rates.append(optimizer.param_groups[0]["lr"])

    data = AspectDataModule(toy_examples(3), batch_size=1, val_share=0)
    quiet_trainer(max_epochs=2).fit(Recording(bart, learning_rate=0.012, warmup_steps=2), data)
    assert rates == pytest.approx([0.004, 0.008, 0.012, 0.009, 0.006, 0.003])


@pytest.mark.parametrize(("trainer_limit", "norm"), [(None, 0.01), (0.02, 0.02)])
def test_gradients_are_clipped_in_mixed_precision(bart, trainer_limit, norm):
    norms = []

    class Recording(Salas):
        def on_train_batch_end(self, *arguments):
            norms.append(torch.nn.utils.get_total_norm([p.grad for p in self.parameters()]))

    trainer = quiet_trainer(precision="bf16-mixed", gradient_clip_val=trainer_limit)
    trainer.fit(Recording(bart, max_grad_norm=0.01), AspectDataModule(toy_examples(8), batch_size=8, val_share=0))
    assert norms == [pytest.approx(norm, rel=1e-3)]


def test_a_nan_stops_the_run_before_it_replaces_a_good_checkpoint(bart, tmp_path):
    class Breaks(Loss):
        calls = 0

        def forward(self, output, batch):
            self.calls += 1
            return output.decoder_states.mean() * (torch.nan if self.calls == 4 else 0)

    keeper = ModelCheckpoint(tmp_path, filename="last", enable_version_counter=False)
    trainer = quiet_trainer(max_epochs=3, enable_checkpointing=True, callbacks=[keeper])
    with pytest.raises(InputError, match="not finite at step 4"):
        trainer.fit(Salas(bart, losses={"x": Breaks()}), AspectDataModule(toy_examples(16), batch_size=8, val_share=0))
    assert all(parameter.isfinite().all() for parameter in load(tmp_path / "last.ckpt").parameters())


def test_the_sanity_check_takes_nothing_from_the_first_validation(bart):
    model, seen = Salas(bart), []
    model.on_validation_batch_start = lambda batch, *_: model.trainer.sanity_checking or seen.append(len(batch))
    quiet_trainer(num_sanity_val_steps=2).fit(model, AspectDataModule(toy_examples(4), toy_examples(20, seed=1)))
    assert sum(seen) == 20


def test_validation_data_may_call_an_unknown_aspect_absent(bart):
    model, val = Salas(bart), [Example("I find it fair.", {"price": "Fair.", "wifi": ""})]
    quiet_trainer().fit(model, AspectDataModule(toy_examples(8), val))
    assert model.calibration.probe_threshold is not None


def test_further_training_counts_the_lexicons_again(saved):
    model = prepared(load(saved), [Example(f"A steal, number {n}.", {"price": "Cheap."}) for n in range(5)])
    weights = model.example_encoder.codec.lexicon.weights
    assert (list(weights["price"]), "weak" in weights["battery"]) == (["cheap"], True)


@pytest.mark.parametrize("precision", ["bf16-true", "16-true"])
def test_salas_runs_in_true_half_precision(saved, precision):
    data = AspectDataModule(val=toy_examples(4, seed=1))
    half, full = (quiet_trainer(precision=p).validate(load(saved), data, verbose=False)[0] for p in (precision, 32))
    assert half["val/nll"] == pytest.approx(full["val/nll"], abs=0.02)
    assert half["val/given_plan/rouge1"] == full["val/given_plan/rouge1"]


def test_salas_has_finite_gradients_under_fp16_autocast(bart):
    model = prepared(Salas(bart))
    batch = batch_of(model, toy_examples(4))
    with torch.autocast("cpu", torch.float16):
        loss = model.compute_loss(model(batch), batch)
    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(1024 * loss, list(model.parameters())))
