import pytest
import torch
from pytorch_lightning.callbacks import ModelCheckpoint

from aspectsum import AspectDataModule, Example, InputError, Salas, load
from aspectsum.losses import Loss
from aspectsum.models.calibration import PROBE_ALONE, best_threshold, blend, fit_blend, floors
from tests.toys import prepared, quiet_trainer, toy_examples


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


def test_floors_lie_equally_far_below_each_aspects_median():
    logits = torch.tensor([[3.0, 0, 9], [2, -1, 9], [1, -3, 9], [-9, -9, 9]])
    present = torch.tensor([[1, 1, 0]] * 3 + [[0, 0, 0]]).bool()
    assert torch.logit(floors(logits.sigmoid(), present, torch.tensor(0.5))).tolist() == pytest.approx(
        [0, -3, 0], abs=1e-4
    )


def test_the_blend_takes_what_predicts_the_validation_labels():
    torch.manual_seed(0)
    present, noise = torch.rand(400) < 0.5, torch.randn(400)
    telling = 4 * present.float() - 2 + torch.randn(400)
    for logits, lexical in ((noise, telling), (telling, noise)):
        found = blend(fit_blend(logits, lexical, present), logits, lexical) > 0.5
        assert (found == present).float().mean() > 0.95
    assert fit_blend(noise[:0], noise[:0], present[:0]) == list(PROBE_ALONE)


def test_testing_leaves_the_thresholds_alone_and_the_probe_beats_the_constant(saved):
    model, data = load(saved), AspectDataModule(val=toy_examples(30, seed=5), test=toy_examples(30, seed=6))
    thresholds = model.probes.thresholds.clone()
    quiet_trainer().validate(model, data, verbose=False)
    [scores] = quiet_trainer().test(model, data, verbose=False)
    assert torch.equal(model.probes.thresholds, thresholds)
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
    trainer.fit(Recording(bart, max_grad_norm=0.01), AspectDataModule(toy_examples(8), val_share=0))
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
        trainer.fit(Salas(bart, losses={"x": Breaks()}), AspectDataModule(toy_examples(16), val_share=0))
    assert all(parameter.isfinite().all() for parameter in load(tmp_path / "last.ckpt").parameters())
