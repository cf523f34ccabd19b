import pytest
import torch

from aspectsum import AspectDataModule, PointerGenerator
from aspectsum.baselines import Twag
from aspectsum.models.pointer.recurrent import Lstm
from tests.toys import quiet_trainer, topic_examples


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_under_autocast_only_the_output_is_rounded(dtype):
    lstm, inputs, zeros = Lstm(3, 4), torch.randn(2, 20, 3), torch.zeros(2, 1, 4)
    exact = lstm.read(inputs), *lstm.step(inputs[:, :1], zeros, zeros)
    with torch.autocast("cpu", dtype):
        states, hidden, cell = lstm.read(inputs), *lstm.step(inputs[:, :1], zeros, zeros)
    assert torch.equal(states, exact[0].to(dtype))
    assert torch.equal(hidden, exact[1].to(dtype))
    assert torch.equal(cell, exact[2])


@pytest.mark.parametrize("precision", ["bf16-mixed", "bf16-true", "64-true"])
@pytest.mark.parametrize("kind", [PointerGenerator, Twag])
def test_recurrent_networks_learn_and_are_tested_in_other_precisions(kind, precision):
    torch.manual_seed(0)
    examples = topic_examples(8)
    data = AspectDataModule(examples, val=examples, test=examples[:2], batch_size=4)
    model, losses = kind(hidden_size=16, embedding_size=16), []
    for _ in range(2):
        trainer = quiet_trainer(precision=precision)
        trainer.fit(model, data)
        losses.append(trainer.callback_metrics["val/nll"])
    assert losses[1] < losses[0]
    assert trainer.test(model, data, verbose=False)[0]["test/given_plan/count"] == 2
