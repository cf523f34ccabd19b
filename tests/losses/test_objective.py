import pytest
import torch
import transformers

from aspectsum import AspectDataModule, Example, InputError, Salas
from aspectsum.losses import Consistency, Loss
from tests.toys import batch_of, prepared, quiet_trainer, randomize_probes, toy_examples

NO_PROBES = {"document_aspects": 0, "summary_aspects": 0, "consistency": 0}


class Noisy(Loss):
    """Draws random numbers both when it is made and when it is set up."""

    mean_over = "examples"

    def __init__(self, weight=1.0):
        super().__init__(weight)
        self.scale = torch.nn.Parameter(torch.randn(()))

    def setup(self, hidden_size, aspects):
        self.head = torch.nn.Linear(hidden_size, 1)

    def forward(self, output, batch):
        return (self.scale * self.head(output.encoder_states[:, 0])).square().mean()


def learning(module, loss):
    """The names of the children of `module` that `loss` sends a gradient to."""
    module.zero_grad()
    loss.backward(retain_graph=True)
    return {name.split(".")[0] for name, p in module.named_parameters() if p.grad is not None and p.grad.any()}


def test_each_probe_learns_from_its_own_loss_alone(backbone):
    model = randomize_probes(prepared(Salas(backbone)))
    batch = batch_of(model, toy_examples(4))
    values = model.losses(model(batch), batch)
    assert {name: learning(model.probes, value) for name, value in values.items()} == {
        "document_aspects": {"document"},
        "summary_aspects": {"summary"},
        "consistency": {"consistency"},
        "likelihood": set(),
    }
    assert all(learning(model.network, value) for value in values.values())


def test_no_gradient_flows_through_the_target_of_l3(bart):
    model = randomize_probes(prepared(Salas(bart)))
    batch = batch_of(model, toy_examples(4))
    output = model(batch)
    assert torch.autograd.grad(Consistency()(output, batch), output.document_logits, allow_unused=True) == (None,)


def test_without_the_probes_loss_and_gradients_are_those_of_transformers(backbone):
    model = prepared(Salas(backbone, losses=NO_PROBES, markers=False))
    batch = batch_of(model, toy_examples(6))
    ours = model.compute_loss(model(batch), batch)
    peer = transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone)
    source = batch.source.where(batch.source_mask, peer.config.pad_token_id)
    theirs = peer(source, batch.source_mask, labels=batch.target.where(batch.target_mask, -100)).loss
    (ours + theirs).backward()
    torch.testing.assert_close(ours, theirs)
    for one, other in zip(model.network.model.parameters(), peer.parameters(), strict=True):
        torch.testing.assert_close(one.grad, other.grad)


@pytest.mark.parametrize(("batch_size", "accumulation"), [(4, 2), (3, 3), (3, 5)])
def test_accumulated_batches_give_the_gradient_of_one_batch(bart, batch_size, accumulation):
    examples = [
        *toy_examples(6),
        Example("Short.", "No label."),
        Example("Long. " * 9, "None here either. " * 5),
    ]

    def gradients(batch_size, accumulation):
        seen = []

        class Recording(Salas):
            def on_before_optimizer_step(self, optimizer):
                seen.append({name: p.grad.clone() for name, p in self.named_parameters()})

        torch.manual_seed(0)
        model = randomize_probes(prepared(Recording(bart, losses={"noisy": Noisy()}), examples))
        data = AspectDataModule(examples, val_share=0, batch_size=batch_size)
        quiet_trainer(accumulate_grad_batches=accumulation).fit(model, data)
        return seen

    torch.testing.assert_close(gradients(batch_size, accumulation), gradients(8, 1))


def test_losses_merge_into_the_defaults_by_name():
    model = Salas(losses={"mine": Noisy(2), "consistency": None, "summary_aspects": 0.1})
    assert str(model.losses) == "0.5 × document_aspects + 0.1 × summary_aspects + 1 × likelihood + 2 × mine"


@pytest.mark.parametrize(
    ("losses", "cause"),
    [
        ({"consistancy": None}, "Did you mean 'consistency'"),
        ({"mine": 0.5}, "the defaults are document_aspects"),
        ({"document_aspects": None}, "Keep `document_aspects`"),
        ({"consistency": -1}, "at least 0"),
        (NO_PROBES | {"likelihood": None}, "nothing to train"),
    ],
)
def test_a_set_that_cannot_be_trained_is_refused(bart, losses, cause):
    with pytest.raises(InputError, match=cause):
        prepared(Salas(bart, losses=losses))


def test_data_without_labels_is_refused_unless_the_probes_are_off(bart):
    plain = [Example("One.", "A summary."), Example("Two.", "Another.")]
    with pytest.raises(InputError, match="No training summary has aspect labels"):
        prepared(Salas(bart), plain)
    model = Salas(bart, losses=NO_PROBES)
    quiet_trainer().fit(model, AspectDataModule(plain))
    assert {part.aspect for part in model.summarize("One.").parts} == {None}
    with pytest.raises(InputError, match="cannot detect"):
        model.detect("One.")


def test_adding_a_loss_changes_neither_the_order_nor_the_monitored_value(bart):
    def run(make_losses):
        seen = []

        class Recording(Salas):
            def on_train_batch_start(self, batch, index):
                seen.append(batch.source.tolist())

        torch.manual_seed(3)
        trainer = quiet_trainer()
        trainer.fit(Recording(bart, losses=make_losses(), learning_rate=0), AspectDataModule(toy_examples(30)))
        return seen, trainer.callback_metrics["val/nll"]

    assert run(dict) == run(lambda: {"noisy": Noisy()})


def test_a_subclass_can_override_compute_loss(bart):
    class Doubled(Salas):
        def compute_loss(self, output, batch):
            return 2 * super().compute_loss(output, batch)

    def logged(family):
        torch.manual_seed(0)
        trainer = quiet_trainer(max_steps=1)
        trainer.fit(family(bart), AspectDataModule(toy_examples(8), val_share=0))
        return trainer.callback_metrics["train/loss"]

    assert logged(Doubled) == 2 * logged(Salas)
