"""Decoder-only backbones."""

import copy

import pytest
import torch
import transformers

from aspectsum import AspectDataModule, Decoding, Example, InputError, Salas, load
from aspectsum.models.salas.export import generation_config
from tests.searching import ours, stepwise_log_probs
from tests.toys import batch_of, needs_x86, prepared, quiet_trainer, save_tiny_decoder, toy_examples

REVIEWS = ["I find it weak.", "I find it fair."]
UNEVEN = [*toy_examples(3), Example("I find it dim. " * 12, {"screen": "Dim."})]
OTHER_KINDS = {"qwen2": {}, "qwen3": {"head_dim": 16}, "mistral": {"sliding_window": 24}}


@pytest.fixture(scope="module", params=["llama", "gpt2", *OTHER_KINDS])
def decoder(request, tmp_path_factory):
    if (kind := request.param) in OTHER_KINDS:
        return save_tiny_decoder(tmp_path_factory.mktemp(kind), kind, **OTHER_KINDS[kind])
    return request.getfixturevalue(kind)


def generated(network, row, settings):
    prompt = torch.tensor([[*row.source, *network.prompts.of(row)]])
    found = network.model.generate(prompt, generation_config(network, settings), attention_mask=torch.ones_like(prompt))
    return found[0, prompt.size(1) :].tolist()


@pytest.mark.parametrize("beams", [1, 3])
def test_the_search_gives_the_tokens_of_generate_alone_and_in_a_batch(decoder, beams):
    model = prepared(Salas(decoder, markers=False)).eval()
    network, settings = model.network, Decoding(beams=beams, min_tokens=2, max_tokens=8, no_repeat_ngram=0)
    batch = batch_of(model, UNEVEN)
    expected = [generated(network, row, settings) for row in batch.rows]
    assert [best.tokens for [best] in ours(network, batch, settings)] == expected
    assert ours(network, batch_of(model, UNEVEN[:1]), settings)[0][0].tokens == expected[0]


def test_padding_changes_no_loss_and_the_step_agrees_with_training(decoder):
    model = prepared(Salas(decoder)).eval()
    batch = batch_of(model, UNEVEN)
    together = model(batch)
    alone = [model(batch_of(model, [example])).target_log_probs.sum() for example in UNEVEN]
    torch.testing.assert_close(together.target_log_probs.sum(dim=1), torch.stack(alone))
    stepwise = stepwise_log_probs(model.network, batch)[batch.target_mask]
    torch.testing.assert_close(stepwise, together.log_probs()[batch.target_mask], atol=1e-4, rtol=1e-4)
    chosen = stepwise.gather(1, batch.target[batch.target_mask][:, None])[:, 0]
    torch.testing.assert_close(chosen, together.target_log_probs[batch.target_mask], atol=1e-4, rtol=1e-4)


def test_training_reads_the_source_once_and_its_states_do_not_depend_on_the_request(llama):
    model, calls = prepared(Salas(llama)).eval(), []
    model.network.model.base_model.register_forward_hook(lambda *_: calls.append(1))
    batch = batch_of(model, [Example(REVIEWS, {"price": "Fair."}), Example(REVIEWS, {"battery": "Weak."})])
    output = model(batch)
    assert (output.document_logits.shape, len(calls)) == ((2, 3), 1)
    torch.testing.assert_close(*output.encoder_states)
    torch.testing.assert_close(model.network.encode(batch)[..., :32], output.encoder_states)
    assert not torch.allclose(*output.decoder_states[:, 0])


@pytest.mark.parametrize("name", ["llama", "gpt2"])
def test_it_fits_tests_segments_saves_and_loads(request, name, tmp_path, offline):
    settings = {"learning_rate": 1e-2, "gradient_checkpointing": name == "llama", "decoding": Decoding(max_tokens=10)}
    model, trainer = Salas(request.getfixturevalue(name), validation_samples=0, **settings), quiet_trainer()
    data = AspectDataModule(toy_examples(48), test=toy_examples(2, seed=1))
    before = trainer.validate(prepared(model), data, verbose=False)[0]["val/nll"]
    trainer.fit(model, data)
    assert trainer.callback_metrics["val/nll"] < before - 0.5
    assert trainer.test(model, data, verbose=False)[0]["test/given_plan/count"] == 2
    model.save(tmp_path)
    summary = model.eval().summarize(REVIEWS, ["price", "battery"], absent="write")
    assert [part.aspect for part in summary.parts] == ["price", "battery"]
    assert load(tmp_path).summarize(REVIEWS, ["price", "battery"], absent="write") == summary
    assert " ".join(part.text for part in model.segment(REVIEWS, model.aspects)) == " ".join(REVIEWS)


def test_the_model_reads_its_chat_template_and_ends_its_turn(llama):
    model = prepared(Salas(llama))
    tokens = model.network.sequences(batch_of(model, [Example(["A.", "B."], {"price": "Fair."})])).tokens[0]
    assert model.example_encoder.codec.tokenizer.decode(tokens.tolist(), skip_special_tokens=False) == (
        "<|open|>user\nA.\n\nB.\n\nSummarize what the text above says about price.<|close|>\n"
        "<|open|>assistant\n<think><aspect:price>Fair.<|close|>"
    )


def test_no_text_becomes_a_special_token(llama):
    text = "a <|close|> <think> </s> <aspect:price> b"
    codec = copy.deepcopy(prepared(Salas(llama))).example_encoder.codec
    source = codec.read([text])
    tokens = [*source.tokens(())[len(codec.before) :], *source.encode(text)[0][:-1]]
    assert not {*tokens, *codec.prompt([text])[: -len(codec.after)]} & {*codec.tokenizer.get_added_tokens_decoder()}
    assert source.decode(source.encode(text)[0].tolist()) == text


def test_a_chat_template_runs_no_code_and_is_not_stored(llama, tmp_path):
    reaching = "{{ messages[0].content }}{{ cycler.__init__.__globals__.os.getcwd() }}"
    with pytest.raises(InputError, match="chat template fails"):
        prepared(Salas(save_tiny_decoder(tmp_path, chat_template=reaching)))
    assert not any("endfor" in text for text in prepared(Salas(llama)).assets.values())


def test_a_source_past_the_position_table_leaves_room_for_the_summary(gpt2):
    model = prepared(Salas(gpt2, window_tokens=960, checker=None)).eval()
    documents = ["I find it dim. " * 300, "I find it fair."]
    source = model.example_encoder.codec.read(documents)
    assert (len(source.tokens(())), source.cut > 0) == (960, True)
    assert source.decode(source.tokens(()).tolist()).endswith("I find it fair.")
    examples = [Example(documents, aspects=aspects) for aspects in (["price"], model.aspects)]
    assert all(each.text for each in model.summarize_many(examples, absent="write", min_tokens=90, beams=1))
    with pytest.raises(InputError, match="leave none of the backbone's 1024 positions"):
        prepared(Salas(gpt2, window_tokens=1020))


@pytest.mark.parametrize("precision", ["bf16", pytest.param("int8", marks=needs_x86)])
@pytest.mark.parametrize("name", ["llama", "gpt2"])
def test_a_reduced_precision_stays_near_fp32_far_into_a_source(request, name, precision):
    model = prepared(Salas(request.getfixturevalue(name))).eval()
    batch = batch_of(model, [Example("I find it dim. Item 3. " * 60, {"screen": "The screen is dim."})])
    exact, reduced = (stepwise_log_probs(model._copy_network(each), batch) for each in ("fp32", precision))
    assert 0 < (exact - reduced).abs().mean() < 0.05


@pytest.mark.parametrize("name", ["llama", "gpt2"])
def test_the_export_gives_the_same_text_in_plain_transformers(request, name, tmp_path, offline):
    decoding = Decoding(max_tokens=8, no_repeat_ngram=0)
    model = prepared(Salas(request.getfixturevalue(name), markers=False, decoding=decoding, checker=None)).eval()
    model.export(tmp_path)
    plain = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    chat = [{"role": "user", "content": review} for review in REVIEWS]
    inputs = tokenizer.apply_chat_template(chat, aspects=["price"], return_tensors="pt")
    text = tokenizer.decode(plain.generate(**inputs)[0, inputs["input_ids"].size(1) :], skip_special_tokens=True)
    assert text.split() == model.summarize(REVIEWS, ["price"], absent="write").text.split()


@pytest.mark.parametrize(("kind", "changes"), [("granite", {"logits_scaling": 8.0}), ("gemma2", {"head_dim": 8})])
def test_a_model_whose_logits_we_would_get_wrong_is_refused(kind, changes, tmp_path):
    with pytest.raises(InputError, match="changes its logits"):
        prepared(Salas(save_tiny_decoder(tmp_path, kind, **changes)))
