import random

import pytest

from aspectsum import Example, Part, Summary
from aspectsum.metrics import AspectAccuracy

TEXTS = {"sport": "Goal match team", "tech": "Chip cable phone"}
EXAMPLES = [Example("Text.", {aspect: f"{text} no{n}." for aspect, text in TEXTS.items()}) for n in range(10)]


def scores(summaries, examples):
    metric = AspectAccuracy()
    metric.update(summaries, examples)
    return {name: float(value) for name, value in metric.compute().items()}


@pytest.mark.parametrize(
    ("written", "request_", "accuracy"),
    [
        (TEXTS, None, 1),
        (dict.fromkeys(TEXTS, TEXTS["sport"]), None, 0.5),
        ({"sport": TEXTS["sport"]}, None, 1),
        ({"sport": TEXTS["sport"]}, tuple(TEXTS), 0.5),
    ],
    ids=["right", "one text for both", "one chosen", "one of two requested"],
)
def test_aspect_accuracy_goes_by_the_text(written, request_, accuracy):
    summaries = [Summary([Part(*pair) for pair in written.items()])] * 10
    found = scores(summaries, [example.replace(aspects=request_) for example in EXAMPLES])
    assert found == {"aspect_accuracy": accuracy, "reference_aspect_accuracy": 1}


def test_no_accuracy_without_labels_or_with_few_references():
    assert scores([Summary([Part(None, "Goal.")])] * 10, EXAMPLES) == {}
    assert scores([Summary([Part("sport", "Goal.")])] * 9, EXAMPLES[:9]) == {}


def test_the_classifier_has_not_seen_the_reference_that_it_judges():
    generator = random.Random(0)
    examples = [Example("Text.", {generator.choice("ab"): f"Word{number}."}) for number in range(100)]
    assert scores([Summary(list(e.summary)) for e in examples], examples)["aspect_accuracy"] < 0.7


@pytest.mark.parametrize(
    ("texts", "least"), [(("房间干净", "早餐好吃"), 1), (("?", "!"), 0)], ids=["Chinese", "no words"]
)
def test_texts_without_latin_words(texts, least):
    examples = [Example("Text.", {"a": texts[0] + "." * n, "b": texts[1]}) for n in range(10)]
    assert scores([Summary(list(e.summary)) for e in examples], examples)["aspect_accuracy"] >= least
