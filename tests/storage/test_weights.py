"""What saves, loads, and what is loaded needs its files no longer."""

import errno
import os
import stat
from pathlib import Path

import pytest
import torch
import transformers

from aspectsum import Salas, load
from aspectsum.storage.weights import plain_state_dict
from tests.toys import batch_of, prepared, toy_examples


@pytest.fixture
def model(bart):
    return prepared(Salas(bart)).eval()


def log_probs(model):
    with torch.no_grad():
        return model(batch_of(model, toy_examples(2))).target_log_probs


def test_a_compiled_part_is_saved_as_the_plain_one(model, tmp_path):
    expected = log_probs(model)
    layers = model.network.model.get_encoder().layers
    layers[0] = torch.compile(layers[0])
    model.network = torch.compile(model.network)
    model.save(tmp_path)
    torch.testing.assert_close(log_probs(load(tmp_path, device="cpu")), expected)


@pytest.mark.parametrize(
    "settings",
    [{}, {"use_dora": True}, {"modules_to_save": ["fc1"]}, {"trainable_token_indices": {"encoder.embed_tokens": [5]}}],
    ids=str,
)
def test_adapters_are_merged_into_the_saved_weights_and_stay_in_the_model(model, tmp_path, settings):
    peft = pytest.importorskip("peft")
    config = peft.LoraConfig(r=2, target_modules=["v_proj"], init_lora_weights=False, **settings)
    adapted = model.network.model = peft.get_peft_model(model.network.model, config)
    for weight in filter(lambda weight: weight.requires_grad, adapted.parameters()):
        weight.data += 0.1
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    model.save(tmp_path / "model")
    model.export(tmp_path / "exported")
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    inputs = {"input_ids": torch.tensor([[0, 5, 6, 2]]), "decoder_input_ids": torch.tensor([[2, 0, 7]])}
    exported = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "exported")
    for plain in (load(tmp_path / "model", device="cpu").network.model, exported):
        torch.testing.assert_close(plain(**inputs).logits, adapted(**inputs).logits, atol=1e-4, rtol=1e-4)


def test_another_state_of_the_model_can_be_made_plain():
    model = torch.nn.Sequential(torch.compile(torch.nn.Linear(1, 1, bias=False)))
    assert plain_state_dict(model, {"0._orig_mod.weight": torch.tensor(7)}) == {"0.weight": 7}


def test_overwriting_the_weights_does_not_reach_a_loaded_model(model, tmp_path):
    model.save(tmp_path)
    loaded, file = load(tmp_path, device="cpu"), tmp_path / "weights.safetensors"
    with file.open("r+b") as weights:
        weights.write(bytes(file.stat().st_size))
    torch.testing.assert_close(loaded.state_dict(), model.state_dict())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_saved_and_exported_files_get_the_modes_of_the_umask(model, tmp_path):
    before = os.umask(0o027)
    try:
        model.save(tmp_path / "model")
        model.export(tmp_path / "exported")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("*/*")} == {0o640}


@pytest.mark.parametrize(("name", "token"), [("bart", "<unk>"), ("t5", "<unk>"), ("bert", "[UNK]")])
def test_the_exported_tokenizer_names_its_unknown_token(request, tmp_path, name, token):
    prepared(Salas(request.getfixturevalue(name))).export(tmp_path)
    assert transformers.AutoTokenizer.from_pretrained(tmp_path).unk_token == token


def test_a_volume_is_saved_into_again_and_keeps_the_earlier_models(model, tmp_path, monkeypatch):
    volume = tmp_path.resolve() / "volume"
    (volume / "lost+found").mkdir(parents=True)

    def rename(source, target, move=os.rename):
        paths = Path(source), Path(target)
        if volume in paths or len({volume in path.parents for path in paths}) > 1:
            raise OSError(errno.EBUSY, "Device or resource busy")
        move(source, target)

    monkeypatch.setattr(os, "rename", rename)
    monkeypatch.setattr(os, "replace", rename)
    for number in range(3):
        model.statistics.min_tokens = number
        model.save(volume)
    assert [load(volume / name).statistics.min_tokens for name in ("earlier.1", "earlier.2", ".")] == [0, 1, 2]
    assert list(tmp_path.iterdir()) == [volume]
