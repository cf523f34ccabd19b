"""Which rows form an example, and what is said about doubtful cells."""

import json
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aspectsum import Citation, Example, InputError, read_examples

HEADER = "id,document,aspect,summary\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, **settings):
        Path("a.csv").write_text(text, "utf-8")
        return read_examples("a.csv", **settings)

    return read


@pytest.mark.parametrize("extra", [("", ""), (",summary", ","), (",aspect", ",price"), (",aspect,summary", ",price,")])
def test_equal_reviews_are_not_merged(read, extra):
    header, cells = extra
    examples = read(f"document{header}\nGood.{cells}\nGood.{cells}\nBad.{cells}\n")
    assert [(e.id, e.documents) for e in examples] == [("1", ("Good.",)), ("2", ("Good.",)), ("3", ("Bad.",))]
    [product] = read(f"id,document{header}\n" + f"p,Good.{cells}\n" * 40)
    assert product.documents == ("Good.",) * 40
    assert product.rows == tuple(range(2, 42))


def test_a_document_that_is_repeated_for_each_requested_aspect_counts_once(read):
    [product] = read("id,document,aspect\np,A.,x\np,A.,y\np,B.,x\np,B.,y\np,A.,x\np,A.,y\n")
    assert (product.documents, product.aspects) == (("A.", "B.", "A."), ("x", "y"))
    assert [e.id for e in read("document,aspect\nA.,x\nA.,y\nB.,x\n")] == ["1", "3"]


def test_a_blank_summary_or_a_placeholder_leaves_the_request(read):
    assert [e.aspects for e in read(HEADER + "p,A.,x,\nq,B.,y,n/a\nr,C.,z,Fine.\n")] == [("x",), ("y",), None]


def test_a_blank_document_is_reported_and_shifts_no_number(read, caplog):
    assert [e.id for e in read("id,document\np,A.\nq, \nr,C.\n")] == ["p", "r"]
    assert "a.csv, row 3: left out, with no document: the id 'q'" in caplog.text
    assert [e.id for e in read("document,stars\nA.,1\n,2\n,\n\nC.,3\n")] == ["1", "3"]
    assert [e.id for e in read_examples(pd.DataFrame({"document": ["A.", None, "C."]}))] == ["1", "3"]


@pytest.mark.parametrize("cell", ["N/A", "n.a.", "--", "\u2014", "?", "NULL", "nan", "(not mentioned)", "TBD", "<NA>"])
def test_a_placeholder_is_a_blank_summary(read, caplog, cell):
    assert read(HEADER + f"p,A.,x,Fine.\np,A.,y,{cell}\n") == [Example("A.", {"x": "Fine.", "y": ""}, id="p")]
    assert f"row 3: a summary such as {cell!r} is taken as blank" in caplog.text


def test_a_summary_that_may_be_a_placeholder_stays_and_is_pointed_out(read, caplog):
    assert read(HEADER + "p,A.,x,None\n")[0].summary[0].text == "None"
    assert "row 2: a summary such as 'None' is read as text" in caplog.text


def test_a_row_of_totals_is_pointed_out(read, caplog):
    assert len(read("document,stars\nGood.,5\nTotal,5\n")) == 2
    assert "row 3: the last row looks like a total" in caplog.text


def test_stray_punctuation_makes_no_new_aspect(read, caplog):
    names = ["fit.", "fit.", "- Fit", "fit", "(fit)", "C", "C++", "C#", "misc."]
    examples = read(HEADER + "".join(f"{n},A.,{name},B.\n" for n, name in enumerate(names)))
    assert [e.plan[0] for e in examples] == ["fit"] * 5 + ["C", "C++", "C#", "misc."]
    assert "'fit.' as 'fit'" in caplog.text


def test_accents_are_the_same_composed_or_not(read, cli):
    one, other = "café", unicodedata.normalize("NFD", "café")
    rows = f"{one},A.,{one},Good.\n{other},B.,{other},Good.\n"
    [example] = read(f"id,{other},aspect,summary\n{rows}", columns={"document": one})
    assert (example.documents, len(example.summary)) == (("A.", "B."), 1)
    Path("p.csv").write_text(f"id,aspect,summary\n{other},{other},Good.\n", "utf-8")
    assert json.loads(cli("score", "p.csv", "a.csv", "--json").out)["per_aspect/rouge1"] == 100


def test_numbered_columns_are_read_or_named(read, caplog):
    assert read("Document 1,document_2,document (3)\nA.,B.,C.\n")[0].documents == ("A.", "B.", "C.")
    read("id,review,review 2,aspect,summary,summary2\np,A.,B.,x,C.,D.\n", columns={"document": "review"})
    assert "these columns are not read: review 2, summary2" in caplog.text


@pytest.mark.parametrize("separator", [",", ";", ", "])
@pytest.mark.parametrize(
    "text",
    [
        'id,document,stars\np,"Huge,5\nq,Weak,1\nr,It is 6",3\n',
        'id,document\nInn,"Huge\nLodge,Weak\n\nMotel,It is 6"\nCamp,Cold\n',
        'id,document\np1,"Huge, bright\np2,100 by 6"\np3,"Slow, loud"\n',
        'id,document,stars\nInn,"Huge,5\nMotel,It is 6",4\nCamp,"Slow, loud",1\n',
        'id,document,note\np1,"Huge,\np2,It is 6",\n',
        'id,document,note\nInn,"Huge,old\nMotel,Weak,It is 6"\n',
    ],
)
def test_a_quote_that_has_swallowed_rows_is_refused(read, text, separator):
    with pytest.raises(InputError, match="row 2: a double quote opens a cell that runs over"):
        read(re.sub(r",(?! )", separator, text))


@pytest.mark.parametrize(
    "review",
    [
        "Roomy, quiet\nKind, quick",
        "Far\n1,000 m",
        "Bed, 5\nBar, 4",
        "Faults:\n1, the bed\n2, the bar",
        "Pros:light,cheap\nCons:slow,loud,old",
        "Good\nThanks,",
        "Good\nslow,loud, but cheap",
        "a,b\nc\nd,e",
    ],
)
@pytest.mark.parametrize("stars", ["", ",3"])
def test_a_review_of_several_lines_is_read(read, review, stars):
    others = f'8,"Slow, loud"{stars}\n' if stars else ""
    assert read(f'id,document{stars}\n7,"{review}"{stars}\n{others}')[0].documents == (review,)


def test_a_line_like_a_row_is_text_in_a_file_that_quotes_its_cells(read, caplog):
    assert read('id,document\np1,"Good\nslow,loud"\np2,"Old, cold"\n')[0].documents == ("Good\nslow,loud",)
    assert "row 2: a quoted cell has lines like rows" in caplog.text


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_spreadsheets_error_is_no_id_and_no_text(read, caplog, name):
    def saved(*rows):
        frame = pd.DataFrame(rows, columns=HEADER.strip().split(","))
        frame.to_csv(name, index=False) if name == "a.csv" else frame.to_excel(name, index=False, engine="openpyxl")
        return read_examples(name)

    assert saved(["p", "A.", "x", "B."], ["p", "#NAME?", "y", "#REF!"]) == [Example("A.", {"x": "B.", "y": ""}, id="p")]
    assert "row 3: the document is an error" in caplog.text
    with pytest.raises(InputError, match="row 2: the id is the error #N/A"):
        saved(["#N/A", "A.", "x", "B."], ["#N/A", "C.", "x", "D."])
    with pytest.raises(InputError, match="row 3: the id is the error #REF!"):
        saved(["p", "A.", "x", "B."], ["#REF!"] * 4)
    with pytest.raises(InputError, match="row 2: the aspect is the error #N/A"):
        saved(["p", "A.", "#N/A", "B."])


def test_a_blank_id_is_named_by_its_row(read):
    with pytest.raises(InputError, match="row 2: some rows have an id"):
        read("id,document\n,A.\np,B.\n")


def test_in_a_table_with_summaries_a_documents_blank_rows_join_its_others(read):
    examples = read("document,aspect,summary\nA.,y,\nA.,y,\nA.,,\nA.,x,Good.\nB.,,\nB.,,\n")
    assert examples == [Example("A.", {"x": "Good.", "y": ""}, id=1), Example("B.", id=2)]


def test_names_that_a_sign_tells_apart_stay_apart(read):
    names = ["कमर", "कमरा", "<18", ">18", "food 👍", "food 👎", "A", "A-", "net", ".NET", "price", "price (-)"]
    assert [e.plan[0] for e in read(HEADER + "".join(f"{n},A.,{name},B.\n" for n, name in enumerate(names)))] == names


def test_score_passes_over_stray_punctuation_in_aspects(cli):
    Path("r.csv").write_text("id,aspect,summary\np,fit,cats\nq,fit.,dogs\n")
    Path("p.csv").write_text("id,aspect,summary\np,fit:,cats\nq,fit,dogs\n")
    assert json.loads(cli("score", "p.csv", "r.csv", "--json").out)["per_aspect/rouge1"] == 100


def test_the_blanks_of_pandas_in_a_list_are_blank_documents():
    frame = pd.DataFrame({"id": [1.0], "documents": [["A.", np.nan, pd.NA]]})
    assert read_examples(frame) == [Example("A.", id=1)]


def test_parquet_loses_no_column_and_gives_no_traceback(read):
    pq.write_table(pa.table({"Document": ["A."], "document": ["B."]}), "a.parquet")
    with pytest.raises(InputError, match="two columns are named 'document'"):
        read_examples("a.parquet")
    pq.write_table(pa.table({"document": pa.array([b"\xff"]).view(pa.string())}), "a.parquet")
    with pytest.raises(InputError, match="a cell cannot be read"):
        read_examples("a.parquet")


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_series_is_a_list_of_documents(dtype):
    reviews = pd.Series(["First.", None, "Third."], index=[9, 0, 4], dtype=dtype)
    assert Example(reviews, aspects=np.array(["x"])) == Example(["First.", "Third."], aspects="x")
    assert Citation(2, 0, 5).quote(reviews) == "Third"


def test_score_reads_standard_input_as_it_reads_a_file(cli, monkeypatch):
    Path("r.csv").write_text("id,summary\np,cats\nq,dogs\n")
    for text in '{"id": "q", "text": "dogs"}\n{"id": "p", "text": "cats"}', "id;summary\nq;dogs\np;cats", "cats\ndogs":
        Path("piped").write_text(text)
        with Path("piped").open() as piped:
            monkeypatch.setattr("sys.stdin", piped)
            assert json.loads(cli("score", "-", "r.csv", "--json").out)["rouge1"] == 100
