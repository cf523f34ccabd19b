"""Training through an adapter."""

import json
import shutil

import pytest
import torch
import transformers

from aspectsum import AspectDataModule, Decoding, InputError, Salas, hub, load
from aspectsum.networks.adapters import is_adapter
from tests.toys import batch_of, prepared, quiet_trainer, save_tiny_decoder, toy_examples, write_lines

REVIEWS = ["I find it weak.", "I find it fair."]


def adapted(backbone, lora=None, **settings):
    quick = {"learning_rate": 0.01, "linear_decay": False, "validation_samples": 0, "decoding": Decoding(max_tokens=8)}
    return Salas(backbone, lora={"r": 2} | (lora or {}), **quick | settings)


def fit(model, epochs=1, **options):
    torch.manual_seed(0)
    trainer = quiet_trainer(max_epochs=epochs)
    trainer.fit(model, AspectDataModule(toy_examples(6), batch_size=3, val_share=0), **options)
    return trainer


@torch.no_grad()
def log_probs(model, network=None):
    batch, network = batch_of(model, toy_examples(2)), network or model.eval().network
    return network.encode_and_decode(batch)[1].target_log_probs.float()


@pytest.mark.parametrize("name", ["llama", "gpt2", "bart", "t5", "bert"])
def test_a_folder_stands_alone_and_a_checkpoint_names_its_backbone(request, name, tmp_path, offline):
    backbone = shutil.copytree(request.getfixturevalue(name), tmp_path / "backbone")
    model = prepared(adapted(str(backbone), decoder_config={"decoder_layers": 1} if name == "bert" else None))
    before = {name: weight.clone() for name, weight in model.named_parameters()}
    fit(model).save_checkpoint(tmp_path / "a.ckpt")
    changed = {name for name, weight in model.named_parameters() if not torch.equal(weight, before[name])}
    assert changed == {name for name, weight in model.named_parameters() if weight.requires_grad}
    for trained in ("lora_B", "probes.document", "decoder" if name == "bert" else "trainable_tokens_delta"):
        assert any(trained in each for each in changed)
    stored = torch.load(tmp_path / "a.ckpt", weights_only=True)["state_dict"]
    assert {name for name in stored.keys() & before.keys() if "pooler" not in name} == changed
    torch.testing.assert_close(load(tmp_path / "a.ckpt", device="cpu").state_dict(), model.state_dict(), rtol=0, atol=0)

    model.save(tmp_path / "model")
    shutil.rmtree(backbone)
    loaded = load(tmp_path / "model", device="cpu")
    torch.testing.assert_close(log_probs(loaded), log_probs(model), rtol=0, atol=0)
    assert {name for name, weight in loaded.named_parameters() if weight.requires_grad} == changed
    with pytest.raises(InputError, match="a LoRA checkpoint needs its backbone"):
        load(tmp_path / "a.ckpt")


@pytest.mark.parametrize(
    ("name", "lora"),
    [
        ("llama", {"use_dora": True, "target_modules": "all-linear"}),
        ("llama", {"init_lora_weights": "pissa", "modules_to_save": ["norm"]}),
        ("gpt2", {"bias": "all"}),
        ("bart", {}),
        ("t5", {}),
    ],
    ids=["dora", "pissa", "bias", "bart", "t5"],
)
def test_inference_and_the_export_run_on_merged_weights(request, name, lora, tmp_path):
    fit(model := adapted(request.getfixturevalue(name), lora)).save_checkpoint(tmp_path / "a.ckpt")
    expected, copy = log_probs(model), model._copy_network("fp32")
    assert not any(map(is_adapter, copy.modules()))
    torch.testing.assert_close(log_probs(model, copy), expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(log_probs(load(tmp_path / "a.ckpt", device="cpu")), expected)
    model.export(tmp_path / "plain")
    auto_class = transformers.AutoModelForSeq2SeqLM if name in ("bart", "t5") else transformers.AutoModelForCausalLM
    tokens, plain = torch.tensor([[0, 5, model.network.markers[0], 2]]), auto_class.from_pretrained(tmp_path / "plain")
    inputs = {"input_ids": tokens} | ({"decoder_input_ids": tokens} if plain.config.is_encoder_decoder else {})
    torch.testing.assert_close(plain(**inputs).logits, model.network.model(**inputs).logits, atol=1e-4, rtol=1e-4)
    assert plain.get_output_embeddings().weight is plain.get_input_embeddings().weight


def test_the_markers_train_in_an_output_layer_that_is_not_tied(tmp_path):
    model = prepared(adapted(save_tiny_decoder(tmp_path, "qwen2")))
    tables = model.network.model.get_input_embeddings(), model.network.model.get_output_embeddings()
    before = [table.weight.clone() for table in tables]
    fit(model)
    read, written = (
        (t.weight != old).any(dim=1).nonzero()[:, 0].tolist() for t, old in zip(tables, before, strict=True)
    )
    assert read == written == [model.network.end, *model.network.markers]


def test_a_resumed_run_ends_as_one_that_never_stopped(llama, tmp_path):
    fit(adapted(llama)).save_checkpoint(tmp_path / "a.ckpt")
    fit(resumed := adapted(llama), epochs=2, ckpt_path=tmp_path / "a.ckpt")
    fit(whole := adapted(llama), epochs=2)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())


@pytest.mark.parametrize("name", ["llama", "bart"])
def test_frozen_weights_may_be_in_bf16(request, name, tmp_path):
    fit(model := adapted(request.getfixturevalue(name), frozen_precision="bf16")).save_checkpoint(tmp_path / "a.ckpt")
    model.save(tmp_path / "model")
    for each in (model, load(tmp_path / "a.ckpt", device="cpu"), load(tmp_path / "model", device="cpu")):
        assert {(w.requires_grad, w.dtype) for w in each.parameters()} == {(True, torch.float), (False, torch.bfloat16)}
        assert each.eval().summarize(REVIEWS) == model.summarize(REVIEWS)


def test_the_command_line_fits_a_saved_model_further_without_its_backbone(llama, cli, refusal, tmp_path):
    backbone = shutil.copytree(llama, tmp_path / "backbone")
    data = write_lines(tmp_path / "data.jsonl", [example.to_json() for example in toy_examples(10)])
    run = "--data.train", data, "--trainer.max_epochs", 1, "--data.batch_size", 8, "--model.decoding.max_tokens", 8
    cli("fit", "--model", "aspectsum.Salas", "--model.backbone", "backbone", "--model.lora", "{}", *run)
    first = load("runs/model", device="cpu")
    assert (first.learning_rate, first.backbone) == (5e-4, str(backbone))
    backbone.rename("moved")
    cli("fit", "--ckpt_path", "runs/model")
    second = load("runs/model", device="cpu")
    assert log_probs(second).sum() > log_probs(first).sum()
    (tmp_path / "moved").rename(backbone)
    torch.testing.assert_close(load("runs/fit/version_1/checkpoints/best.ckpt").state_dict(), second.state_dict())
    assert "trained with model.lora" in refusal("fit", "--ckpt_path", "runs/model", "--model.lora.r", 4)


def test_a_checkpoint_asks_for_its_revision_and_refuses_other_weights(llama, tmp_path, monkeypatch):
    folders, asked = [llama], []
    found = lambda name, revision=None: asked.append(revision) or hub.ModelFolder(folders[-1], "abc")  # noqa: E731
    monkeypatch.setattr(hub, "fetch", found)
    fit(adapted("someone/model", checker=None)).save_checkpoint(tmp_path / "a.ckpt")
    folders.append(save_tiny_decoder(tmp_path / "other", initializer_range=0.1))
    with pytest.raises(InputError, match="its weights have changed"):
        load(tmp_path / "a.ckpt")
    assert asked[-1] == "abc"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lora": {"alpha": 4}}, "Did you mean 'lora_alpha'"),
        ({"lora": {"r": 0}}, "at least 1"),
        ({"lora": {"target_modules": ["nowhere"]}}, "does not fit this backbone"),
        ({"lora": {"target_modules": ["lm_head"]}}, "cannot adapt the embeddings"),
        ({"frozen_precision": "bf16"}, "Set lora too"),
        ({"frozen_precision": "bf16", "lora": {"modules_to_save": ["norm"]}}, "is not frozen"),
    ],
    ids=["field", "rank", "target", "head", "no lora", "not frozen"],
)
def test_a_setting_that_cannot_work_is_refused(llama, settings, message):
    with pytest.raises(InputError, match=message):
        prepared(Salas(llama, **settings))


def test_a_stored_adapter_names_no_module_to_import(llama, tmp_path):
    model = prepared(adapted(llama))
    stored = json.loads(model.assets["lora"])
    stored["config"] |= {"megatron_config": {"a": 1}, "megatron_core": "this"}
    model.assets["lora"] = json.dumps(stored)
    model.save(tmp_path)
    with pytest.raises(InputError, match="lora has no field 'megatron_config'"):
        load(tmp_path)
