import math
import tracemalloc

import numpy as np
import pytest
import torch

from aspectsum import AspectDataModule, Decoding, Example, InputError, Part, load
from aspectsum.baselines import LDA, MMR, Lead, LexRank, Majority, NaiveBayes, Oracle, Random, TextRank, Twag
from aspectsum.pipeline.terms import content_words
from tests.toys import batch_of, prepared, quiet_trainer, topic_examples, toy_examples

TOPICS = topic_examples(60)
PARTS = [Part("food", "Soup bread salt rice soup bread salt."), Part("sport", "Goal."), Part("sport", "Team.")]
MIXED = Example(" ".join(part.text for part in PARTS), PARTS, segments=PARTS)


def scores_of(model, examples):
    data = AspectDataModule(test=examples)
    return quiet_trainer().test(prepared(model, TOPICS), data, verbose=False)[0]


@pytest.mark.parametrize("system", [Lead, TextRank, LexRank, MMR, Oracle, Majority, Random, NaiveBayes, LDA])
def test_a_system_fits_and_scores_the_same_once_loaded(system, tmp_path):
    model, trainer, data = system(), quiet_trainer(), AspectDataModule(TOPICS, TOPICS[:5], TOPICS[:5])
    trainer.fit(model, data)
    model.save(tmp_path / "model")
    assert f'"aspectsum.baselines.{system.__name__}"' in (tmp_path / "model/aspectsum.json").read_text()
    [validated] = trainer.validate(model, data, verbose=False)
    [tested] = trainer.test(load(tmp_path / "model"), data, verbose=False)
    assert list(validated.values()) == list(tested.values()) != []


def test_a_request_is_refused_or_gets_the_same_text_for_each_aspect():
    with pytest.raises(InputError, match="set view to per_aspect"):
        prepared(Lead(), TOPICS).summarize("One. Two.", "food")
    summary = prepared(Lead(1, view="per_aspect"), TOPICS).summarize("One. Two.", ["food", "tech", "food"])
    assert summary.parts == [Part("food", "One."), Part("tech", "One.")]


def test_the_references_length_needs_a_reference():
    model = prepared(Lead("reference"), TOPICS)
    assert model.summarize_many([Example("One. Two. Three.", "Yes. No.")])[0].text == "One. Two."
    with pytest.raises(InputError, match="needs the reference"):
        model.summarize("One. Two.")


def test_text_rank_equals_that_of_the_whole_graph():
    generator = np.random.default_rng(0)
    text = [" ".join(f"w{n}" for n in generator.integers(30, size=generator.integers(2, 9))) for _ in range(20)]
    split = list(map(content_words, text))
    graph = np.array([[len({*a} & {*b}) / math.log(len(a) * len(b)) * (a is not b) for b in split] for a in split])
    ranks = np.linalg.solve(np.eye(20) - 0.85 * graph / graph.sum(axis=0), np.full(20, 0.15))
    assert TextRank().ranking.choose(text, 20) == np.argsort(-ranks).tolist()


def test_lex_rank_takes_the_hub_and_mmr_no_near_repeat():
    assert LexRank().ranking.choose(["cats purr", "rain", "cats chase dogs", "dogs bark"], 1) == [2]
    text = ["cats purr loudly", "cats purr loudly today", "dogs bark"]
    assert (2 in MMR().ranking.choose(text, 2), 2 in MMR(relevance=1).ranking.choose(text, 2)) == (True, False)


@pytest.mark.parametrize("system", [TextRank, LexRank, MMR])
def test_many_sentences_take_little_memory_and_signs_alone_do_no_harm(system):
    assert list(system().ranking.choose(["?", "!"], 2)) == [0, 1]
    text = [f"shared w{n % 500} w{n % 77}" for n in range(10_000)]
    tracemalloc.start()
    list(system().ranking.choose(text, 3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # the whole graph has 800 MB


def test_the_oracle_finds_each_aspects_sentences():
    scores = scores_of(Oracle(), TOPICS[:9])
    assert (scores["test/given_plan/per_aspect/rouge1"], scores["test/own_plan/rouge1"]) == (100, 100)


@pytest.mark.parametrize(
    ("model", "accuracy"),
    [(Majority("word"), 1 / 3), (Majority("sentence"), 2 / 3), (NaiveBayes(), 1), (NaiveBayes("summaries"), 1)],
)
def test_sentence_accuracy(model, accuracy):
    assert scores_of(model, [MIXED])["test/segmentation/all/sentence_accuracy"] == pytest.approx(accuracy)


def test_lda_matches_its_topics_to_the_aspects_without_segments():
    model = prepared(LDA(), [example.replace(segments=()) for example in topic_examples(200) if len(example.plan) == 1])
    assert model.segment(MIXED.documents) == PARTS


def test_twag_learns_follows_a_request_and_loads(tmp_path):
    torch.manual_seed(2)  # from some starts, so small a network never learns which opinion goes with which aspect
    model = Twag(hidden_size=32, embedding_size=32, decoding=Decoding(no_repeat_ngram=0))
    quiet_trainer(max_epochs=10, limit_val_batches=0).fit(model, AspectDataModule(toy_examples(400), batch_size=16))
    model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    documents = ["I find it weak.", "I find it bright.", "Item 3."]
    summary = model.summarize(documents, ["screen", "price", "battery"])
    assert summary.parts == [Part("screen", "The screen is bright."), Part("battery", "The battery is weak.")]
    assert summary.absent == ["price"]
    assert model.summarize("I find it steep.").parts == [Part("price", "The price is steep.")]
    assert model.detect(documents) == {"battery": 0.5, "price": 0, "screen": 0.5}


@pytest.mark.parametrize("soft", [False, True])
def test_twag_searches_the_distribution_that_it_trains_in_any_batch(soft):
    model, examples = prepared(Twag(soft=soft)), [example.replace(aspects=()) for example in toy_examples(4)]
    batch = batch_of(model, examples[:1])
    step, tokens = model.network.step(batch, model.network.encode(batch), 1, 99), batch.target[0].tolist()
    steps = [step(torch.tensor([[token]]), torch.tensor([[0]]), None, 99)[0, 0] for token in [step.start, *tokens[:-1]]]
    torch.testing.assert_close(torch.stack(steps).exp().sum(dim=1), torch.ones(len(tokens)))
    together = model(batch_of(model, examples)).target_log_probs[0, : len(tokens)]
    torch.testing.assert_close(torch.stack(steps)[range(len(tokens)), tokens], together)
