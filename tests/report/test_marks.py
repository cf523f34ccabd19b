"""What the pages show of the check. All texts here are model-written."""

import json

import pytest

from aspectsum import Citation, Example, Part, Summary
from aspectsum.data.example import CheckedSentence
from aspectsum.report import overview, page
from aspectsum.report.notes import origin_note, unread_note

REVIEWS = ["The pool is new. We swam daily.", "The water was freezing."]
SENTENCES = (
    CheckedSentence("The pool is new.", 1.0, (Citation(0, 0, 16),)),
    CheckedSentence("The pool is warm.", 0.1, (Citation(1, 0, 23),)),
)
WRITTEN = Part("pool", "The pool is new. The pool is warm.", support=0.1, checked_sentences=SENTENCES)
QUOTED = Part("fun", "We swam daily.", sources=(Citation(0, 17, 31),), is_quotation=True, replaces="We never swam.")
SUMMARY = Summary.from_json(json.loads(json.dumps(Summary([WRITTEN, QUOTED], unread_share=0.4).to_json())))


def test_the_page_marks_the_sentence_that_failed_and_lights_its_premise(show):
    tab = show(page(REVIEWS, SUMMARY))
    assert tab.locator(".claim.failed").all_inner_texts() == ["The pool is warm."]
    tab.hover(".claim.failed")
    assert tab.locator("#source .lit").all_inner_texts() == ["The water was freezing."]
    assert tab.inner_text(".origin").startswith("Quoted from the source, because")
    assert tab.inner_text("#unread").startswith("40% of the source was not read")


def test_the_overview_says_the_same(show):
    tab = show(overview([(Example(REVIEWS), SUMMARY)]))
    tab.get_by_text("We swam daily.").first.click()
    tab.wait_for_selector("#parts .card")
    shown = tab.inner_text("#parts")
    for note in ("Not supported by the source: The pool is warm.", "Quoted from the source", "40% of the source"):
        assert note in shown


def test_the_terminal_marks_a_quotation_that_replaces_a_part():
    assert SUMMARY.lines()[1] == "fun: We swam daily. [quoted from the source]"


def test_a_quotation_is_pointed_out_only_among_written_parts():
    quoted = Part("fun", "We swam daily.", is_quotation=True)
    assert (origin_note(quoted, [quoted]), origin_note(quoted, [quoted, WRITTEN])) == ("", "Quoted from the source.")


@pytest.mark.parametrize(("share", "start"), [(0.001, "Less than 1%"), (0.999, "More than 99%"), (None, "")])
def test_an_unread_share_is_not_rounded_to_none_or_all(share, start):
    assert unread_note(Summary([], unread_share=share)).partition(" of ")[0] == start
