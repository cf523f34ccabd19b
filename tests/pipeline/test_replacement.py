"""A part that fails the check gives way to the next hypothesis, and then to a quotation."""

import dataclasses

import pytest

from aspectsum import Example, InputError, Part, Summary
from aspectsum.baselines import NaiveBayes
from aspectsum.pipeline import Checker, TopSentences, Writer
from tests.toys import prepared, topic_examples

DOCUMENT = "Goal match team. Soup bread salt. Coach team goal."


class Says(Writer):
    def __init__(self, *hypotheses):
        self.hypotheses = hypotheses

    def write(self, plans):
        def summary(text, plan):
            return Summary([Part(aspect, f"{aspect} {text}") for aspect in plan.aspects])

        best, *others = self.hypotheses
        return [
            dataclasses.replace(summary(best, plan), alternatives=[summary(text, plan) for text in others])
            for plan in plans
        ]


class ReadsTheNumber(Checker):
    """A part's support is its last word."""

    def check(self, summaries, plans):
        def checked(part):
            return dataclasses.replace(part, support=float(part.text.split()[-1]))

        return [dataclasses.replace(summary, parts=list(map(checked, summary.parts))) for summary in summaries]


def parts(hypotheses, aspects=("sport",), **settings):
    model = prepared(NaiveBayes(checker=ReadsTheNumber(), **settings), topic_examples(50))
    model.writer = Says(*hypotheses)
    return model.summarize(DOCUMENT, aspects, absent="write").parts


def test_a_part_that_passes_stays():
    [part] = parts(["0.5", "0.9"])
    assert (part.text, part.replaces) == ("sport 0.5", None)


def test_the_first_hypothesis_that_clearly_passes_takes_the_place():
    [part] = parts(["0.1", "0.2", "0.6", "0.8", "0.9"])
    assert (part.text, part.support, part.replaces, part.is_quotation) == ("sport 0.8", 0.8, "sport 0.1", False)


@pytest.mark.parametrize(
    ("hypotheses", "text"),
    [
        (["0.9 wins. A second. A third.", "0.2"], "sport 0.9 wins. A second."),
        (["0.9 wins. A third. A second."], "sport 0.9 wins."),
        (["0.9 wins. A third.", "0.9 loses."], "sport 0.9 loses."),
        ([f"0.9 wins. A {'long ' * 9}third."], "Goal match team. Coach team goal."),
    ],
)
def test_failing_that_its_first_sentences_stay_if_they_are_not_too_few(hypotheses, text, monkeypatch):
    def check(self, summaries, plans):
        [[part]] = (summary.parts for summary in summaries)
        support = 0.9 if "loses" in part.text else 0.6 if "wins" in part.text and "third" not in part.text else 0.1
        return [dataclasses.replace(summaries[0], parts=[dataclasses.replace(part, support=support)])]

    monkeypatch.setattr(ReadsTheNumber, "check", check)
    [part] = parts(hypotheses, selector=TopSentences())
    assert (part.text, part.replaces) == (text, f"sport {hypotheses[0]}")


def test_failing_that_the_evidence_is_quoted():
    [part] = parts(["0.1", "0.2"], selector=TopSentences())
    assert (part.text, part.support, part.replaces) == ("Goal match team. Coach team goal.", 1, "sport 0.1")
    assert part.is_quotation
    assert [source.quote(DOCUMENT) for source in part.sources] == ["Goal match team.", "Coach team goal."]


def test_with_no_selector_the_quotation_is_of_the_aspects_own_sentences():
    [part] = parts(["0.1"], ["food"])
    assert (part.text, part.is_quotation) == ("Soup bread salt.", True)


def test_a_part_stays_marked_if_nothing_is_left_to_quote():
    first, second, never_mentioned = parts(["0.1"], ["food", "food", "tech"])
    assert first.is_quotation
    assert (second.text, second.is_supported) == ("food 0.1", False)
    assert (never_mentioned.text, never_mentioned.is_supported) == ("tech 0.1", False)


@pytest.mark.parametrize(("least", "text"), [(0, "sport 0.1"), (0.15, "sport 0.6")])
def test_the_threshold_is_a_setting(least, text):
    assert parts(["0.1", "0.6"], replace_below=least)[0].text == text


def test_a_threshold_beyond_the_scale_is_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        NaiveBayes(replace_below=50)


def test_a_network_shows_only_the_alternatives_that_were_asked_for(trained, monkeypatch):
    example = Example(["I find it weak.", "Item 3."])
    monkeypatch.setattr(trained, "replace_below", 1.0)
    for n_best in (1, 2):
        summary = trained.summarize(example.documents, "battery", n_best=n_best)
        assert len(summary.alternatives) == n_best - 1
        assert [(part.text, part.replaces) for part in summary.parts] == [("I find it weak.", "The battery is weak.")]
    assert Summary.from_json(summary.to_json()).parts[0].replaces == "The battery is weak."


def test_evidence_that_is_about_something_else_is_not_quoted():
    [part] = parts(["0.1"], ["tech"], selector=TopSentences())
    assert (part.text, part.is_supported) == ("tech 0.1", False)
