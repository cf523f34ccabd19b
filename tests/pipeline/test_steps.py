"""A user's own step takes the place of the model's."""

import pytest

from aspectsum import InputError, Part, PointerGenerator, ScoredText, Summary, load
from aspectsum.baselines import Lead, NaiveBayes
from aspectsum.decoding import Constraint
from aspectsum.pipeline import Checker, Scorer, Selector, TextRank, Writer
from tests.toys import prepared, topic_examples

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
    assert bayes(checker=None).extract(TEXT, "food").parts[0].sources == ()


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
