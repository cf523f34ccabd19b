import pytest

from aspectsum import Citation, Example, Part, Summary, Tag, read_examples, samples
from aspectsum.report import overview, page

REVIEWS = ["🙂 The food was great, but the room was dirty.", "", "Cold food. We came in May.", "Lovely food."]


def cite(document, text, documents=REVIEWS):
    start = documents[document].index(text)
    return Citation(document, start, start + len(text))


def tag(document, text, polarity=None, *aspects):
    return Tag(text, aspects, polarity, cite(document, text))


def quoted(aspect, quotes, counts):
    mentions, positive, negative = counts
    text, sources = " ".join(quotes.values()), tuple(map(cite, quotes, quotes.values()))
    return Part(aspect, text, (), sources, is_quotation=True, mentions=mentions, positive=positive, negative=negative)


SUMMARY = Summary(
    [
        quoted("food", {0: "The food was great", 2: "Cold food."}, (3, 2, 1)),
        quoted("room", {0: "the room was dirty."}, (1, 0, 1)),
    ],
    absent=["pool"],
    id="Inn 10",
    tags=(
        tag(0, "The food was great", "positive", "food"),
        tag(0, "the room was dirty.", "negative", "room"),
        tag(2, "Cold food.", "negative", "food"),
        tag(2, "We came in May."),
        tag(3, "Lovely food.", "positive", "food"),
    ),
    other_share=0.2,
    other_topics=("dates",),
)


def counted(name, **aspects):
    parts = [Part(aspect, "Text.", mentions=m, positive=p, negative=n) for aspect, (m, p, n) in aspects.items()]
    return Example("x" * len("".join(REVIEWS))), Summary(parts, id=name, other_share=0.5)


def sample():
    first = Example(REVIEWS).replace(rows=(2, 5, 7, 9)), SUMMARY
    pairs = [first, counted("Inn 9", food=(8, 6, 2)), counted("Lodge", room=(2, 2, 0))]
    return overview(iter([*pairs, (None, Summary([], id="Blank", error="no text"))]), title="Hotels")


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def names(tab):
    return texts(tab, "#rows bdi")


def open_cell(tab, number):
    tab.click(f"#rows td button >> nth={number}")
    tab.wait_for_selector("#product")


def test_the_table_has_the_counts_the_totals_and_what_is_under_no_aspect(show):
    tab = show(sample())
    assert texts(tab, "thead th") == ["Name", "food", "room", "pool", "No aspect"]
    assert texts(tab, "#rows tr:first-child > *") == ["Inn 103 reviews", "3+2−1", "1+0−1", "–", "20%"]
    assert texts(tab, "tfoot td") == ["11+8−3", "3+2−1", "–", "40%"]
    assert texts(tab, "#other b, #other .label") == ["40% of the text", "dates"]
    assert texts(tab, "#rows .warning") == ["Not summarized: no text"]


def test_rows_are_sorted_by_any_column_and_measure_with_the_empty_ones_last(show):
    tab = show(sample())
    tab.click("thead >> text=Name")
    assert names(tab) == ["Blank", "Inn 9", "Inn 10", "Lodge"]
    tab.click("thead >> text=food")
    assert names(tab) == ["Inn 9", "Inn 10", "Lodge", "Blank"]
    tab.select_option("#measure", "share")
    assert names(tab) == ["Inn 10", "Inn 9", "Lodge", "Blank"]
    tab.click("thead >> text=food")
    assert names(tab) == ["Inn 9", "Inn 10", "Lodge", "Blank"]
    assert texts(tab, "[aria-sort=ascending]") == ["food"]
    tab.fill("#find", "LOD")
    assert names(tab) == ["Lodge"]


def test_a_cell_opens_its_quotations_in_context_and_who_praised_and_complained(show):
    tab = show(sample())
    open_cell(tab, 0)
    assert texts(tab, "#part-0 p") == texts(tab, "mark") == ["The food was great", "Cold food."]
    assert texts(tab, "article p") == [REVIEWS[0], REVIEWS[2]]
    tab.click("#part-0 >> text=+2 praised")
    assert texts(tab, "article h3, mark.positive") == ["Row 2", "The food was great", "Row 9", "Lovely food."]
    tab.click("#part-0 >> text=−1 complained")
    assert texts(tab, "article h3, mark.negative") == ["Row 7", "Cold food."]
    tab.click("#part-other button")
    assert texts(tab, "mark") == ["We came in May."]
    tab.click("text=Read all")
    assert texts(tab, "article p") == [review for review in REVIEWS if review]
    tab.go_back()
    tab.wait_for_selector("#overview")


def test_the_keyboard_opens_a_cell_and_comes_back_to_it(show):
    tab = show(sample())
    tab.focus("#rows th button")
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    tab.wait_for_selector("#part-1 :focus")
    assert texts(tab, "mark") == ["the room was dirty."]
    tab.keyboard.press("Escape")
    tab.wait_for_selector("#overview")
    assert tab.get_attribute(":focus", "aria-label") == "room: 1 mention, 0 praise, 1 complain"


def test_a_model_that_does_not_count_shows_its_texts_and_its_flags(show):
    document = "Filler goes here. " * 200 + "It lasts 3 hours. " + "More of it. " * 200
    part = Part(
        "battery", "It lasts 30 hours.", sources=(cite(0, "It lasts 3 hours.", [document]),), unsupported=("30",)
    )
    tab = show(overview([(Example(document), Summary([part])), (Example("Fine."), Summary([Part(None, "Good.")]))]))
    assert texts(tab, "thead th") == ["Name", "battery", "Summary"]
    assert texts(tab, "#rows td") == ["⚠ It lasts 30 hours.", "–", "–", "Good."]
    open_cell(tab, 0)
    assert texts(tab, "#parts .warning, mark") == ["Not in the source: 30", "It lasts 3 hours."]
    assert len(tab.text_content("article p")) < 700
    tab.click("text=Show the whole document")
    assert tab.text_content("article p") == document


def test_markup_stays_text(show):
    odd = "\"'></title></script><!--<script><img src=x onerror=alert(1)>{{ 7 }}&amp;"
    part = Part(odd, odd, sources=(Citation(0, 0, len(odd)),), unsupported=(odd,))
    summary = Summary([part], id=odd, other_share=0.5, other_topics=(odd,))
    tab = show(overview([(Example([odd, "Cut \ud83d"]), summary)], title=odd))
    open_cell(tab, 0)
    assert {tab.title(), *texts(tab, "h1, bdi, thead .label, #other .label, mark")} == {odd}
    assert tab.locator("img").count() == 0


def test_a_phone_needs_no_sideways_scrolling_and_shows_reviews_under_their_aspect(show):
    tab = show(overview([(Example(REVIEWS), SUMMARY), counted("x" * 300, **{"y" * 300: (123456, 123456, 123456)})]))
    tab.set_viewport_size({"width": 360, "height": 640})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    open_cell(tab, 0)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.is_visible("#part-0 + #reading")
    tab.click("[aria-pressed=true]")
    assert not tab.is_visible("#reading")


def test_many_rows_aspects_and_reviews_are_drawn_a_few_at_a_time(show):
    pairs = [counted(f"item {n}", **{f"aspect {n % 40}": (n, n, 0)}) for n in range(2000)]
    tab = show(overview([(Example(["Fine."] * 40), Summary([], id="first")), *pairs]))
    assert (len(names(tab)), tab.locator("thead .label").count()) == (50, 30)
    tab.click("#next")
    assert (names(tab)[0], tab.text_content("#shown")) == ("item 49", "51 to 100 of 2,001")
    tab.click("#more-aspects")
    tab.click("thead >> text=aspect 39")
    assert names(tab)[0] == "item 1999"
    tab.fill("#find", "first")
    tab.click("#rows button")
    tab.click("#more-documents")
    assert tab.locator("article").count() == 40


def test_an_empty_table_says_so(show):
    assert show(overview([])).text_content("#shown") == "Nothing was found."


def test_the_overview_works_in_a_notebooks_frame(show):
    frame = show(sample()._repr_html_()).frame_locator("iframe")
    frame.locator("#rows td button").first.click()
    assert frame.locator("mark").first.text_content() == "The food was great"


@pytest.mark.parametrize(("claim", "lit"), [(0, "The food was great"), (1, "Cold food."), (2, "the room was dirty.")])
def test_the_page_of_one_input_lights_up_quoted_clauses(show, claim, lit):
    tab = show(page(REVIEWS, SUMMARY))
    tab.hover(f".claim >> nth={claim}")
    assert texts(tab, ".lit") == [lit, lit]
    assert texts(tab, "#source span:not([data-aspect])") == ["We came in May."]
    assert texts(tab, "#source p")[0] == REVIEWS[0]
    assert texts(tab, ".counts")[0] == "3 mentions · 2 praised · 1 complained"


def test_the_sample_is_found_by_its_name_unless_a_file_has_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [len(hotel.documents) for hotel in read_examples(samples.or_sample("sample"))] == [16, 14, 15, 15]
    (tmp_path / "sample").touch()
    assert samples.or_sample("sample") == "sample"
