import pytest

from aspectsum import Example, InputError, Part, Summary
from aspectsum.data.aspects import Aspects
from aspectsum.data.example import references
from aspectsum.text.sentences import sentences


def test_the_forms_of_a_summary_agree():
    listed = Example("d", [{"aspect": "a", "text": "One."}, Part("b", "Two.")])
    assert listed == Example(["d"], {"a": "One.", " b ": "Two. "})
    assert Example("d", "One.").summary == (Part(None, "One."),)


def test_a_blank_part_says_that_its_aspect_is_absent():
    example = Example("d", {"a": "One.", "b": " ", "c": None})
    assert (example.plan, example.absent) == (("a",), ("b", "c"))


def test_the_views_of_an_aspect_that_comes_back():
    example = Example("d", [Part("a", "1"), Part("b", "2"), Part("a", "3")])
    assert [(view.request, view.parts) for view in example.joint()] == [(("a", "b", "a"), example.summary)]
    assert [(view.request, [part.text for part in view.parts]) for view in example.per_aspect()] == [
        (("a",), ["1", "3"]),
        (("b",), ["2"]),
    ]


def test_every_alternative_is_in_some_reference():
    example = Example("d", {"a": ["1", "2", "3"], "b": ["x", "y"]})
    assert ["".join(part.text for part in parts) for parts in references(example.summary)] == [
        "1x",
        "2y",
        "3x",
    ]


def test_half_an_emoji_becomes_a_replacement_character():
    assert Example("cut \ud83d").documents == ("cut \ufffd",)


def test_an_unknown_aspect_names_the_place_the_likely_one_and_the_known_ones():
    example = Example("d", {"batery": "x"}, origin="reviews.jsonl, line 14")
    with pytest.raises(InputError) as error:
        Aspects(["battery", "price"]).respell(example)
    assert str(error.value) == (
        "reviews.jsonl, line 14: unknown aspect 'batery'. Did you mean 'battery'? This model knows: battery, price."
    )


def test_sentences_end_at_stops_and_line_breaks_but_not_at_abbreviations():
    text = "Dr. Wu et al. agree, e.g. here. It costs 3.5 euros!\nA title\n\n好。很好！"
    assert sentences(text) == [
        "Dr. Wu et al. agree, e.g. here.",
        "It costs 3.5 euros!",
        "A title",
        "好。",
        "很好！",
    ]


def test_a_summary_shows_its_parts_its_flags_and_what_is_absent():
    summary = Summary([Part("a", "It has\n7\x1b.", unsupported=("7", "X")), Part(None, "More.")], ["b"], id="p1")
    assert str(summary) == "It has\n7\x1b. More."
    assert repr(summary).splitlines() == [
        "<Summary 'p1'",
        "  a: It has 7 . [not in the source: 7, X]",
        "  More.",
        "  Not in the documents: b>",
    ]


def test_a_notebook_gets_a_summarys_markup_as_text():
    shown = Summary([Part("<x>", "{} <x>", unsupported=("<x>",))], ["<x>"])._repr_html_()
    assert (shown.count("<x>"), shown.count("&lt;x&gt;"), shown.count("<tr>")) == (0, 4, 2)


def test_an_aspect_is_the_same_in_any_unicode_form():
    assert Aspects.commonest(["café", "café", "cafe\u0301", "ＣＡＦＥ\u0301"]).names == ["café"]


def test_a_parts_line_shows_what_is_unsupported():
    summary = Summary([Part("price", "It costs 30.", unsupported=("30",))], ["screen"])
    assert summary.lines() == ["price: It costs 30. [not in the source: 30]", "Not in the documents: screen"]


def test_a_quoted_clause_does_not_run_into_the_next_part():
    parts = [Part("food", "The soup was hot", is_quotation=True), Part("staff", "nobody came.", is_quotation=True)]
    assert Summary(parts).text == "The soup was hot … nobody came."
