"""The packed path against transformers' padded one."""

import copy
from pathlib import Path

import pytest
import torch
from torch.nn.functional import dropout, linear, scaled_dot_product_attention

from aspectsum import AspectDataModule, Example, InputError, Salas
from aspectsum.models.salas.backbone import Backbone
from aspectsum.models.salas.forward import cpu, head, packing
from tests.toys import batch_of, prepared, quiet_trainer, randomize_probes, toy_examples

EXAMPLES = [*toy_examples(5), Example("I find it dim. " * 12, {"screen": "Dim."}, aspects=[])]


def emulated_varlen(query, key, value, query_bounds, key_bounds, *longest, window_size):
    """What PyTorch documents for `varlen_attn`, which has no CPU kernel."""
    queries, keys = query_bounds.diff().tolist(), key_bounds.diff().tolist()
    assert (query_bounds.dtype, longest) == (torch.int32, (max(queries), max(keys)))
    pieces = query.split(queries), key.split(keys), value.split(keys)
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
@pytest.mark.parametrize(
    ("kind", "kernel"),
    [("bart", "sequences"), ("bart", "padded"), ("bart", "varlen"), ("t5", "sequences"), ("t5", "padded")],
)
def test_loss_and_gradients_with_all_probes_are_those_of_the_padded_path(
    kind, kernel, request_in, monkeypatch, request
):
    monkeypatch.setattr(cpu, "_HAS_AVX512", True)
    monkeypatch.setattr(cpu, "_LARGE_TABLE", 5000)
    monkeypatch.setattr(packing, "varlen_attn", emulated_varlen)
    monkeypatch.setattr(head, "_CPU_BLOCK", 5000)
    monkeypatch.setattr(cpu, "_LARGE_PRODUCT", 0)
    packed = randomize_probes(
        prepared(Salas(request.getfixturevalue(kind), attention=kernel, request_in=request_in, window_tokens=32))
    )
    padded = copy.deepcopy(packed)
    padded.network = Backbone(padded.network.model, padded.example_encoder.codec)
    padded.network.cpu_kernels = False
    for stack in (padded.network.model.get_encoder(), padded.network.model.get_decoder()):
        stack.config._attn_implementation = "eager"
    torch.testing.assert_close(gradients(packed), gradients(padded), atol=1e-5, rtol=1e-4)


def test_bf16_follows_fp32(backbone):
    model = randomize_probes(prepared(Salas(backbone)))
    exact = gradients(model)
    with torch.autocast("cpu", torch.bfloat16):
        rough = gradients(model)
    exact, rough = (torch.cat([each.flatten() for each in found[1:]]) for found in (exact, rough))
    assert torch.cosine_similarity(exact, rough, dim=0) > 0.99


def test_the_loss_keeps_one_copy_of_the_logits_and_no_attention_weights(backbone):
    config = {"attention_dropout" if Path(backbone).name.startswith("bart") else "dropout_rate": 0.1}
    model, kept = prepared(Salas(backbone, backbone_config=config)), []
    batch, vocabulary = batch_of(model, EXAMPLES[-1:]), model.network.config.vocab_size
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor) or tensor, lambda t: t):
        model.compute_loss(model(batch), batch)
    assert [tensor.shape for tensor in kept].count((batch.counts["tokens"], vocabulary)) == 1
    squares = [t for t in kept if t.shape[-2:] == (batch.source.size(1),) * 2 and t.is_floating_point()]
    assert len({t.data_ptr() for t in squares if any(t.stride())}) <= 1  # T5's bias, which all layers share


@pytest.mark.parametrize("keeps", [False, True])
def test_the_blockwise_head_has_the_gradients_of_the_plain_one(keeps, monkeypatch):
    monkeypatch.setattr(head, "_CPU_BLOCK", 30)
    torch.manual_seed(0)
    states, weight = (torch.randn(shape, requires_grad=True) for shape in ((7, 4), (10, 4)))
    bias, target = torch.randn(10), torch.randint(10, (7, 1))
    fast = head._Blockwise.apply(states, weight, bias, target, keeps)
    plain = linear(states, weight, bias).log_softmax(-1).gather(1, target)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), (states, weight)) for each in (fast, plain)))


def test_attention_drops_the_same_weights_in_both_passes(monkeypatch):
    monkeypatch.setattr(cpu, "_SCORES", 20)

    def attend(*tensors):
        torch.manual_seed(0)
        return cpu.attention(*tensors, dropout_p=0.3, is_causal=True)

    shapes = [(2, 3, 3, 2)] * 3 + [(1, 3, 3, 3)]
    assert torch.autograd.gradcheck(attend, [torch.randn(s, dtype=torch.float64, requires_grad=True) for s in shapes])
    weights = cpu.attention(*torch.zeros(2, 1, 4, 200, 1), torch.eye(200).expand(1, 4, -1, -1), dropout_p=0.2)
    assert weights.unique().tolist() == pytest.approx([0, 1 / 200 / 0.8])
    assert (weights == 0).float().mean() == pytest.approx(0.2, abs=0.005)


def test_a_table_that_no_output_layer_shares_still_gets_a_dense_gradient(monkeypatch):
    monkeypatch.setattr(cpu, "_LARGE_TABLE", 0)
    table = torch.nn.Embedding(3, 1, padding_idx=0)
    with cpu.CpuKernels():
        rows = table(torch.tensor([2, 0, 2]))
    rows.sum().backward()
    assert table.weight.grad.tolist() == [[0], [0], [2]]


def test_the_cpu_kernels_compute_what_pytorchs_do(monkeypatch):
    monkeypatch.setattr(cpu, "_LARGE_PRODUCT", 0)
    monkeypatch.setattr(cpu, "_HAS_AVX512", True)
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
        with torch.autograd.graph.saved_tensors_hooks(lambda t, to=sizes: to.append(t.numel()) or t, lambda t: t):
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


def test_a_query_that_sees_no_key_spoils_nothing():
    states = torch.randn(1, 2, 3, 4, requires_grad=True)
    visible = torch.tensor([[True, True, False], [True, True, False], [False, False, False]])
    cpu.attention(states, states, states, visible, dropout_p=0.1)[:, :, :2].sum().backward()
    assert states.grad.isfinite().all()


def test_an_output_layers_bias_is_trained():
    states, weight, target = torch.randn(5, 4), torch.randn(7, 4), torch.tensor([0, 3, 3, 6, 1])
    bias = torch.randn(7, requires_grad=True)
    plain = linear(states, weight, bias).log_softmax(-1)[range(5), target]
    blockwise = head.target_log_probs(states, weight, bias, target)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), bias) for each in (blockwise, plain)))
