"""A user's own step takes the place of the model's."""

import pickle

import numpy as np
import pytest
import torch

from aspectsum import AspectDataModule, InputError, Part, PointerGenerator, ScoredText, Summary, load
from aspectsum.baselines import Lead, NaiveBayes
from aspectsum.decoding import Constraint
from aspectsum.pipeline import Checker, Scorer, Selector, TextRank, Writer
from tests.toys import prepared, quiet_trainer, topic_examples

TEXT = "Goal match team. Soup bread salt. Coach goal. Chip cable phone."


class Shortest(Selector):
    def select(self, text, aspect, example):
        return sorted(text.about(aspect), key=lambda index: len(text.sentences[index]))[:1]


class Keywords(Scorer):
    def score(self, texts, aspects):
        words = {"sport": "team", "food": "salt", "tech": "coach"}
        rows = ([[float(words[a] in sentence.lower()) for a in aspects] for sentence in text] for text in texts)
        return [ScoredText.by_sentence(text, aspects, scores) for text, scores in zip(texts, rows, strict=True)]


class Counting(Writer):
    def write(self, plans):
        return [Summary([Part(a, f"{len(plan.sentences(a))} sentences") for a in plan.aspects]) for plan in plans]


class Doubting(Checker):
    def check(self, summaries, plans):
        return [Summary([Part(p.aspect, p.text, unsupported=("all",)) for p in each.parts]) for each in summaries]


def bayes(**steps):
    return prepared(NaiveBayes(**steps), topic_examples(60))


def test_a_summary_says_how_much_its_writer_did_not_read():
    summary = bayes(selector=Shortest(), writer=Counting()).summarize(TEXT, ["sport"])
    assert summary.unread_share == pytest.approx(1 - 11 / 60)
    assert Summary.from_json(summary.to_json()).unread_share == summary.unread_share
    assert bayes(selector=Shortest()).summarize(TEXT, ["sport"]).unread_share is None
    model = prepared(PointerGenerator(hidden_size=4, embedding_size=4, attention_size=4, max_source_tokens=40))
    short, long = (model.summarize(TEXT * n, "price", absent="write", max_tokens=6) for n in (1, 50))
    assert short.unread_share is None
    assert 0.9 < long.unread_share < 1


def test_a_selector_lets_a_segmenter_summarize_and_an_aspect_without_evidence_is_absent():
    summary = bayes(selector=Shortest()).summarize("Goal match team. Soup bread salt. Coach goal.", ["tech", "sport"])
    assert (summary.parts, summary.absent) == ([Part("sport", "Coach goal.")], ["tech"])
    assert summary.parts[0].is_quotation
    assert summary.parts[0].sources[0].start == 34


def test_a_scorer_gives_an_extractive_baseline_aspects():
    model = prepared(Lead(1, scorer=Keywords()), topic_examples(20))
    assert model.summarize(TEXT, ["tech", "sport"]).text == "Coach goal. Goal match team."


def test_a_ranking_keeps_to_the_sentences_of_the_aspect():
    assert bayes(selector=TextRank(5)).summarize(TEXT, "sport").text == "Goal match team. Coach goal."


def test_a_writer_reads_the_evidence_or_else_everything():
    assert bayes(writer=Counting(), selector=TextRank(5)).summarize(TEXT, "sport").text == "2 sentences"
    assert bayes(writer=Counting()).summarize(TEXT, "sport").text == "4 sentences"


def test_a_network_reads_only_what_the_selector_chose():
    sources = []

    class Look(Constraint):
        def setup(self, batch, tokenize):
            sources.extend(len(row.source) for row in batch.rows)

        def __call__(self, log_probs, hypotheses):
            pass

    model = prepared(PointerGenerator(scorer=Keywords(), selector=Shortest()), topic_examples(20))
    model.summarize(TEXT, ["sport", "tech"], constraints=[Look()])
    assert sources == [4, 3]


def test_the_checker_is_replaced_or_turned_off():
    assert bayes(checker=Doubting()).extract(TEXT, "food").parts[0].unsupported == ("all",)
    assert bayes(writer=Counting()).summarize(TEXT, "food").parts[0].unsupported == ("4",)
    assert bayes(writer=Counting(), checker=None).summarize(TEXT, "food").parts[0].unsupported == ()


def test_a_step_is_saved_with_the_model_and_imported_only_with_trust(tmp_path):
    bayes(selector=Shortest()).save(tmp_path / "model")
    assert load(tmp_path / "model", trust=[__name__]).summarize(TEXT, "sport").text == "Coach goal."
    with pytest.raises(InputError, match="trust"):
        load(tmp_path / "model")


def test_a_step_is_named_in_yaml(cli, tmp_path):
    (tmp_path / "last_words.py").write_text(
        "import aspectsum\n"
        "class Last(aspectsum.pipeline.Selector):\n"
        "    def select(self, text, aspect, example):\n"
        "        return text.about(aspect)[-1:]\n"
    )
    (tmp_path / "run.yaml").write_text(
        "model: {class_path: aspectsum.baselines.Lead, init_args: {selector: last_words.Last, checker: null}}\n"
        "data: {train: {class_path: aspectsum.data.ProductReviews, init_args: {size: 10}}}\n"
    )
    (tmp_path / "text.txt").write_text(TEXT)
    cli("fit", "--config", "run.yaml")
    assert cli("summarize", "runs/model", "text.txt", "--trust", "last_words").out == "Chip cable phone.\n"


def test_a_class_in_place_of_an_instance_is_refused():
    with pytest.raises(InputError, match=r"selector must be an instance of aspectsum\.pipeline\.Selector"):
        Lead(selector=Shortest)


def step(kind, **methods):
    return type("Mine", (kind,), methods)()


@pytest.mark.parametrize("scorer", [None, Keywords()])
def test_a_selector_knows_the_document_of_each_sentence(scorer):
    third = step(Selector, select=lambda _, text, *more: [n for n, c in enumerate(text.citations) if c.document == 2])
    documents = ["Team goal.", "", "  Salt. Team goal."]
    [part] = prepared(Lead(scorer=scorer, selector=third), topic_examples(9)).summarize(documents, "sport").parts
    assert [(source.document, source.quote(documents)) for source in part.sources] == [(2, "Salt."), (2, "Team goal.")]


@pytest.mark.parametrize("chosen", [np.array([3, 0]), torch.tensor([3, 0]), (-1, 0, 3)], ids=type)
def test_a_selector_may_give_any_whole_numbers(chosen):
    model = bayes(selector=step(Selector, select=lambda *_: chosen))
    assert model.summarize(TEXT, "sport").text == "Chip cable phone. Goal match team."


@pytest.mark.parametrize("chosen", [None, 0, [4], [0.5], ["Coach goal."], [True, False], np.ones(4, bool)], ids=repr)
def test_a_selector_that_gives_no_indices_is_named(chosen):
    with pytest.raises(InputError, match="Mine must return a list of indices into the 4 sentences"):
        bayes(selector=step(Selector, select=lambda *_: chosen)).summarize(TEXT, "sport")


@pytest.mark.parametrize("result", [None, [], ["text"], [Summary([])] * 2], ids=repr)
@pytest.mark.parametrize(("kind", "method"), [(Scorer, "score"), (Writer, "write"), (Checker, "check")])
def test_a_step_that_does_not_answer_each_input_is_named(kind, method, result):
    model = bayes(selector=Shortest(), **{kind.__name__.lower(): step(kind, **{method: lambda *_: result})})
    with pytest.raises(InputError, match=r"Mine must return a list with one .* for each of its 1 inputs"):
        model.summarize(TEXT, "sport")


@pytest.mark.parametrize("scores", [np.ones((3, 2)), np.ones((2, 2)), [1, 0], np.full((2, 3), np.nan)])
def test_scores_of_the_wrong_shape_are_refused(scores):
    with pytest.raises(InputError, match=r"each of the 2 sentences, with a number .* each of the 3 aspects"):
        ScoredText.by_sentence(["One.", "Two."], ["a", "b", "c"], scores)


def test_a_scorer_may_have_its_own_order_of_aspects():
    backwards = step(Scorer, score=lambda _, texts, aspects: Keywords().score(texts, ["tech", "sport", "food"]))
    assert bayes(scorer=backwards).detect("More salt.") == {"food": 1, "sport": 0, "tech": 0}


def test_a_sentence_with_no_score_is_about_no_aspect():
    model = bayes(scorer=Keywords())
    assert [part.aspect for part in model.segment(TEXT)] == ["sport", "food", "tech", None]
    summary = model.extract("It rained. Goal match team.", ["food", "sport"])
    assert (summary.text, summary.absent) == ("Goal match team.", ["food"])
    for summary in (model.extract("It rained."), bayes(scorer=Keywords(), writer=Counting()).summarize("It rained.")):
        assert (summary.parts, summary.absent) == ([], model.aspects)


def test_a_scorer_is_never_asked_about_no_text():
    model = bayes(scorer=step(Scorer, score=lambda *_: pytest.fail("it was called")), writer=Counting())
    assert model.summarize(TEXT, "sport").text == "4 sentences"


def test_a_step_that_was_set_later_is_saved(tmp_path):
    model = bayes()
    model.selector = TextRank(1)
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").summarize(TEXT, "food").text == "Soup bread salt."


def test_a_pickled_model_holds_none_of_the_text_that_it_has_read():
    model, examples = prepared(Lead(1), topic_examples(9)), topic_examples(3)
    quiet_trainer().test(model, AspectDataModule(test=examples), verbose=False)
    assert model.summarize("Ask for Ms Ylvarez.").text
    stored = pickle.dumps(model)
    assert [text for text in ("Ylvarez", examples[0].documents[0]) if text.encode() in stored] == []
    assert pickle.loads(stored).summarize(TEXT).text == "Goal match team."
