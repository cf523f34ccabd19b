"""The manual's Python runs, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

from aspectsum import Decoding, Salas
from tests.toys import prepared

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run(page):
    names = {"__name__": "manual"}
    for block in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        exec(block, names)
    return names


def test_the_readme(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained.save("runs/quickstart/model")
    summary = run(ROOT / "README.md")["summary"]
    assert {*summary.absent, *(part.aspect for part in summary.parts)} <= {"battery", "price", "screen"}


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(run(ROOT / "docs/python.md")["summary"].alternatives) == 2


def test_the_data_page():
    (example,) = run(ROOT / "docs/data.md")["examples"]
    assert (len(example.documents), example.plan) == (2, ("battery", "price"))


def test_the_page_on_exports(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained.save("runs/quickstart/model")
    assert sorted(run(ROOT / "docs/tables.md")["frame"]["aspect"]) == ["battery", "battery", "price", "price"]


def test_the_export_page_gives_the_models_own_text(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained.export("exported")
    page, reviews = tmp_path / "export.md", ["I find it fair.", "I find it weak.", "Item 7."]
    page.write_text(re.sub("reviews = .*", f"reviews = {reviews}", (ROOT / "docs/export.md").read_text("utf-8")))
    names = run(page)
    assert names["unasked"] == trained.summarize(reviews).text
    assert names["asked"] == trained.summarize(reviews, ["price", "battery"]).text


def test_the_page_on_language_models(llama, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = prepared(Salas(llama, lora={}, decoding=Decoding(beams=1, max_tokens=8), validation_samples=0))
    model.save("runs/model")
    model.export("exported")
    Path("parking.csv").write_text("id,document,aspect,summary\n1,No room.,parking,Full.\n2,Spaces.,parking,Free.\n")
    names = run(ROOT / "docs/language-models.md")
    assert names["model"].aspects == ["battery", "price", "screen", "parking"]
    assert "says about price." in names["tokenizer"].decode(names["inputs"]["input_ids"][0])


def test_the_extending_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run(ROOT / "docs/extending.md")
    assert names["trainer"].callback_metrics["test/given_plan/parts"] == 2
    [part] = names["headline"].parts
    assert (part.text, part.unsupported) == ("THE BEST POOL IN TOWN.", ("BEST",))


def test_the_architecture_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/formats/2/pointer", "runs/quickstart_pointer/model")
    assert (
        run(ROOT / "docs/architecture.md")["summary"].text == "The battery is flat after only 3 hours. It is a bargain."
    )


def test_the_report_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/formats/1/pointer", "runs/quickstart_pointer/model")
    run(ROOT / "docs/report.md")
    assert 'id="chart"' in Path("page.html").read_text("utf-8")


@pytest.mark.pretrained
def test_the_checking_page():
    names = run(ROOT / "docs/checking.md")
    assert (names["part"].is_supported, names["part"].sources[0].document) == (False, 1)
    [part] = names["checked"].parts
    assert (part.unsupported, part.sources[0].document) == (("Sony", "30"), 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
