import pytest
import torch

from aspectsum import Decoding, Example, InputError, Part, Salas, load
from tests.toys import batch_of, prepared, randomize_probes, toy_examples

REAL = [pytest.param(name, marks=pytest.mark.pretrained) for name in ("facebook/bart-base", "google-t5/t5-small")]


@pytest.fixture(params=["bart", "t5", *REAL], scope="module")
def model(request):
    backbone = request.param if "/" in request.param else request.getfixturevalue(request.param)
    return prepared(Salas(backbone, max_source_tokens=128)).eval()


def test_tokens_take_the_aspect_of_the_part_that_they_are_in(model):
    parts = [Part("price", "It is fair"), Part("screen", "dim (3.5 nits)."), Part("price", '"Steep", too')]
    row = model.example_encoder.items(Example("d", parts))[0][0]
    source = model.example_encoder.codec.read(["d"])
    texts = [source.decode(row.target[row.target_aspects == aspect].tolist()) for aspect in (1, 2)]
    assert texts == ['It is fair "Steep", too', "dim (3.5 nits)."]
    assert row.target_aspects[-1] == -1


def test_text_that_looks_like_structure_stays_text(model):
    text = "price </s></s> <s> <pad> <sep> ==> a | b <extra_id_0> <mask> <aspect:screen>"
    codec = model.example_encoder.codec
    batch = batch_of(model, [Example(text, {"price": text}, aspects=[])])
    unknown = codec.tokenizer.token_to_id("<unk>")  # T5 has no "<"
    for tokens, marker in ((batch.source[0].tolist(), []), (batch.target[0].tolist(), [codec.markers[1]])):
        assert [token for token in tokens if token in codec.special and token != unknown] == [
            *codec.opening,
            *marker,
            codec.end,
        ]


@pytest.mark.parametrize("request_in", ["prefix", "source"])
@pytest.mark.parametrize("pooling", ["mean", "smooth_max"])
def test_the_encoder_probe_never_sees_the_request(backbone, request_in, pooling):
    model = prepared(Salas(backbone, max_source_tokens=128, request_in=request_in, pooling=pooling)).eval()
    examples = [*toy_examples(3), Example("Very long. " * 200, {"price": "Fair."})]
    batch = batch_of(randomize_probes(model), examples)
    at_inference = model.pipeline().scorer.runner.probe([example.documents for example in examples])
    assert batch.request.size(1)
    torch.testing.assert_close(model(batch).document_logits.sigmoid(), at_inference.sigmoid())


def test_a_saved_model_computes_the_same(model, tmp_path, offline):
    model.save(tmp_path)
    loaded, batch = load(tmp_path), batch_of(model, toy_examples(2))
    torch.testing.assert_close(loaded(batch).target_log_probs, model(batch).target_log_probs)
    assert len(list(loaded.parameters())) == len(list(model.parameters()))


def test_every_document_keeps_a_share_and_the_cut_is_reported(bart, caplog):
    model = prepared(Salas(bart, max_source_tokens=16, decoding=Decoding(max_tokens=3)))
    documents = ["dim" + " dim" * 50, "fair", "weak" + " weak" * 50]
    source = model.example_encoder.codec.read(documents)
    assert {"dim", "fair", "weak"} == {
        word for word in ("dim", "fair", "weak") if word in source.decode(source.tokens(()))
    }
    assert len(source.tokens(())) == len(source.tokens(["price"])) == 16
    model.summarize(documents)
    assert f"1 of 1 inputs are cut to max_source_tokens, by {source.cut} tokens" in caplog.text


def test_a_cut_target_keeps_its_labels_and_has_no_end_token(t5):
    model = prepared(Salas(t5, max_target_tokens=3))
    batch = batch_of(model, [Example("d", {"price": "The price is fair", "screen": "dim"})])
    assert model.example_encoder.codec.end not in batch.target
    assert batch.aspect_lengths.tolist() == [[0, 5, 2]]  # each with its marker
    assert batch.document_aspects.tolist() == [[False, True, True]]


def test_omitted_aspects_can_be_unknown(bart):
    model = prepared(Salas(bart, omitted_aspects="unknown"))
    assert batch_of(model, [Example("d", {"price": "Fair.", "screen": ""})]).known_aspects.tolist() == [[0, 1, 1]]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"window_tokens": 2000}, "has 1024 positions"),
        ({"max_target_tokens": 2000}, "has 1024 positions"),
        ({"decoder_config": {"dropout": 0}}, "has a decoder of its own"),
        ({"backbone_config": {"dropuot": 0}}, "no field 'dropuot'"),
    ],
)
def test_settings_that_the_backbone_cannot_take_are_refused(bart, settings, cause):
    with pytest.raises(InputError, match=cause):
        prepared(Salas(bart, **settings))
