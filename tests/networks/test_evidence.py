"""A network reads each aspect's own sentences where the data shows that this helps. All texts are model-written."""

import logging
import random

import numpy as np
import pytest

from aspectsum import AspectDataModule, Example, InputError, PointerGenerator, Salas, load
from aspectsum.networks.evidence import choose
from aspectsum.storage.saved import SavedModel
from aspectsum.text.words import count_words
from tests.toys import TOPICS, prepared, quiet_trainer, toy_examples


def long_examples(count, documents=20, copies=True):
    """Each document has six sentences of four words. A summary copies one of its aspect's, or has other words."""
    generator = random.Random(0)
    examples = []
    for _ in range(count):
        said = {
            topic: [" ".join(generator.sample(words, 4)).capitalize() + "." for _ in range(2 * documents)]
            for topic, words in TOPICS.items()
        }
        texts = [" ".join(text for each in said.values() for text in each[n::documents]) for n in range(documents)]
        summary = {topic: each[-1] if copies else "We accept it." for topic, each in said.items()}
        examples.append(Example(texts, summary))
    return examples


def chosen(sentences, max_words, documents=9, relevance=None):
    relevance = np.ones(len(sentences)) if relevance is None else np.array(relevance)
    return [sentences[index] for index in choose(sentences, range(len(sentences)), relevance, max_words, documents)]


def test_what_many_say_comes_first_and_is_said_once():
    sentences = ["Odd lamp there.", "Warm pool here.", "Thin walls too.", *["Thin walls here."] * 3, "Warm pool too."]
    assert chosen(sentences, 6) == ["Thin walls here.", "Warm pool here."]
    assert chosen(sentences, 6, documents=1) == ["Warm pool here.", "Thin walls here."]


def test_many_vague_sentences_do_not_outvote_a_clear_one():
    sentences = [f"We stayed {nights} nights." for nights in range(300)]
    assert chosen([*sentences, "Parking was dear."], 50, relevance=[0.35] * 300 + [0.9]) == ["Parking was dear."]


def test_an_aspect_gets_one_sentence_however_long_and_however_unlikely():
    assert chosen(["A sentence of six whole words."], 2) == ["A sentence of six whole words."]
    assert choose(["No.", "Maybe."], [], np.array([0.1, 0.2]), 50, 1) == [1]


@pytest.mark.parametrize(
    ("settings", "examples", "words", "reason"),
    [
        ({}, long_examples(12), 150, "holds 100% of its summary's words, and another's 0%"),
        ({}, long_examples(12, copies=False), 0, "holds 0%"),
        ({}, toy_examples(20), 0, "they are short"),
        ({"evidence": 30}, toy_examples(20), 30, ""),
        ({"evidence": None}, long_examples(12), 0, ""),
        ({"view": "joint"}, long_examples(12), 0, ""),
        ({"long_input": "start"}, long_examples(12), 0, ""),
    ],
    ids=["long", "beyond the source", "short", "asked for", "off", "joint", "start"],
)
def test_fit_chooses_from_the_data_and_says_what(bart, caplog, settings, examples, words, reason):
    with caplog.at_level(logging.INFO):
        model = prepared(Salas(bart, **settings), examples)
    assert model.statistics.evidence_words == words
    assert model.example_encoder.view == ("per_aspect" if words else "joint")
    [line] = (line for line in caplog.text.splitlines() if line.startswith("Reading:"))
    assert (f"up to {words} words" if words else "whole sources") in line
    assert reason in line


@pytest.mark.parametrize(("room", "words"), [(2000, 0), (100, 70)])
def test_a_pointer_generator_takes_evidence_only_of_what_does_not_fit(room, words):
    assert prepared(PointerGenerator(max_source_tokens=room), long_examples(12)).statistics.evidence_words == words


@pytest.mark.parametrize(("documents", "different"), [(20, 4), (5, 1)])
def test_training_reads_several_samples_of_many_documents(documents, different):
    examples = long_examples(12, documents)
    evidence = prepared(PointerGenerator(evidence=24), examples).example_encoder.evidence
    texts = {" ".join(sample["food"]) for sample in evidence.for_training(examples[0], seed=0)}
    assert len(texts) == different
    for text in texts:
        assert count_words(text) <= 24
        assert set(text.lower().replace(".", "").split()) == set(TOPICS["food"])


def test_a_saved_model_reads_the_evidence_that_it_was_trained_on(tmp_path):
    examples = long_examples(16, documents=4)
    model = PointerGenerator(evidence=12, decoding={"beams": 2})
    quiet_trainer(max_epochs=4).fit(model, AspectDataModule(examples[:-1]))
    model.save(tmp_path / "model")
    loaded, documents = load(tmp_path / "model"), examples[-1].documents
    summary = loaded.summarize(documents, ["food", "sport"])
    assert summary == model.eval().summarize(documents, ["food", "sport"])
    assert [part.aspect for part in summary.parts] == ["food", "sport"]
    for part in summary.parts:
        assert set(part.text.lower().replace(".", "").split()) <= set(TOPICS[part.aspect])
    assert [part.aspect for part in loaded.segment(documents[0])] == [topic for topic in TOPICS for _ in range(2)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"evidence": 3}, "at least 10"), ({"evidence": True}, "'auto'"), ({"evidence": 50, "view": "joint"}, "joint")],
)
def test_a_mistaken_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        PointerGenerator(**settings)


def test_no_sample_lacks_the_only_review_of_an_aspect():
    evidence = prepared(PointerGenerator(evidence=24), long_examples(12)).example_encoder.evidence
    example = Example(["Goal match team.", *["Soup bread salt."] * 19], {"sport": "A goal.", "food": "Soup."})
    assert {tuple(each["sport"]) for n in range(9) for each in evidence.for_training(example, n)} == {
        ("Goal match team.",)
    }


def test_what_a_model_reads_cannot_be_changed_afterwards(tmp_path):
    prepared(PointerGenerator(evidence=24)).save(tmp_path / "model")
    with pytest.raises(InputError, match="trained to read 24 words"):
        PointerGenerator(view="joint").restore(SavedModel.read(tmp_path / "model"))
