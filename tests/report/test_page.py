import numpy as np
import pytest

from aspectsum import Example, InputError, Part, Summary
from aspectsum.data.scored import ScoredText
from aspectsum.report import page
from aspectsum.report.chart import Chart
from aspectsum.text.words import split_words

DOCUMENTS = [" The battery died in 3 hours. The screen is dim.\n", "", "A weak battery.\nNice screen.\n\nDim screen."]
SUMMARY = Summary(
    [Part("battery", "The weak battery died in 30 hours, says Sony."), Part("screen", "A nice screen. So it is.")],
    absent=["price"],
)


def scored(documents, aspects):
    """Every word of a sentence scores 1 for the aspects that the sentence names."""
    texts = Example(documents).sentences()
    scores = [np.tile([float(aspect in text) for aspect in aspects], (len(split_words(text)), 1)) for text in texts]
    return ScoredText(texts, aspects, scores)


def sample():
    return page(DOCUMENTS, SUMMARY, scores=scored(DOCUMENTS, ["battery", "screen"]))


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def in_view(tab, selector):
    box = tab.locator(selector).bounding_box()
    return 0 <= box["y"] <= tab.viewport_size["height"] - box["height"]


def test_a_curve_has_a_point_for_each_word_and_the_best_score_at_the_top():
    chart = Chart.of(ScoredText(["a", "b c"], ["x"], [np.array([[0.5]]), np.array([[0.25], [0.0]])]))
    assert chart == Chart({"x": "0.0,0 0.5,0 1.5,50 2.5,100 3.0,100"}, [0, 1, 3], 0.5)


def test_scores_or_names_of_other_documents_are_refused():
    with pytest.raises(InputError, match="another text"):
        page("Other.", scores=scored(DOCUMENTS, ["battery"]))
    with pytest.raises(InputError, match="1 names for 3 documents"):
        page(DOCUMENTS, names=["a"])


def test_the_page_shows_the_source_the_summary_and_what_is_amiss(show):
    tab = show(sample())
    assert texts(tab, "#source h2") == ["Document 1", "Document 3"]
    assert texts(tab, "#source p") == [DOCUMENTS[0].strip(), "A weak battery.\nNice screen.", "Dim screen."]
    assert " ".join(texts(tab, ".claim")) == SUMMARY.text
    assert texts(tab, "mark") == ["30", "Sony"]
    assert texts(tab, ".warning") == ["Not in the source: 30, Sony", "no source found"]
    assert texts(tab, "#absent .label") == ["price"]
    assert texts(tab, ".row .label, .row .quiet") == ["battery", "2", "screen", "3"]


def test_aspects_differ_by_label_and_line_as_well_as_colour(show):
    looks = show(sample()).eval_on_selector_all(
        "#source span",
        "all => all.map(one => [getComputedStyle(one, '::before').content, getComputedStyle(one).textDecorationStyle])",
    )
    assert looks == [['"battery"', "solid"], ['"screen"', "dashed"]] * 2 + [['"screen"', "dashed"]]


def test_the_pointer_and_the_keyboard_light_up_sources(show):
    tab = show(sample())
    battery = ["The battery died in 3 hours.", "A weak battery."]
    tab.hover(".claim >> nth=1")
    assert texts(tab, "#source .lit") == ["Nice screen."]
    tab.hover("h1")
    assert texts(tab, ".lit") == []
    tab.keyboard.press("Tab")
    assert texts(tab, "#source .lit") == battery
    assert tab.locator("#marks").get_attribute("d") == "M0 0H7V1H0ZM12 0H16V1H12Z"
    for key, visited in zip(["Enter", "Space", "Enter"], battery * 2, strict=False):
        tab.keyboard.press(key)
        assert texts(tab, ".visited") == [visited]
    assert texts(tab, "#status") == ["1 of 2 · Document 1"]
    tab.keyboard.press("Escape")
    assert texts(tab, ".lit, .visited") == []


def test_200_000_words_and_30_aspects(show):
    aspects = [f"topic{n:02}" for n in range(30)]
    source = " ".join(f"On {aspects[n * 30 // 5000]}, {'word ' * 37}item{n}." for n in range(5000))
    tab = show(page(source, Summary([Part("topic24", "It is item4000.")]), scores=scored(source, aspects)))
    tab.click(".claim")
    assert texts(tab, ".visited")[0].endswith("item4000.")
    assert in_view(tab, ".visited")
    assert in_view(tab, ".claim")
    tab.click("button[data-aspect=topic29]")
    assert texts(tab, ".visited")[0].startswith("On topic29")
    assert in_view(tab, ".visited")
    chart = tab.locator("#overlay").bounding_box()
    assert [chart[key] for key in ("x", "width")] == [
        tab.locator(".row svg").last.bounding_box()[key] for key in ("x", "width")
    ]
    tab.mouse.click(chart["x"] + chart["width"] * 10.5 / 30, 300)
    assert texts(tab, ".visited")[0].startswith("On topic10")
    looks = tab.eval_on_selector_all(".row .label", "all => all.map(one => getComputedStyle(one).borderBottom)")
    assert len(set(looks)) == 30


def test_markup_stays_text(show):
    odd = "\"'></title></script><img src=x onerror=alert(1)>{{ 7 }}&amp;"
    summary = Summary([Part(odd, odd)], absent=[odd])
    documents = [odd, "Cut \ud83d"]
    sentences = Example(documents).sentences()
    scores = ScoredText.by_sentence(sentences, [odd], [[1.0]] * len(sentences))
    tab = show(page(documents, summary, scores=scores, names=[odd] * 2, title=odd))
    assert {tab.title(), *texts(tab, "h1, #source h2, .label")} == {odd}
    assert texts(tab, "#source p")[0] == odd.replace("</title>", " ")  # a tag between sentences is only layout
    assert tab.locator("#source span").first.get_attribute("data-aspect") == odd
    assert tab.locator("img").count() == 0


def test_the_policy_stops_what_is_not_the_pages_own(browser):
    tab = browser.new_page()
    tab.set_content(sample().replace("</body>", "<script>document.title = 'ran'</script></body>"))
    assert tab.title() == "Summary"
    tab.close()


def test_a_model_that_cannot_segment_gives_a_page_without_colours(show):
    class Plain:
        def score_words(self, documents):
            raise InputError("This model cannot segment.")

    tab = show(page(DOCUMENTS, SUMMARY, Plain()))
    assert tab.locator("#chart, #source [data-aspect]").count() == 0
    assert texts(tab, "#note") == ["The source has no colours. This model cannot segment."]
    tab.click(".claim >> nth=1")
    assert texts(tab, "#source .lit") == ["Nice screen."]


def test_a_narrow_screen_needs_no_sideways_scrolling(show):
    source = "x" * 300
    tab = show(page(source, Summary([Part(source, source)]), scores=scored(source, [source])))
    tab.set_viewport_size({"width": 360, "height": 640})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_works_in_a_notebooks_frame(show):
    frame = show(sample()._repr_html_()).frame_locator("iframe")
    frame.locator(".claim").nth(1).click()
    assert texts(frame, ".visited") == ["Nice screen."]
