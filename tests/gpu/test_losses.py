"""The research losses, and batches in parts, on a GPU."""

import importlib
from pathlib import Path

import pytest
import torch

from aspectsum import AspectDataModule, PointerGenerator, Salas
from tests.toys import prepared, quiet_trainer, topic_examples

pytestmark = pytest.mark.gpu
LOSSES = {"unlikelihood": "OtherAspectsWords", "guided_attention": "GuidedAttention", "ranking": "Ranking"}


@pytest.mark.parametrize(
    ("kind", "precision"),
    [("pointer", "32-true"), ("bart", "16-mixed"), ("t5", "32-true"), ("t5", "16-mixed"), ("llama", "16-mixed")],
    indirect=["precision"],
)
def test_a_batch_in_parts_has_the_gradient_of_the_whole(kind, precision, request, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "losses")
    examples, gradients = topic_examples(2), []
    for gigabytes in (None, 0):
        losses = {name: getattr(importlib.import_module(name), cls)() for name, cls in LOSSES.items()}
        settings = {"losses": losses, "activation_gb": gigabytes, "view": "per_aspect", "checker": None}
        if kind == "pointer":
            model = PointerGenerator(continuation=False, **settings)
        else:
            model = Salas(request.getfixturevalue(kind), max_target_tokens=30, **settings)
        model.on_before_optimizer_step = lambda _, model=model: gradients.append(
            torch.cat([weight.grad.flatten() for weight in model.network.parameters() if weight.grad is not None])
        )
        trainer = quiet_trainer(accelerator="cuda", devices=1, precision=precision)
        if precision == "16-mixed":  # the default scale is so high that a first step overflows
            trainer.precision_plugin.scaler = torch.amp.GradScaler(init_scale=16)
        trainer.fit(prepared(model, examples), AspectDataModule(examples, batch_size=8, val_share=0))
    whole, parts = gradients
    assert whole.is_cuda
    assert (whole - parts).norm() < 0.02 * whole.norm()
