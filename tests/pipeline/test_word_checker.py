"""The checker that compares word pairs. All texts here are model-written."""

import json

import pytest

from aspectsum import Citation, Example, Part, Summary, to_frame
from aspectsum.pipeline import Plan, WordChecker
from aspectsum.report import overview, page

REVIEWS = ["The battery lasts 3 hours. The screen is bright.", "The lift did not work on our first day."]


def checked(*parts):
    summary = Summary([Part("a", part) if isinstance(part, str) else part for part in parts])
    return WordChecker().check([summary], [Plan(Example(REVIEWS), ())])[0]


@pytest.mark.parametrize(
    ("text", "support", "verdict"),
    [
        ("The screen is bright.", 1, True),
        ("The batteries last three hours!", 1, True),
        ("Bright.", 1, True),
        ("The screen is dim.", 2 / 3, None),
        ("The screen is bright. The screen shines.", 1 / 2, None),
        ("The battery lasts 4 hours.", 2 / 4 / 2, False),
        ("The Sony battery lasts 3 hours.", 3 / 5 / 2, False),
        ("The lift did work on our first day.", 6 / 7 / 2, None),
        ("The screen is not bright.", 2 / 4 / 2, None),
        ("", None, None),
    ],
)
def test_support_is_the_share_of_word_pairs_in_the_worst_sentence(text, support, verdict):
    [part] = checked(text).parts
    assert (part.support, part.is_supported) == (pytest.approx(support, abs=1e-3), verdict)


def test_new_wording_is_not_marked_as_false():
    summary = Summary.from_json(json.loads(json.dumps(checked("The display shines.").to_json())))
    assert (summary.parts[0].support, summary.parts[0].is_supported) == (0, None)
    for shown in (repr(summary), page(REVIEWS, summary), overview([(Example(REVIEWS), summary)])):
        assert "not supported" not in shown.lower()


def test_a_quotation_keeps_its_place_and_adds_no_column():
    quoted = Part("b", "lasts 3 hours", sources=(Citation(0, 12, 25),), is_quotation=True)
    summary = checked(quoted, "The display shines.")
    assert (summary.parts[0].support, summary.parts[0].sources) == (1, quoted.sources)
    assert to_frame(summary)["support"].tolist() == [1, 0]
    assert "support" not in to_frame(checked(quoted))
