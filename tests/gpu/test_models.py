"""Each kind of network on a GPU, in each precision, from training to a saved model."""

import math

import pytest
import torch
from pytorch_lightning.plugins import MixedPrecision

from aspectsum import AspectDataModule, Decoding, PointerGenerator, Salas, load
from aspectsum.baselines import Twag
from tests.toys import batch_of, prepared, quiet_trainer, topic_examples

pytestmark = pytest.mark.gpu

SMALL = {"hidden_size": 16, "embedding_size": 16}
ADAPTED = {"llama lora": "fp32", "llama lora on bf16": "bf16", "bart lora on bf16": "bf16"}
EXAMPLES = topic_examples(8)
TEXT = "Goal team match. Soup rice salt."


@pytest.fixture(params=["bart", "t5", "gpt2", *ADAPTED, "pointer", "stepwise pointer", "twag"])
def make_model(request):
    settings = {"decoding": Decoding(beams=2, max_tokens=8)}
    if request.param in ADAPTED:
        backbone, frozen = request.getfixturevalue(request.param.split()[0]), ADAPTED[request.param]
        if frozen == "bf16":
            request.getfixturevalue("bf16")
        return lambda: Salas(backbone, lora={"r": 2}, frozen_precision=frozen, learning_rate=3e-3, **settings)
    if request.param in ("bart", "t5", "gpt2"):
        return lambda: Salas(request.getfixturevalue(request.param), learning_rate=3e-3, **settings)
    if request.param == "twag":
        return lambda: Twag(**SMALL, **settings)
    stepwise = dict.fromkeys(["input_feeding", "coverage"], request.param == "stepwise pointer")
    return lambda: PointerGenerator(**SMALL, attention_size=16, **stepwise, **settings)


def gpu_trainer(precision, **settings):
    """The gradient scaler starts low, where the default would skip all of these few steps."""
    plugins = None
    if precision == "16-mixed":
        plugins, precision = MixedPrecision(precision, "cuda", torch.amp.GradScaler(init_scale=64)), None
    return quiet_trainer(accelerator="cuda", devices=1, precision=precision, plugins=plugins, **settings)


def test_fit_resume_test_summarize_save_and_load(make_model, precision, tmp_path):
    torch.manual_seed(0)
    data = AspectDataModule(EXAMPLES, val=EXAMPLES[:4], test=EXAMPLES[:2], batch_size=4)
    first = gpu_trainer(precision)
    first.fit(make_model(), data)
    first.save_checkpoint(tmp_path / "first.ckpt")

    model, second = make_model(), gpu_trainer(precision, max_epochs=2)
    second.fit(model, data, ckpt_path=tmp_path / "first.ckpt")
    assert second.global_step == 2 * first.global_step
    assert second.callback_metrics["val/nll"] < first.callback_metrics["val/nll"]

    [scores] = second.test(model, data, verbose=False)
    assert scores["test/given_plan/count"] == 2
    assert all(map(math.isfinite, scores.values()))

    summary = model.to("cuda").eval().summarize(TEXT, ["sport"], absent="write")
    assert [part.aspect for part in summary.parts] == ["sport"]
    model.save(tmp_path / "model")
    on_gpu, on_cpu = load(tmp_path / "model"), load(tmp_path / "model", device="cpu")
    assert on_gpu.device.type == "cuda"
    assert on_gpu.summarize(TEXT, ["sport"], absent="write").text == summary.text
    assert on_cpu.detect(TEXT) == pytest.approx(on_gpu.detect(TEXT), abs=0.05)


@pytest.mark.parametrize("precision", ["bf16-true", "16-true"], indirect=True)
def test_a_model_with_half_precision_weights_is_validated_and_tested(make_model, precision):
    model, data = prepared(make_model(), EXAMPLES), AspectDataModule(val=EXAMPLES[:1], test=EXAMPLES[:1])
    [exact], [half] = (gpu_trainer(name).validate(model, data, verbose=False) for name in ("32-true", precision))
    assert half["val/nll"] == pytest.approx(exact["val/nll"], rel=0.02)
    [scores] = gpu_trainer(precision).test(model, data, verbose=False)
    assert all(map(math.isfinite, scores.values()))


@pytest.mark.usefixtures("bf16")
@pytest.mark.parametrize("make_model", ["pointer", "stepwise pointer", "twag"], indirect=True)
def test_in_bf16_an_lstm_keeps_gradients_that_are_too_small_for_fp16(make_model):
    model = prepared(make_model(), EXAMPLES)
    model.network.continuation = None  # it draws random numbers
    batch = batch_of(model, EXAMPLES[:2])

    def gradient(device, scale):
        model.to(device).zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(batch.to(model.device)).target_log_probs.sum() * scale
        loss.backward()
        return torch.cat([weight.grad.flatten().cpu() for weight in model.network.encoder.parameters()]) / scale

    exact = gradient("cpu", 1.0)
    assert (gradient("cuda", 2.0**-30) - exact).norm() < 0.1 * exact.norm()
