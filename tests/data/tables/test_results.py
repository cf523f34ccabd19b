"""Summaries as tables."""

import csv
import json

import openpyxl
import pytest

from aspectsum import Citation, Part, Summary, Tag, to_frame
from aspectsum.data.tables import results

TEXTS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-5", "007", "http://example.com", "<r>a</r>", "é\n😀"]


def write(path, texts):
    results.write_results(path, lambda: [(None, Summary([Part(text, text)], id=text)) for text in texts])
    return path


def test_every_aspect_has_one_row():
    summaries = [
        Summary([Part("a", "One."), Part("b", "In 1999.", unsupported=("1999",)), Part("a", "Two.")], ["c"], "p"),
        Summary([], id="q", error="blank"),
    ]
    frame = to_frame(summaries, aspects=["a", "d"])
    assert list(frame) == ["id", "aspect", "summary", "unsupported", "error"]
    assert frame.to_numpy().tolist() == [
        ["p", "a", "One. Two.", "", ""],
        ["p", "b", "In 1999.", "1999", ""],
        ["p", "c", "", "", ""],
        ["p", "d", "", "", ""],
        ["q", "", "", "", "blank"],
    ]
    assert list(to_frame([])) == ["id", "aspect", "summary"]


def test_no_cell_of_a_csv_is_a_formula(tmp_path):
    with write(tmp_path / "a.csv", TEXTS).open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    assert rows == [[text] * 3 for text in [*(f"'{text}" for text in TEXTS[:5]), *TEXTS[5:]]]


def test_a_workbook_holds_text_as_it_is(tmp_path):
    rows = openpyxl.load_workbook(write(tmp_path / "a.xlsx", TEXTS)).active.iter_rows(min_row=2)
    assert [[(cell.value, cell.data_type) for cell in row] for row in rows] == [[(text, "s")] * 3 for text in TEXTS]


def test_a_workbook_keeps_within_excels_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "_SHEET_ROWS", 3)
    book = openpyxl.load_workbook(write(tmp_path / "a.xlsx", ["a", "b", "😀" * 20_000]))
    assert book.sheetnames == ["Summaries", "Summaries 2"]
    assert [cell.value for cell in book["Summaries 2"]["A"]] == ["id", "😀" * 16_383 + "…"]


@pytest.mark.parametrize("more", [False, True])
def test_a_summary_is_read_back_from_its_json(more):
    source = Citation(0, 1, 2)
    part = Part("a", "b", sources=(source,), **({"is_quotation": True, "mentions": 0} if more else {}))
    extras = {"tags": (Tag("b", ("a",), None, source),), "other_share": 0.0, "alternatives": [Summary([part])]}
    summary = Summary([part], ["c"], "p", -1.5, **(extras if more else {}))
    record = json.loads(json.dumps(summary.to_json()))
    assert vars(Summary.from_json(record)) == vars(summary)
    assert Summary.from_json(record).to_json() == record
    assert (list(record) == ["id", "text", "parts", "absent", "score"]) != more
