import copy

import pytest
import torch

from aspectsum import load
from aspectsum.decoding.linear import (
    CALLS_BEFORE_COPYING,
    AfterRelu,
    Avx2Linear,
    FbgemmInt8,
    Fp16Weights,
    OneDnnInt8,
    PackedLinear,
    fast_linear,
)
from aspectsum.decoding.precision import inference_copy, resolve
from tests.toys import needs_x86, toy_examples

pytestmark = needs_x86

REVIEWS = ["I find it weak.", "I find it fair.", "Item 7."]


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("bf16", 0.01), ("int8", 0.02)])
@pytest.mark.parametrize("bias", [True, False])
def test_a_copys_linear_layer_agrees_with_the_plain_one_before_and_after_packing(precision, error, bias):
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Linear(256, 70, bias=bias))
    copied = inference_copy(plain, precision)
    inputs = torch.randn(2, 3, 256) * torch.tensor([0.1, 1, 100])[:, None]  # each row has its own scale
    with torch.no_grad():
        for _ in range(50):
            outputs = copied(inputs.to(copied[0].weight.dtype)).float()
            assert ((outputs - plain(inputs)).norm(dim=-1) < error * plain(inputs).norm(dim=-1)).all()


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_lower_precision_writes_the_same_summaries_on_an_easy_task(trained, precision):
    examples = [example.replace(aspects=example.plan) for example in toy_examples(10, seed=2)]
    low, full = (trained.summarize_many(examples, absent="write", precision=p) for p in (precision, "fp32"))
    assert [summary.text for summary in low] == [summary.text for summary in full]
    assert [summary.score for summary in low] != [summary.score for summary in full]
    assert all(weight.dtype == torch.float32 for weight in trained.parameters())


def test_auto_follows_bf16_autocast():
    assert resolve("auto", torch.device("cpu")) == "fp16"
    with torch.autocast("cpu", torch.bfloat16):
        assert resolve("auto", torch.device("cpu")) == "bf16"


def test_the_copy_is_kept_until_a_weight_changes(saved):
    model = load(saved)
    before = model.summarize(REVIEWS, precision="int8")
    assert model.inference_copy.get(model.network, "int8") is model.inference_copy.get(model.network, "int8")
    assert copy.deepcopy(model).summarize(REVIEWS, precision="int8") == before
    with torch.no_grad():
        model.network.model.lm_head.weight.neg_()
    assert model.summarize(REVIEWS, precision="int8") != before


@pytest.mark.parametrize(
    ("kernel", "error"), [(PackedLinear, 1e-5), (Avx2Linear, 1e-5), (OneDnnInt8, 0.03), (FbgemmInt8, 0.03)]
)
@pytest.mark.parametrize("rows", [1, 4, 16, 40])
def test_each_processors_kernel_agrees_with_the_plain_layer(kernel, error, rows):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(70, 256), torch.randn(70), torch.randn(rows, 256)
    inputs[1:2] = 0
    layer, expected = kernel(weight, bias), torch.nn.functional.linear(inputs, weight, bias)
    for _ in range(CALLS_BEFORE_COPYING + 1):
        assert ((layer(inputs) - expected).norm(dim=-1) < error * expected.norm(dim=-1)).all()


@pytest.mark.parametrize(
    ("precision", "stored", "scale", "is_rounded"),
    [
        ("fp16", torch.float32, 0.1, True),
        ("fp16", torch.float32, 1e5, False),
        ("fp16", torch.float32, 1e-6, False),
        ("fp32", torch.float32, 0.1, False),
        ("fp32", torch.float16, 0.1, True),
        ("fp32", torch.bfloat16, 0.1, True),
    ],
)
@pytest.mark.parametrize("rows", [0, 1, 4, 200])
def test_weights_are_read_in_16_bits_only_where_the_precision_allows_it(precision, stored, scale, is_rounded, rows):
    torch.manual_seed(0)
    weight, bias = (torch.randn(1027, 256) * scale).to(stored).float(), torch.randn(1027) * scale
    inputs = torch.randn(rows, 256) * 1e6  # beyond fp16's range, as Flan-T5's states are
    layer, read = fast_linear(weight, bias, precision), weight.half().float() if is_rounded else weight
    assert isinstance(layer, Fp16Weights) == is_rounded
    expected = torch.nn.functional.linear(inputs, read, bias)
    for _ in range(CALLS_BEFORE_COPYING + 1):
        assert torch.dist(layer(inputs), expected) <= 1e-6 * expected.norm()


def test_one_finely_tuned_row_keeps_a_matrix_in_fp32():
    weight = torch.randn(1024, 256).half().float()
    weight[-1] *= 1.0001
    assert not isinstance(fast_linear(weight, None, "fp32"), Fp16Weights)


def test_a_whole_vocabulary_is_multiplied_in_blocks():
    weight, inputs = torch.randn(7002, 8)[1:], torch.randn(40, 8)
    torch.testing.assert_close(Avx2Linear(weight, None)(inputs), inputs @ weight.T)


@pytest.mark.parametrize("threshold", [9.0, 1.6, 0.0], ids=["all zero", "sparse", "dense"])
def test_a_layer_after_relu_agrees_with_the_plain_one(threshold):
    torch.manual_seed(0)
    weight, inputs = torch.randn(7, 64), (torch.randn(5, 64) - threshold).relu()
    inputs[[0, 2, 4]] *= torch.tensor([[0], [0], [threshold == 0]])
    torch.testing.assert_close(AfterRelu(weight)(inputs), inputs @ weight.T)
