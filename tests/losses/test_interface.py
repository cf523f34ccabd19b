"""What a loss can ask for beyond the tokens and the states, from every kind of network."""

import copy
import datetime

import numpy as np
import pytest
import torch

from aspectsum import AspectDataModule, Example, InputError, PointerGenerator, Salas, read_examples
from aspectsum.data import write_examples
from aspectsum.data.batches.batch import collate
from aspectsum.models.salas.backbone import Backbone
from tests.toys import batch_of, prepared, toy_examples, write_lines

EXAMPLES = [
    Example(["I find it dim. I find it weak.", "Item 3."], {"screen": "It is dim.", "battery": "It is weak."}),
    Example("I find it fair.", {"price": "The price is fair."}, extra={"weight": 2}),
]


@pytest.fixture(params=["pointer", "bart", "t5", "led", "llama", "gpt2"])
def model(request):
    if request.param == "pointer":
        return prepared(PointerGenerator(continuation=False))
    return prepared(Salas(request.getfixturevalue(request.param), max_target_tokens=30)).eval()


def text_by_sentence(model, batch, row):
    """What the tokens of each sentence of a row spell."""
    source = model.example_encoder.codec.read(batch.examples[row].documents)
    indices = range(len(batch.sentences[row]))
    return [source.decode(batch.source[row][batch.source_sentences[row] == index].tolist()) for index in indices]


def test_each_source_token_knows_its_sentence(model):
    batch = batch_of(model, EXAMPLES)
    assert batch.sentences[0] == text_by_sentence(model, batch, 0) == ["I find it dim.", "I find it weak.", "Item 3."]
    assert batch.sentences[-1] == text_by_sentence(model, batch, -1) == ["I find it fair."]
    assert (batch.source_sentences[~batch.source_mask] == -1).all()
    assert (batch.examples[-1].extra, batch.references[-1]) == ({"weight": 2}, EXAMPLES[1].summary)


def test_the_sentences_are_those_that_the_row_reads(bart):
    """A request in the source leaves room for less of it, unless training has dropped that request."""
    model = prepared(Salas(bart, markers=False, max_source_tokens=22, window_tokens=16, long_input="start"))
    example = Example(
        "I find it dim. I find it weak. I find it fair. I find it steep. Item 3.", {"price": "Fair.", "screen": "Dim."}
    )
    [[row]] = model.example_encoder.items(example)
    batch = collate([row, row.without_request()])
    assert len(batch.sentences[0]) < len(batch.sentences[1]) < 5
    for number in range(2):
        *whole, last = text_by_sentence(model, batch, number)
        assert whole == batch.sentences[number][:-1]
        assert batch.sentences[number][-1].startswith(last)


def test_attention_is_a_distribution_over_the_source_whatever_the_batch(model):
    batch, alone = batch_of(model, EXAMPLES), batch_of(model, EXAMPLES[1:])
    attention, expected = model(batch).attention, model(alone).attention[0]
    assert attention.shape == (*batch.target.shape, batch.source.size(1))
    torch.testing.assert_close(attention.sum(dim=-1)[batch.target_mask], torch.ones(batch.counts["tokens"]))
    torch.testing.assert_close(attention[-1, : len(expected), : expected.size(1)], expected, atol=1e-5, rtol=1e-4)
    attention[0, 1, 1].backward()
    assert any(weight.grad is not None and weight.grad.any() for weight in model.network.parameters())


def test_packed_attention_is_that_of_transformers_in_every_layer(backbone):
    packed = prepared(Salas(backbone))
    padded = copy.deepcopy(packed)
    padded.network = Backbone(padded.network.model, padded.example_encoder.codec)
    for stack in (padded.network.model.get_encoder(), padded.network.model.get_decoder()):
        stack.config._attn_implementation = "eager"
    batch = batch_of(packed, EXAMPLES)
    for layer in (0, 1):
        found = (each(batch).attention_heads(layer).transpose(1, 2)[batch.target_mask] for each in (packed, padded))
        torch.testing.assert_close(*found)
    assert padded.network.model.training


def test_a_candidate_scores_as_it_would_as_the_reference(model):
    other = {"price": "The price is steep, I find."}
    batch, as_reference = batch_of(model, EXAMPLES), batch_of(model, [Example("I find it fair.", other)])
    output, weights = model(batch), list(model.network.parameters())
    scores = output.score([[]] * (len(batch) - 1) + [[other, other["price"], EXAMPLES[1].summary]])
    expected = model(as_reference).target_log_probs[0].mean()
    reference = output.target_log_probs[-1].sum() / batch.target_mask[-1].sum()
    assert not len(scores[0])
    torch.testing.assert_close(scores[-1], torch.stack([expected, expected, reference]))
    gradients = (torch.autograd.grad(each, weights, materialize_grads=True) for each in (scores[-1][0], expected))
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_scoring_does_not_encode_the_source_again(bart, monkeypatch):
    model = prepared(Salas(bart, view="per_aspect"))
    batch = batch_of(model, EXAMPLES[:1])
    output = model(batch)
    monkeypatch.delattr(Backbone, "encode")
    whole = output.score([[EXAMPLES[0].summary, ""]] * 2)  # each row takes its aspect's part of a whole summary
    means = output.target_log_probs.sum(dim=1) / batch.target_mask.sum(dim=1)
    torch.testing.assert_close(torch.stack(whole)[:, 0], means)
    with pytest.raises(InputError, match="a list of summaries for each of the batch's 2 rows"):
        output.score(["It is dim.", "It is weak."])


def test_tokenize_gives_the_tokens_that_a_word_has_inside_the_target(model):
    batch = batch_of(model, EXAMPLES)
    tokens = batch.tokenize([""] * (len(batch) - 1) + ["is fair"])
    assert (tokens[0] == -1).all()
    assert len(tokens[-1]) == 2
    assert tokens[-1].tolist() in batch.target[-1].unfold(0, 2, 1).tolist()


def test_other_keys_and_columns_are_extra_fields(tmp_path):
    lines = write_lines(tmp_path / "a.jsonl", [{"documents": "Text.", "summary": "Short.", "Candidates": ["A", "B"]}])
    assert read_examples(lines)[0].extra == {"candidates": ["A", "B"]}
    (tmp_path / "a.csv").write_text("id,document,aspect,summary,stars\n1,Dim.,screen,Dim.,2\n1,Fair.,price,Fair.,5\n")
    assert read_examples(tmp_path / "a.csv")[0].extra == {"stars": ["2", "5"], "aspect": ["screen", "price"]}
    extra = {"summary": np.arange(2), "day": datetime.date(2020, 1, 2)}
    write_examples(lines, [Example("Text.", extra=extra)])
    assert read_examples(lines)[0].extra == {"summary": [0, 1], "day": "2020-01-02"}


def test_rows_from_the_cache_on_disk_know_their_text_too(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path)
    write_examples(path := tmp_path / "a.jsonl", [*EXAMPLES, *toy_examples(3)])
    model = prepared(PointerGenerator())
    splits = (AspectDataModule(path, val_share=0, in_memory_mb=size) for size in (0, 200))
    stored, plain = (collate([item[0] for item in s.encoded("train", model.example_encoder).items]) for s in splits)
    assert (stored.references, stored.sentences) == (plain.references, plain.sentences)
    assert stored.examples[2].extra == {"weight": 2}
