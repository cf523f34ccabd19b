"""Each backbone trains, follows a request, is saved and is exported."""

import json

import pytest
import torch
import transformers

from aspectsum import AspectDataModule, Decoding, Example, InputError, Salas, load
from aspectsum.data import ACLSum, WikiAsp
from tests.searching import stepwise_log_probs
from tests.toys import batch_of, prepared, quiet_trainer, toy_examples

REVIEWS = ["I find it weak.", "I find it fair."]


def make(request, name, **settings):
    decoder = {"decoder_config": {"decoder_layers": 2}} if name in ("bert", "longformer") else {}
    return Salas(request.getfixturevalue(name), **decoder, **settings)


@pytest.fixture(params=["bart", "t5", "led", "bert", "longformer"])
def name(request):
    return request.param


def test_it_fits_tests_saves_and_loads(request, name, tmp_path, offline):
    model, trainer = make(request, name, learning_rate=1e-2, decoder_learning_rate=1e-2), quiet_trainer()
    data = AspectDataModule(toy_examples(64), test=toy_examples(3, seed=1))
    before = trainer.validate(prepared(model), data, verbose=False)[0]["val/nll"]
    trainer.fit(model, data)
    assert trainer.callback_metrics["val/nll"] < before - 0.5
    assert trainer.test(model, data, verbose=False)[0]["test/given_plan/count"] == 3
    model.save(tmp_path)
    summary = model.eval().summarize(REVIEWS, ["price", "battery"], absent="write")
    assert [part.aspect for part in summary.parts] == ["price", "battery"]
    assert load(tmp_path).summarize(REVIEWS, ["price", "battery"], absent="write") == summary


def test_padding_changes_no_loss_and_the_step_agrees_with_training(request, name):
    model = prepared(make(request, name, window_tokens=16, request_in="source")).eval()
    examples = [*toy_examples(3), Example("I find it dim. " * 12, {"screen": "Dim."})]
    batch = batch_of(model, examples)
    together = model(batch)
    alone = [model(batch_of(model, [example])).target_log_probs.sum() for example in examples]
    torch.testing.assert_close(together.target_log_probs.sum(dim=1), torch.stack(alone))
    stepwise = stepwise_log_probs(model.network, batch)[batch.target_mask]
    torch.testing.assert_close(stepwise, together.log_probs()[batch.target_mask], atol=1e-4, rtol=1e-4)


def test_a_source_past_the_position_table_is_read_whole(request, name):
    model = prepared(make(request, name, decoding=Decoding(max_tokens=4)))
    text = "I find it dim. " * 500
    source = model.example_encoder.codec.read([text])
    assert (source.cut, len(source.tokens(())) > model.network.window) == (0, True)
    assert model.summarize(text).text


@pytest.mark.parametrize("name", ["led", "longformer"])
def test_a_sparse_encoder_has_global_attention(request, name):
    model = prepared(make(request, name)).eval()
    texts = (f"{'I find it dim. ' * 9}I find it {last}." for last in ("fair", "weak"))
    first_states = model(batch_of(model, [Example(text, {"price": "x"}) for text in texts])).encoder_states[:, 0]
    assert not torch.equal(*first_states)  # the two differ only far beyond the local window


def test_a_fresh_decoder_has_its_own_learning_rate(request):
    model = prepared(make(request, "bert", learning_rate=1e-5, decoder_learning_rate=1e-3))
    trainer = quiet_trainer(max_steps=1)
    trainer.fit(model, AspectDataModule(toy_examples(4), val_share=0))
    rates = {weight: group["initial_lr"] for group in trainer.optimizers[0].param_groups for weight in group["params"]}
    assert {rates[weight] for weight in model.network.model.encoder.parameters()} == {1e-5}
    assert {rates[weight] for weight in model.network.model.decoder.parameters()} == {1e-3}


def test_the_export_gives_the_same_text_in_plain_transformers(request, name, tmp_path, offline):
    model = prepared(make(request, name, markers=False, decoding=Decoding(max_tokens=12))).eval()
    model.export(tmp_path / "plain")
    plain = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "plain")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "plain")
    [tokens] = plain.generate(**tokenizer(REVIEWS[0], return_tensors="pt"))
    assert tokenizer.decode(tokens, skip_special_tokens=True).split() == model.summarize(REVIEWS[0]).text.split()
    with pytest.raises(InputError, match="not empty"):
        model.export(tmp_path)


@pytest.mark.pretrained
def test_the_published_bert_gets_a_decoder():
    model = prepared(Salas("google-bert/bert-base-uncased", decoder_config={"decoder_layers": 1}))
    summary = model.summarize(REVIEWS, ["price", "battery"], absent="write", max_tokens=5, beams=1)
    assert [part.aspect for part in summary.parts] == ["price", "battery"]


@pytest.mark.parametrize("corpus", ["wikiasp", "aclsum"])
def test_salas_runs_on_the_published_files(corpus, real_data, bart):
    train = WikiAsp(real_data / corpus, "Plant", "train") if corpus == "wikiasp" else ACLSum(real_data / corpus, "val")
    model = Salas(bart, max_source_tokens=256, window_tokens=128, decoding=Decoding(max_tokens=24, beams=1))
    data, trainer = AspectDataModule(train, test=train, test_sample=2, val_share=0), quiet_trainer(max_steps=1)
    trainer.fit(model, data)
    assert trainer.test(model, data, verbose=False)[0]["test/given_plan/count"] == 2


def test_text_stays_text_and_comes_back_as_it_was(request, name):
    codec = prepared(make(request, name)).example_encoder.codec
    source = codec.read(["a [SEP] [CLS] </s> <aspect:price> b"])
    assert [token for token in source.tokens(()) if token in codec.special] == [*codec.opening, codec.end]
    if name != "bert":  # its tokenizer keeps neither case nor spacing
        assert source.decode(source.encode("Dr. O'Neil's")[0].tolist()) == "Dr. O'Neil's"


def test_a_saved_configuration_names_no_code(bart, tmp_path, offline):
    prepared(Salas(bart)).save(tmp_path)
    fields = json.loads((tmp_path / "backbone.json").read_text())
    (tmp_path / "backbone.json").write_text(json.dumps(fields | {"attn_implementation": "nobody/kernel"}))
    assert load(tmp_path).summarize(REVIEWS, max_tokens=3).text
