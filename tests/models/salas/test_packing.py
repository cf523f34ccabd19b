"""The packed path against transformers' padded one."""

import copy

import pytest
import torch
from torch.nn.functional import dropout, linear, scaled_dot_product_attention

from aspectsum import AspectDataModule, Example, InputError, Salas
from aspectsum.models.salas import cpu, head, packing
from aspectsum.models.salas.backbone import Backbone
from tests.toys import batch_of, prepared, quiet_trainer, randomize_probes, toy_examples

EXAMPLES = [*toy_examples(5), Example("I find it dim. " * 12, {"screen": "Dim."}, aspects=[])]


def emulated_varlen(query, key, value, own, other, *longest, window_size):
    """What PyTorch documents for `varlen_attn`, which has no CPU kernel."""
    assert (own.dtype, longest) == (torch.int32, (own.diff().max(), other.diff().max()))
    pieces = (t.split(bounds.diff().tolist()) for t, bounds in ((query, own), (key, other), (value, other)))
    contexts = (
        scaled_dot_product_attention(*(t.transpose(0, 1) for t in piece), is_causal=window_size == (-1, 0))
        for piece in zip(*pieces, strict=True)
    )
    return torch.cat(list(contexts), dim=1).transpose(0, 1)


def gradients(model):
    batch = batch_of(model, EXAMPLES)
    loss = model.compute_loss(model(batch), batch)
    return [loss, *torch.autograd.grad(loss, list(model.parameters()))]


@pytest.mark.parametrize("request_in", ["prefix", "source"])
@pytest.mark.parametrize("kernel", ["sequences", "padded", "varlen"])
def test_loss_and_gradients_with_all_probes_are_those_of_the_padded_path(bart, kernel, request_in, monkeypatch):
    monkeypatch.setattr(packing, "varlen_attn", emulated_varlen)
    monkeypatch.setattr(head, "_CPU_BLOCK", 5000)
    monkeypatch.setattr(cpu, "_LARGE_PRODUCT", 0)
    packed = randomize_probes(prepared(Salas(bart, attention=kernel, request_in=request_in, window_tokens=32)))
    padded = copy.deepcopy(packed)
    padded.network = Backbone(padded.network.model, padded.example_encoder.codec)
    padded.network.model.config._attn_implementation, padded.network.cpu_kernels = "eager", False
    torch.testing.assert_close(gradients(packed), gradients(padded), atol=1e-5, rtol=1e-4)


def test_bf16_follows_fp32(bart):
    model = randomize_probes(prepared(Salas(bart)))
    exact = gradients(model)
    with torch.autocast("cpu", torch.bfloat16):
        rough = gradients(model)
    exact, rough = (torch.cat([each.flatten() for each in own[1:]]) for own in (exact, rough))
    assert torch.cosine_similarity(exact, rough, dim=0) > 0.99


def test_the_loss_keeps_nothing_of_the_size_of_the_logits(bart):
    model, kept = prepared(Salas(bart)), []
    batch, vocabulary = batch_of(model, toy_examples(30)), model.network.config.vocab_size
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor.shape) or tensor, lambda t: t):
        model.compute_loss(model(batch), batch)
    assert {tuple(shape) for shape in kept if vocabulary in shape} == {(vocabulary, 48), (vocabulary,)}


def test_the_cpu_kernels_compute_what_pytorchs_do(monkeypatch):
    monkeypatch.setattr(cpu, "_LARGE_PRODUCT", 0)
    torch.manual_seed(0)
    tensors = [torch.randn(shape, requires_grad=True) for shape in ((2, 5, 7), (3, 7), (3,))]
    with cpu.CpuKernels():
        fast, dropped = linear(*tensors), dropout(torch.ones(999, 201), 0.1)
    fast, plain = (torch.autograd.grad(result.square().sum(), tensors) for result in (fast, linear(*tensors)))
    torch.testing.assert_close(fast, plain)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.003)


def weights_after_training(backbone, **settings):
    model = prepared(Salas(backbone, learning_rate=1e-3, **settings))
    quiet_trainer().fit(model, AspectDataModule(toy_examples(12), batch_size=3, val_share=0))
    return model.state_dict()


def test_gradient_checkpointing_keeps_less_and_learns_the_same(backbone):
    kept, weights = {False: [], True: []}, {}
    for on, sizes in kept.items():
        with torch.autograd.graph.saved_tensors_hooks(lambda t, own=sizes: own.append(t.numel()) or t, lambda t: t):
            weights[on] = weights_after_training(backbone, gradient_checkpointing=on)
    torch.testing.assert_close(weights[True], weights[False], atol=1e-4, rtol=0)
    assert sum(kept[True]) < 0.6 * sum(kept[False])


def test_compiled_layers_serve_every_length(bart, monkeypatch):
    graphs, compile = [], torch.compile
    monkeypatch.setattr(torch, "compile", lambda f, **k: compile(f, backend=lambda g, _: graphs.append(g) or g, **k))
    model = prepared(Salas(bart, compile=True))
    counts = []
    monkeypatch.setattr(model, "on_train_batch_end", lambda *_: counts.append(len(graphs)))
    quiet_trainer().fit(model, AspectDataModule(toy_examples(24), batch_size=3, val_share=0))
    assert 0 < counts[1] == counts[-1]
    assert model.summarize("I find it dim.", max_tokens=4).text
    assert len(graphs) == counts[-1]


def test_varlen_is_refused_where_it_cannot_run(bart):
    with pytest.raises(InputError, match="a GPU and half precision"):
        weights_after_training(bart, attention="varlen")
