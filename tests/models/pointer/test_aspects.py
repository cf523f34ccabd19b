"""What a trained pointer-generator does with a request."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from aspectsum import AspectDataModule, Example, InputError, Part, PointerGenerator, Salas
from aspectsum.data import write_examples
from aspectsum.data.scored import ScoredText
from aspectsum.mechanisms import DecoderAttention, EncoderAttention, SourceFactors
from aspectsum.pipeline import TopSentences
from tests.toys import needs_x86, prepared, quiet_trainer, topic_examples

TEXT = "Goal match team. Chip cable phone. Team goal coach."


def fitted(mechanism, **settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "embedding_size": 16, "attention_size": 16}
    model = PointerGenerator([mechanism], learning_rate=0.02, probe_learning_rate=0.05, **sizes, **settings)
    quiet_trainer(max_epochs=6).fit(model, AspectDataModule(topic_examples(500), batch_size=32))
    return model.eval()


@pytest.fixture(scope="module", params=[DecoderAttention, EncoderAttention, SourceFactors])
def model(request):
    return fitted(request.param())


def test_the_output_follows_both_the_source_and_the_aspect(model):
    def write(text, aspect):
        return model.summarize(text, aspect, absent="write").text

    assert write("Goal match team. Chip cable phone.", "sport") == "Goal match team."
    assert write("Goal match team. Chip cable phone.", "tech") == "Chip cable phone."
    assert write("Coach team goal. Chip cable phone.", "sport") == "Coach team goal."


def test_segment_extract_and_detect(model):
    assert [part.aspect for part in model.segment("Goal match team. Chip cable phone.")] == ["sport", "tech"]
    summary = model.extract(["Goal match team.", "Chip cable phone."], ["tech", "food"])
    assert (summary.parts, summary.absent) == ([Part("tech", "Chip cable phone.")], ["food"])
    assert [aspect for aspect, score in model.detect(TEXT).items() if score > 0.5] == ["sport", "tech"]
    assert [part.aspect for part in model.summarize(TEXT).parts] == ["sport", "tech"]


def test_the_encoder_runs_once_for_all_aspects_unless_it_reads_the_request(model, monkeypatch):
    rows, encode = [], type(model.network).encode
    monkeypatch.setattr(
        type(model.network), "encode", lambda self, batch: rows.append(len(batch)) or encode(self, batch)
    )
    model.summarize(TEXT, ["sport", "tech"])
    assert rows == ([1, 2] if model.network.reads_request else [1])


def test_a_document_past_the_source_limit_is_segmented_to_its_end(model, monkeypatch):
    monkeypatch.setattr(model.example_encoder.codec, "max_source_tokens", 9)
    parts = model.segment("Goal match team. Chip cable phone. " * 5, ["sport", "tech"])
    assert [part.aspect for part in parts] == ["sport", "tech"] * 5


def test_without_the_probe_detection_comes_from_the_segments():
    model = fitted(EncoderAttention(), losses={"document_aspects": None})
    assert model.detect(TEXT) == pytest.approx({"food": 0, "sport": 2 / 3, "tech": 1 / 3})
    assert [part.aspect for part in model.summarize(TEXT).parts] == ["sport", "tech"]


def test_the_commands(model, cli):
    model.save("model")
    Path("a.txt").write_text("Goal match team. Chip cable phone.")
    assert cli("segment", "model", "a.txt").out == "sport: Goal match team.\ntech: Chip cable phone.\n"
    assert json.loads(cli("segment", "model", "a.txt", "--json").out)[1] == {
        "aspect": "tech",
        "text": "Chip cable phone.",
    }
    assert cli("summarize", "model", "a.txt", "--extract", "--aspect", "tech").out == "tech: Chip cable phone.\n"
    write_examples("test.jsonl", topic_examples(20, seed=1))
    cli("test", "--ckpt_path", "model", "--data.test", "test.jsonl")
    scores = json.loads(Path("runs/test/version_0/scores.json").read_text())
    assert scores["given_plan/on_aspect"] > 0.9
    assert scores["segmentation/present/sentence_accuracy"] >= scores["segmentation/all/sentence_accuracy"] > 0.5


@pytest.mark.parametrize("precision", ["bf16", pytest.param("int8", marks=needs_x86)])
def test_a_lower_precision_decodes(model, precision):
    assert model.summarize(TEXT, "tech", precision=precision).text == model.summarize(TEXT, "tech").text


@pytest.mark.parametrize("input_feeding", [False, True])
def test_mixed_precision_fits_and_tests(input_feeding):
    data = AspectDataModule(topic_examples(20), test=topic_examples(4))
    model, trainer = PointerGenerator(input_feeding=input_feeding), quiet_trainer(precision="bf16-mixed")
    trainer.fit(model, data)
    assert trainer.callback_metrics["val/nll"].isfinite()
    assert trainer.test(model, data, verbose=False)[0]["test/given_plan/count"] == 4


def test_a_model_that_cannot_segment_says_which_can(bart):
    for model in (
        prepared(Salas(bart, losses={"document_aspects": None, "consistency": None})),
        prepared(PointerGenerator([])),
    ):
        with pytest.raises(InputError, match="a PointerGenerator with an aspect mechanism"):
            model.segment("A text.")


SCORED = ScoredText(
    ["one two three", "four", "five six"],
    ["a", "b"],
    [np.array([[0.5, 0.4], [0.5, 0.4], [0.0, 0.9]]), np.array([[0.4, 0.8]]), np.array([[0.9, 0.1], [0.9, 0.1]])],
)


def test_a_sentence_takes_its_commonest_word_label_and_not_its_highest_mean():
    assert [part.aspect for part in SCORED.segment()] == ["a", "b", "a"]
    assert SCORED.sentence_labels(["b"]) == ["b"] * 3


def extract(text, **settings):
    return " ".join(text.sentences[index] for index in TopSentences(**settings).select(text, "a", None))


def test_extraction_ranks_by_mean_word_score_and_keeps_the_source_order():
    assert extract(SCORED, max_words=3, fill=True) == "four five six"
    assert extract(SCORED, max_words=100, fill=False) == "one two three five six"
    assert extract(SCORED, max_words=1, fill=False) == "five six"


def test_each_chinese_character_is_a_word_of_an_extract():
    scored = ScoredText(["电池很好", "屏幕很亮"], ["a"], [np.ones((4, 1)), np.zeros((4, 1))])
    assert extract(scored, max_words=7, fill=True) == "电池很好"


def test_the_joint_view_writes_one_sequence():
    model = prepared(PointerGenerator(view="joint"))
    assert len(model.example_encoder.items(Example("d", {"price": "x", "screen": "y"}))) == 1
    assert len(model.summarize("A text.", ["price", "screen"]).parts) == 1


def test_a_sentence_longer_than_the_budget_has_a_score_for_each_word():
    scored = prepared(PointerGenerator(max_source_tokens=10)).score_words("word " * 25, ["price"])
    assert [own.shape for own in scored.scores] == [(25, 1)]


def test_the_default_mechanism_serves_summaries_without_labels():
    examples = [Example(example.documents, example.documents[0]) for example in topic_examples(20)]
    model = PointerGenerator(losses={"document_aspects": None})
    quiet_trainer().fit(model, AspectDataModule(examples))
    assert [part.aspect for part in model.eval().summarize(TEXT).parts] == [None]
