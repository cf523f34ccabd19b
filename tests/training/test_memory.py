"""A batch in parts trains as the whole batch does."""

import pytest
import pytorch_lightning as pl
import torch

from aspectsum import AspectDataModule, PointerGenerator, Salas
from aspectsum.training.memory import split_batch
from tests.toys import batch_of, prepared, quiet_trainer, randomize_probes, toy_examples


class Recorder(pl.Callback):
    def __init__(self):
        self.gradients, self.logged, self.backward_passes = [], [], 0

    def on_after_backward(self, *arguments):
        self.backward_passes += 1

    def on_before_optimizer_step(self, trainer, model, optimizer):
        self.gradients.append({name: w.grad.clone() for name, w in model.named_parameters() if w.grad is not None})

    def on_train_batch_end(self, trainer, *arguments):
        self.logged.append(dict(trainer.callback_metrics))


def record(model, **settings):
    recorder, data = Recorder(), AspectDataModule(toy_examples(14), batch_size=3, val_share=0)
    quiet_trainer(callbacks=[recorder], **settings).fit(randomize_probes(prepared(model)), data)
    return recorder


@pytest.mark.parametrize("accumulation", [1, 2])
@pytest.mark.parametrize("family", ["salas", "pointer"])
def test_parts_give_the_steps_and_the_log_of_whole_batches(bart, family, accumulation):
    def make(**settings):
        if family == "salas":
            return Salas(bart, **settings)
        return PointerGenerator(view="joint", continuation=False, **settings)

    whole, parts = (record(make(activation_gb=gb), accumulate_grad_batches=accumulation) for gb in (None, 0))
    assert (whole.backward_passes, parts.backward_passes) == (4 + accumulation, 14)
    torch.testing.assert_close(parts.gradients, whole.gradients, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(parts.logged, whole.logged, atol=1e-3, rtol=1e-3)


def test_the_estimate_is_near_what_the_backward_pass_keeps(backbone):
    model, kept = prepared(Salas(backbone)), {}
    batch = batch_of(model, toy_examples(8))
    weights = {weight.untyped_storage().data_ptr() for weight in model.parameters()}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        output = model(batch)
    estimate = 4 * sum(model.network.training_size(len(row.source), len(row.target)) for row in batch.rows)
    assert estimate == pytest.approx(sum(size for place, size in kept.items() if place not in weights), rel=0.35)

    parts = split_batch(batch, model.network, estimate / 2 / 2**30, quiet_trainer())
    assert 2 <= len(parts) <= 4
    scores = torch.cat([model(part).target_log_probs.sum(dim=1) for part in parts])
    torch.testing.assert_close(scores, output.target_log_probs.sum(dim=1))


def test_a_validation_within_a_step_keeps_its_gradients(bart):
    def weights(**settings):
        model, data = prepared(Salas(bart)), AspectDataModule(toy_examples(8), toy_examples(1, 1), batch_size=2)
        model.keeps_last_weights = False
        quiet_trainer(accumulate_grad_batches=2, **settings).fit(model, data)
        return model.network.state_dict()

    torch.testing.assert_close(weights(val_check_interval=1), weights(), atol=0, rtol=0)


def test_a_users_own_objective_sees_whole_batches(monkeypatch):
    class Penalized(PointerGenerator):
        def compute_loss(self, output, batch):
            return super().compute_loss(output, batch) + output.decoder_states.mean()

    monkeypatch.setattr("aspectsum.training.memory._CPU_GB", 0)
    assert [record(kind(view="joint")).backward_passes for kind in (PointerGenerator, Penalized)] == [14, 5]
