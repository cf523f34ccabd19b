import json
from pathlib import Path

import pytest

POINTER = Path(__file__).parents[1] / "formats/1/pointer"


@pytest.fixture(autouse=True)
def reviews(cli):
    Path("in").mkdir()
    Path("in/a.txt").write_text("I find it weak.")
    Path("in/b.html").write_text("I find it <b>fair</b>.")


@pytest.mark.parametrize("model", [POINTER, POINTER.with_name("salas")], ids=["pointer", "salas"])
def test_summarize_writes_a_page_and_prints_as_ever(cli, model):
    printed = cli("summarize", model, "in/a.txt", "in/b.html", "--json", "--html", "out/page.html")
    page = Path("out/page.html").read_text("utf-8")
    assert json.loads(printed.out)["parts"]
    assert "Page: out/page.html" in printed.err
    assert all(text in page for text in ('class="claim"', ">a.txt<", "I find it &lt;b&gt;fair&lt;/b&gt;."))
    assert "in/a.txt" not in page
    assert model != POINTER or 'id="chart"' in page


def test_segment_writes_a_page_of_the_chosen_aspects(cli):
    printed = cli("segment", POINTER, "in/a.txt", "--aspect", "price", "--html", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert printed.out == "price: I find it weak.\n"
    assert page.count("<polyline") == page.count('opens" data-aspect="price"') == 1


def test_a_page_never_takes_the_place_of_a_document(refusal):
    assert "ends in .html" in refusal("summarize", POINTER, "--html", "in/a.txt", "in/b.html")
    assert "would overwrite" in refusal("segment", POINTER, "in/b.html", "--html", "in/../in/b.html")
    assert Path("in/a.txt").read_text() == "I find it weak."
