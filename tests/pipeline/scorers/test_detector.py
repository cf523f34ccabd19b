"""An aspect is present if any sentence is clearly about it, and text on other topics has no aspects."""

import itertools
import random

import pytest
import pytorch_lightning as pl

from aspectsum import AspectDataModule, Example, PointerGenerator, Salas
from aspectsum.baselines import LDA, NaiveBayes, Twag
from aspectsum.data import ProductReviews
from tests.toys import prepared, quiet_trainer

ON_PRICE = [f"I regret paying {dollars} dollars." for dollars in range(200, 500)]
OFF_TOPIC = [
    "The council voted on Tuesday to repair the old bridge.",
    "Le train de nuit partira du quai numéro quatre.",
    "今天的会议推迟到下周。",
    "9313 4402 7718",
    "?!",
]


@pytest.fixture(scope="module")
def pointer():
    pl.seed_everything(0, verbose=False)
    model = PointerGenerator(hidden_size=16, embedding_size=16, attention_size=16, decoding={"beams": 1})
    quiet_trainer(max_epochs=2).fit(model, AspectDataModule(ProductReviews(600), batch_size=32))
    return model.eval()


@pytest.mark.parametrize("complaint", ["Shipping dragged on for 20 days.", "Delivery was a mess from start to end."])
@pytest.mark.parametrize("others", [ON_PRICE[:2], ON_PRICE, OFF_TOPIC * 20], ids=["few", "many", "off topic"])
@pytest.mark.parametrize("joined", [False, True], ids=["reviews", "one text"])
def test_other_text_never_hides_a_complaint(pointer, complaint, others, joined):
    documents = [*others, complaint, *others[:1]]
    documents = "\n\n".join(documents) if joined else documents
    assert pointer.extract(documents, ["delivery", "sound"]).absent == ["sound"]
    assert pointer.detect(documents)["delivery"] > pointer.detect(documents)["sound"]


@pytest.mark.parametrize("documents", [*OFF_TOPIC, OFF_TOPIC])
def test_text_on_other_topics_has_no_aspects(pointer, documents):
    assert set(pointer.detect(documents).values()) == {0}
    for summary in (pointer.summarize(documents), pointer.extract(documents)):
        assert (summary.parts, summary.absent) == ([], pointer.aspects)
    assert pointer.summarize(documents, "price", absent="write").parts


def test_a_lexicon_that_has_seen_few_of_its_subjects_words_calls_nothing_off_topic():
    words, draw = (
        ["".join(letters) for letters in itertools.product("bdgkl", "aeiou", "mnprs", "aeiou")],
        random.Random(0),
    )
    examples = [Example(" ".join(draw.sample(words, 6)), {"taste": "Good."}) for _ in range(60)]
    model = prepared(PointerGenerator(), examples[:40]).eval()
    assert model.topics.well_known == {"taste"}
    assert [model.extract(example.documents, "taste").absent for example in examples[40:]] == [[]] * 20


def test_without_a_request_a_joint_model_writes_no_absent_aspect(bart):
    model = prepared(Salas(bart, decoding={"max_tokens": 12}), list(ProductReviews(200))).eval()
    model.network.model.final_logits_bias[0, model.network.markers[model.aspects.index("sound")]] = 10
    assert {part.aspect for part in model.summarize(ON_PRICE[0], absent="write").parts} == {"sound"}
    assert {part.aspect for part in model.summarize(ON_PRICE[0]).parts} == {"price"}


@pytest.mark.parametrize("make", [PointerGenerator, Twag, LDA, lambda: NaiveBayes("summaries")])
def test_a_saved_model_holds_no_word_of_one_input_alone(make, tmp_path):
    rare = Example("Ask for Ms Ylvarez. Ylvarez calls it overpriced.", {"price": "Ylvarez finds it dear."})
    prepared(make(), [*ProductReviews(20), rare]).save(tmp_path / "model")
    assert [path.name for path in tmp_path.rglob("*.json") if "ylvarez" in path.read_text().lower()] == []


def test_a_saved_lexicon_has_its_words_in_alphabetical_order(pointer):
    words = list(pointer.topics.weights["battery"])
    assert words == sorted(words) != []


def test_another_form_of_a_known_word_counts_as_that_word(pointer):
    sums, _ = pointer.topics.evidence(["batteries", "battery", "sounded", "sound", "die"], ["battery", "sound"])
    assert sums[0].tolist() == sums[1].tolist() != sums[2].tolist() == sums[3].tolist()
    assert sums[4].tolist() == [0, 0]
