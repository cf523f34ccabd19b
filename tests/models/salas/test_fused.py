"""The fused layers and their step agree with transformers' own forward and cache."""

import json
from pathlib import Path

import pytest
import torch
import transformers

from aspectsum import Decoding, Example, Salas
from aspectsum.decoding.precision import inference_copy
from aspectsum.models.salas.fused.step import FusedStep
from tests.searching import ours, replayed
from tests.toys import batch_of, prepared, save_tiny_decoder, save_tiny_t5, toy_examples

UNEVEN = [*toy_examples(3), Example("I find it dim. " * 12, {"screen": "Dim."})]


@pytest.fixture(scope="module", params=["bart", "t5", "gated t5", "bert", "llama", "qwen2", "qwen3", "gpt2"])
def model(request, tmp_path_factory):
    """Its norms and biases are random too, so that none can be left out unnoticed."""
    kind, folder = request.param, tmp_path_factory.mktemp("backbone")
    if kind == "gated t5":
        stored = json.loads(Path(save_tiny_t5(folder), "config.json").read_text())
        sizes = {name: stored[name] for name in ("vocab_size", "d_model", "d_kv", "d_ff", "num_layers", "num_heads")}
        changes = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "decoder_start_token_id": 0}
        transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes, **changes)).save_pretrained(folder)
    elif kind.startswith("qwen"):
        save_tiny_decoder(folder, kind, **{"head_dim": 16} if kind == "qwen3" else {})
    else:
        folder = request.getfixturevalue(kind)
    model = prepared(Salas(str(folder), decoder_config={"decoder_layers": 2} if kind == "bert" else None)).eval()
    for vector in (weight for weight in model.network.parameters() if weight.dim() == 1):
        vector.data += 0.1 * torch.randn_like(vector)
    return model


def test_the_encoders_states_are_the_plain_ones(model, monkeypatch):
    monkeypatch.setattr("aspectsum.models.salas.fused.reading._CPU_GROUP", 40)
    batch = batch_of(model, UNEVEN)
    plain, fused = (each.encode(batch) for each in (model.network, inference_copy(model.network, "fp32")))
    torch.testing.assert_close(fused[batch.source_mask], plain[batch.source_mask], atol=1e-4, rtol=1e-4)


def test_the_search_finds_what_it_finds_with_transformers_cache(model, monkeypatch):
    batch, settings = batch_of(model, UNEVEN), Decoding(beams=3, n_best=3, max_tokens=10)
    copied = inference_copy(model.network, "fp32")
    assert isinstance(copied.step(batch, copied.encode(batch), 1, 1), FusedStep)
    fused = [hypothesis for row in ours(copied, batch, settings) for hypothesis in row]
    monkeypatch.setattr(type(model.network), "parts", lambda network: None)
    plain = [hypothesis for row in ours(model.network, batch, settings) for hypothesis in row]
    assert [each.tokens for each in fused] == [each.tokens for each in plain]
    assert [each.score for each in fused] == pytest.approx([each.score for each in plain], rel=1e-4)


@torch.no_grad()
def test_tokens_read_at_once_get_the_scores_of_single_steps_even_after_a_wrong_guess(model):
    batch, network = batch_of(model, UNEVEN[:2]), model.network
    tokens, origins = torch.tensor([[5, 9, 7, 6, 8], [8, 6, 5, 9, 9]]), torch.zeros(2, 1, dtype=torch.long)
    single, at_once = (network.step(batch, network.encode(batch), 1, 8) for _ in range(2))
    expected = torch.cat([single(tokens[:, [n]], origins, torch.tensor([n]), 8) for n in range(5)], dim=1)
    first = at_once.read(torch.cat([tokens[:, :2], tokens.flip(1)], dim=1), 0)[:, :2]
    found = at_once.log_probs(torch.cat([first, at_once.read(tokens[:, 2:], 2)], dim=1))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_many_rows_get_the_scores_that_each_gets_alone(model):
    batch, network = batch_of(model, UNEVEN[:1]), model.network
    step, states = network.step(batch, network.encode(batch), 1, 8), torch.randn(50, 4, network.hidden_size)
    torch.testing.assert_close(step.log_probs(states), torch.cat(list(map(step.log_probs, states.split(1)))))


@pytest.mark.parametrize("model", ["t5", "llama"], indirect=True)
def test_the_step_can_be_replayed_as_a_graph(model, monkeypatch):
    batch, settings = batch_of(model, UNEVEN), Decoding(min_tokens=8, max_tokens=10)
    eager = ours(model.network, batch, settings)
    found, graphs = replayed(model.network, batch, settings, monkeypatch)
    assert [row[0].tokens for row in found] == [row[0].tokens for row in eager]
    assert graphs > 1


def test_a_layer_of_the_users_is_called_and_not_fused(bart):
    class Doubled(torch.nn.Linear):
        def forward(self, inputs):
            return 2 * super().forward(inputs)

    model = prepared(Salas(bart)).eval()
    model.network.model.get_encoder().layers[0].self_attn.v_proj.__class__ = Doubled
    batch = batch_of(model, UNEVEN)
    plain, fused = (each.encode(batch) for each in (model.network, inference_copy(model.network, "fp32")))
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)
