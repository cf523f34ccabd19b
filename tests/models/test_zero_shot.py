"""ZeroShot on small random models, which know words but no meanings, and on the default pretrained ones."""

import copy
import json
import re
import shutil
from importlib import resources
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from aspectsum import AspectDataModule, Example, InputError, Part, Summary, ZeroShot, load
from aspectsum.data.grounding import quotations
from aspectsum.pipeline import Writer
from aspectsum.pipeline.tagging import text_models
from aspectsum.pipeline.tagging.text_models import SentenceEncoder
from tests.toys import quiet_trainer

REVIEWS = [
    "The battery was good but the screen was bad.",
    "",
    "  The <b>battery</b> was bad. The battery was bad. We stayed for three nights in May.",
]
LABELLED = [
    Example(f"The {word} zorb was good. Item {n}.", {"battery": f"The {word} zorb was good."}, id=str(n))
    for n, word in enumerate(["battery"] * 6)
] + [Example("The screen was bad.", {"screen": "The screen was bad."}, id=f"s{n}") for n in range(6)]


def save_bert(folder, model_class, **settings):
    """With no layer and no positions, a text's embedding is the mean of its words' random vectors."""
    glossary = (resources.files("aspectsum.pipeline.tagging") / "glossary.yaml").read_text("utf-8")
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "zorb",
        *sorted(set(re.findall(r"\w+|\S", glossary.lower()))),
    ]
    sizes = {"hidden_size": 128, "num_hidden_layers": 0, "num_attention_heads": 1, "intermediate_size": 8}
    torch.manual_seed(0)
    model = model_class(transformers.BertConfig(vocab_size=len(words), **sizes | settings))
    embeddings = model.base_model.embeddings
    for table in (embeddings.position_embeddings, embeddings.token_type_embeddings):
        table.weight.data.zero_()
    if hasattr(model, "classifier"):
        model.classifier.bias.data[0] = 100
    model.save_pretrained(folder)
    transformers.BertTokenizer({word: id for id, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)


def save_classifier(folder, *labels):
    """It always answers with the first label."""
    return save_bert(folder, transformers.BertForSequenceClassification, id2label=dict(enumerate(labels)))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_bert(tmp_path_factory.mktemp("encoder"), transformers.BertModel)


@pytest.fixture(scope="module")
def gloomy(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("sentiment"), "Negative", "Neutral", "Positive")


@pytest.fixture(scope="module")
def model(encoder, gloomy):
    return ZeroShot(["battery", "screen", "parking"], encoder, gloomy)


def test_clauses_are_tagged_and_documents_are_counted(model, offline):
    summary = model.summarize(REVIEWS)
    assert [tag.aspects for tag in summary.tags] == [("battery",), ("screen",), ("battery",), ("battery",), ()]
    assert [(part.aspect, part.mentions, part.positive, part.negative) for part in summary.parts] == [
        ("battery", 2, 0, 2),
        ("screen", 1, 0, 1),
    ]
    assert (summary.absent, summary.other_share) == (["parking"], 7 / 23)


def test_a_quotation_points_into_the_documents_as_they_were_passed(model):
    assert [tag.source.quote(REVIEWS) for tag in model.tag(REVIEWS)][1:3] == [
        "the screen was bad.",
        "The <b>battery</b> was bad.",
    ]
    [part] = model.summarize(REVIEWS, "screen").parts
    assert part.is_quotation
    assert [source.quote(REVIEWS) for source in part.sources] == [part.text]


def test_a_clause_does_not_run_into_the_next_quotation(model):
    reviews = ["The battery was good but the screen was bad.", "The battery was bad."]
    summary = model.extract(reviews, ["battery", "screen"])
    assert summary.parts[0].text == "The battery was good … The battery was bad."
    assert quotations(summary.parts[0], reviews) == ["The battery was good", "The battery was bad."]


def test_one_mention_is_not_hidden_by_many_other_reviews(model):
    [part] = model.summarize(["The screen was good."] * 300 + ["The parking was bad."], "parking").parts
    assert (part.text, part.mentions) == ("The parking was bad.", 1)


def test_an_input_does_not_depend_on_the_others_in_its_call(model):
    inputs = [Example(REVIEWS, aspects=["screen"]), Example(REVIEWS[0]), Example("<br>"), Example("The zorb was bad.")]
    together = model.summarize_many(inputs)
    for example, summary in zip(inputs, together, strict=True):
        alone = model.summarize(example.given, example.aspects)
        assert (summary.parts, summary.absent, summary.tags) == (alone.parts, alone.absent, alone.tags)
    assert {tag.aspects for tag in together[0].tags} == {(), ("screen",)}


@pytest.mark.parametrize(
    "seeds", [["zorb"], np.array(["zorb", "blick"]), "zorb, \ud83d", "how well the zorb does its job"]
)
def test_seeds_and_descriptions_hold_for_one_call(model, seeds):
    assert model.summarize("Zorb!", {"Gadget": seeds}).parts == [Part("Gadget", "Zorb!")]
    assert model.summarize("Zorb!", "Gadget").absent == ["Gadget"]


def test_a_repeated_name_keeps_all_its_seeds(model):
    assert model.summarize("Zorb!", {"Gadget": [], "gadget": ["zorb"]}).parts == [Part("Gadget", "Zorb!")]


def test_an_absent_aspect_can_be_written_with_no_mentions(model):
    [part] = model.summarize(REVIEWS, "parking", absent="write").parts
    assert (part.mentions, len(part.sources)) == (0, 1)


def test_detect_segment_and_extract_take_any_name(model):
    scores = model.detect(REVIEWS, ["Screen", "breakfast"])
    assert scores["Screen"] > 0.5 > scores["breakfast"]
    parts = model.segment("The price was bad. The zorb was good.", {"price": [], "gadget": ["zorb"]})
    assert [part.aspect for part in parts] == ["price", "gadget"]
    assert model.extract("The price was bad. The zorb was good.", {"gadget": ["zorb"]}).text == "The zorb was good."


def test_with_no_aspects_they_are_discovered(encoder):
    model, reviews = ZeroShot(None, encoder, None), ["The battery was bad."] * 3 + ["I like the zorb."] * 2
    assert model.discover(reviews) == {"battery": ["battery"], "zorb": ["zorb"]}
    assert [(part.aspect, part.mentions, part.positive) for part in model.summarize(reviews).parts] == [
        ("battery", 3, None),
        ("zorb", 2, None),
    ]
    assert (model.summarize(reviews, "battery").other_topics, model.aspects) == (("zorb",), [])


def test_discover_takes_a_column_with_empty_cells_and_refuses_a_whole_table(model):
    column = pd.Series(["The battery was bad.", None, float("nan")])
    assert model.discover(column) == {"battery": ["battery"]}
    with pytest.raises(InputError, match="must hold text"):
        model.discover(column.to_frame("review"))


def test_extract_says_when_no_aspect_was_discovered(encoder):
    with pytest.raises(InputError, match="No aspect was discovered"):
        ZeroShot(None, encoder, None).extract("5/5")


def test_a_language_that_the_classifier_lacks_has_no_polarity(model, encoder, gloomy):
    reviews = ["The screen was bad.", "Der Bildschirm war leider sehr schlecht."]
    assert [tag.polarity for tag in model.tag(reviews)] == ["negative", None]
    assert ZeroShot("screen", encoder, gloomy, languages=["en", "de"]).tag(reviews)[1].polarity == "negative"


def test_a_writer_reads_only_the_evidence(encoder):
    class Shout(Writer):
        def write(self, plans):
            return [Summary([Part(a, plan.sentences(a)[0].upper()) for a in plan.aspects]) for plan in plans]

    [part] = ZeroShot("screen", encoder, None, Shout(), checker=None).summarize(["Hello.", "The screen was bad."]).parts
    assert (part.text, part.is_quotation, part.mentions) == ("THE SCREEN WAS BAD.", False, 1)


def test_a_saved_folder_holds_its_models(encoder, gloomy, model, tmp_path, offline):
    copies = [shutil.copytree(folder, tmp_path / name) for name, folder in {"a": encoder, "b": gloomy}.items()]
    ZeroShot({"battery": [], "screen": None, "parking": ""}, *copies).save(tmp_path / "model")
    for folder in copies:
        shutil.rmtree(folder)
    assert load(tmp_path / "model").summarize(REVIEWS).to_json() == model.summarize(REVIEWS).to_json()


def test_a_model_that_has_been_used_can_be_copied(model):
    expected = model.summarize(REVIEWS)
    assert copy.deepcopy(model).summarize(REVIEWS) == expected


def test_the_name_zero_shot_gives_the_defaults_without_a_download(offline):
    assert load("zero-shot").init_args["encoder"] == ZeroShot().init_args["encoder"]


def test_test_needs_no_fit_and_leaves_the_model_as_it_was(encoder):
    model = ZeroShot(None, encoder, None)
    [scores] = quiet_trainer().test(model, AspectDataModule(test=LABELLED), verbose=False)
    assert (scores["test/given_plan/rouge1"], scores["test/detection/tags/micro_f1"]) == (100, 100)
    assert model.aspects == []


def test_predict_needs_no_fit(encoder):
    data = AspectDataModule(predict=[Example("The screen was bad.", aspects=["Screen"])])
    [[summary]] = quiet_trainer().predict(ZeroShot(None, encoder, None), data)
    assert summary.parts == [Part("Screen", "The screen was bad.")]


def test_fit_learns_seeds_that_a_checkpoint_keeps(encoder, tmp_path):
    model, trainer = ZeroShot("price", encoder, None), quiet_trainer()
    trainer.fit(model, AspectDataModule(LABELLED, val=LABELLED))
    trainer.save_checkpoint(tmp_path / "last.ckpt")
    reopened = load(tmp_path / "last.ckpt")
    assert reopened.aspects == ["price", "battery", "screen"]
    assert "zorb" in json.loads(reopened.assets["learned"])[1]["seeds"]
    assert reopened.tag("Zorb!")[0].aspects == ("battery",)


def test_fit_raises_a_threshold_above_texts_that_are_labelled_otherwise(encoder):
    passing = "We saw the screen on Monday."
    examples = [*LABELLED, *(Example(passing, {"battery": "Fine.", "screen": ""}, id=f"p{n}") for n in range(4))]
    model = ZeroShot("screen", encoder, None)
    assert model.summarize(passing).parts
    model.prepare(AspectDataModule(examples, val=examples))
    assert (model.summarize(passing, "screen").absent, model.summarize(REVIEWS, "screen").absent) == (["screen"], [])
    assert model.detect(passing)["screen"] < 0.5


def test_batches_give_what_sentence_transformers_gives(tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = save_bert(tmp_path, transformers.BertModel, num_hidden_layers=1)
    texts = ["Good.", "The room was bad.", "Bad.", "Good.", "room " * 20]
    expected = SentenceTransformer(folder, device="cpu").encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(SentenceEncoder(folder, "fp32")(texts), expected, atol=1e-3)
    np.testing.assert_allclose(SentenceEncoder(folder)(texts), expected, atol=1e-2)


def test_remembered_rows_are_bounded_and_a_large_call_releases_memory(encoder, monkeypatch):
    monkeypatch.setattr(text_models, "_REMEMBERED", 100)
    monkeypatch.setattr(text_models, "release_freed_memory", release := Mock(wraps=text_models.release_freed_memory))
    embed, texts = SentenceEncoder(encoder), [f"Room {n} was good." for n in range(600)]
    np.testing.assert_array_equal(embed(texts)[[0, -1]], embed([texts[0], texts[-1]]))
    assert (len(embed._rows), release.call_count) == (100, 1)


def test_an_encoder_cannot_name_code_to_import(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Module: ...")
    (folder / "modules.json").write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "mine.Module"}]))
    with pytest.raises(InputError, match=r"mine\.Module"):
        ZeroShot("screen", folder, None).tag("Hello.")
    assert not (tmp_path / "ran").exists()


def test_mistakes_are_named(model, encoder, tmp_path):
    with pytest.raises(InputError, match="'food' needs a list of seed words"):
        ZeroShot({"food": 3})
    with pytest.raises(InputError, match="None turns polarity off"):
        ZeroShot(sentiment=False)
    for languages in ("english", ["EN"], ["en", "ger"], []):
        with pytest.raises(InputError, match="ISO 639"):
            ZeroShot(languages=languages)
    with pytest.raises(InputError, match=r"(?s)no-encoder.*no-classifier"):
        ZeroShot("screen", tmp_path / "no-encoder", tmp_path / "no-classifier").tag(REVIEWS)
    with pytest.raises(InputError, match="no setting 'beams'"):
        model.summarize(REVIEWS, beams=2)
    with pytest.raises(InputError, match="labels are LABEL_0, LABEL_1"):
        ZeroShot("screen", encoder, save_classifier(tmp_path, "LABEL_0", "LABEL_1")).tag(REVIEWS)


@pytest.mark.pretrained
class TestDefaultModels:
    @pytest.fixture(scope="class")
    @classmethod
    def default(cls):
        return ZeroShot()

    @pytest.mark.parametrize(
        ("text", "expected"),
        [
            ("The food was great but the service was slow.", [(("food",), "positive"), (("service",), "negative")]),
            ("The lasagna looked lovely, but it was cold.", [(("food",), "positive"), (("food",), "negative")]),
            ("Excellent food and service.", [(("food", "service"), "positive")]),
            ("Breakfast starts at seven.", [(("food",), "neutral")]),
            ("My sister drove us there on Friday.", [((), "neutral")]),
            ("It needs recharging by lunchtime, which is hopeless.", [(("battery",), "negative")]),
            ("The suction is feeble.", [(("suction",), "negative")]),
        ],
    )
    def test_tags(self, default, text, expected):
        tags = default.tag(text, ["food", "service", "battery", "suction"])
        assert [(tag.aspects, tag.polarity) for tag in tags] == expected

    def test_news_is_about_its_own_subjects_and_no_hotel_aspect(self, default):
        news = "Ministers defended the postal service in parliament. The party leader saw little room for tax cuts."
        assert default.summarize(news, ["service", "rooms", "politics"]).absent == ["service", "rooms"]

    def test_a_recurring_complaint_follows_the_majority(self, default):
        complaints = ["The bed had bedbugs.", "We found bedbugs in the bed.", "There were bedbugs in our room."]
        [part] = default.summarize(["The room was lovely."] * 40 + complaints, "rooms").parts
        assert (part.mentions, part.positive, part.negative) == (43, 40, 3)
        assert re.fullmatch(r"The room was lovely\. [^.]*bedbugs[^.]*\.", part.text)

    def test_another_language_brings_one_warning(self, default, caplog):
        default.tag(["Good value.", "Fab!", "The room was lovely."], "price")
        assert "multilingual" not in caplog.text
        for text in ("价格太贵了。", "Der Preis ist leider viel zu hoch."):
            default.tag(text, "price")
            assert caplog.text.count("multilingual") == 1

    def test_the_manual(self):
        page = (Path(__file__).parents[2] / "docs/zero-shot.md").read_text("utf-8")
        names = {}
        exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
        assert (names["food"].mentions, names["food"].positive, names["summary"].absent) == (2, 2, ["pool"])
        assert {"food", "service"} <= names["aspects"].keys()
