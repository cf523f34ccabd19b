import pytest

from aspectsum import Example, Part, Summary
from aspectsum.metrics import Highlights

SEGMENTS = [
    Part("problem", "It is slow ."),
    Part("problem", "We prune ! So it flies ."),
    Part("method", "We prune ! So it flies ."),
    Part(None, "slow ."),
]


def score(*parts):
    metric = Highlights()
    metric.setup(["method", "problem"])
    metric.update([Summary(list(parts))], [Example("-", segments=SEGMENTS)])
    return {name.replace("highlight_", ""): float(value) for name, value in metric.compute().items()}


def test_a_piece_stands_for_its_sentence_and_is_not_found_inside_another():
    scores = score(Part("problem", "It is slow ."), Part("method", "So it flies . slow ."))
    assert (scores["problem/precision"], scores["problem/recall"]) == (100, 50)
    assert (scores["method/precision"], scores["method/recall"]) == (50, 100)
    assert scores["f1"] == pytest.approx(200 / 3)


def test_an_unlabelled_part_counts_for_every_aspect_and_other_text_against_it():
    scores = score(Part(None, "We prune ! So it flies . This is new."))
    assert (scores["precision"], scores["method/recall"], scores["problem/recall"]) == (50, 100, 50)


def test_the_mark_between_quotations_is_no_sentence():
    assert score(Part("problem", "It is slow . … So it flies ."))["problem/precision"] == 100
