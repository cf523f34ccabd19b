import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import re
import zipfile
from pathlib import Path

import datasets
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from jsonargparse import ArgumentParser

from aspectsum import AspectDataModule, Example, InputError, Part, read_examples
from aspectsum.data import Corpus, Table, write_examples
from aspectsum.data.corpus import read_source
from aspectsum.specs import from_spec, to_spec

HEADER = ["id", "document", "aspect", "summary"]
FIRST, SECOND = 'Café, "good"; cheap.\nTwo days.', "Dear."
# A join of two documents with two parts, with another example in between.
ROWS = [
    ["007", FIRST, "battery", "It lasts."],
    ["007", FIRST, "price", "NA"],
    ["NA", "None", "battery", "None"],
    ["NA", "None", "price", ""],
    ["007", SECOND, "battery", "It lasts."],
    ["007", SECOND, "price", "NA"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EXAMPLES = [
    Example([FIRST, SECOND], {"battery": "It lasts.", "price": "NA"}, id="007"),
    Example("None", {"battery": "None", "price": ""}, id="NA"),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, rows, encoding="utf-8", **dialect):
    """`rows` in the format that the name's suffix stands for."""
    path = Path(name)
    if path.suffix == ".xlsx":
        workbook(Sheet=rows).save(path)
    elif path.suffix == ".parquet":
        pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(path)
    elif path.suffix in (".json", ".jsonl"):
        records = [{key: cell for key, cell in zip(rows[0], row, strict=True) if cell != ""} for row in rows[1:]]
        path.write_text(
            json.dumps(records, indent=1) if path.suffix == ".json" else "\n".join(map(json.dumps, records))
        )
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **{"delimiter": "\t" if path.suffix == ".tsv" else ","} | dialect).writerows(rows)
    return path


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize("suffix", ["csv", "tsv", "dat", "xlsx", "parquet", "json", "jsonl"])
@pytest.mark.parametrize("packing", [None, "gz", "bz2", "xz", "zip"])
def test_every_format_gives_the_same_examples(suffix, packing):
    path = save(f"a.{suffix}", [HEADER, *ROWS])
    if packing == "zip":
        with zipfile.ZipFile("b.zip", "w") as archive:
            archive.write(path)
        path = "b.zip"
    elif packing:
        packed = {"gz": gzip, "bz2": bz2, "xz": lzma}[packing].compress(path.read_bytes())
        (path := Path(f"{path}.{packing}".upper())).write_bytes(packed)
    assert read_examples(path) == EXAMPLES


def test_frames_and_datasets_are_tables():
    frame = pd.DataFrame(RECORDS).replace("", float("nan"))
    dataset = datasets.Dataset.from_list(RECORDS).class_encode_column("aspect")
    for source in frame, frame.set_index("id"), dataset.with_format("numpy"), dataset.to_iterable_dataset():
        assert read_source(source) == read_source(source, plain_inputs=True) == EXAMPLES


def test_whole_examples_in_any_container():
    records = [example.to_json() for example in EXAMPLES]
    Path("a.json").write_text(json.dumps(records))
    pd.DataFrame(records).to_parquet("a.parquet")
    for source in "a.json", "a.parquet", pd.read_parquet("a.parquet"), datasets.Dataset.from_list(records):
        assert read_examples(source) == EXAMPLES


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ";"), ("a.csv", "\t"), ("a.tsv", ","), ("a.xlsx", None)])
def test_a_table_as_people_save_it(name, delimiter, caplog):
    header = ["", "ID", "Document ", " Aspect", "SUMMARY", "Notes"]
    rows = [[n, id, text.replace("\n", "\r\n"), aspect, summary] for n, (id, text, aspect, summary) in enumerate(ROWS)]
    rows[0][3] = "Battery "
    sloppy = [["Summary"], ["Reviews, by aspect; draft"], [], header, *rows[:2], [""] * 6, [], header, *rows[2:], [" "]]
    assert read_examples(save(name, sloppy, "utf-8-sig", delimiter=delimiter)) == EXAMPLES
    assert "the header is row 4" in caplog.text


@given(texts=st.lists(st.text(' \n\t,;|"a\u2028é').filter(str.strip), min_size=2), delimiter=st.sampled_from(",;\t|"))
def test_any_text_survives_a_csv(tmp_path_factory, texts, delimiter):
    assume(delimiter != "\t" or not any(re.search(r"\n\t*[^\t\n]+\t", text) for text in texts))  # looks like a row
    rows = [["id", "document"], *enumerate(texts)]
    path = save(tmp_path_factory.getbasetemp() / "any.csv", rows, delimiter=delimiter)
    assert read_examples(path) == [Example(text, id=number) for number, text in enumerate(texts)]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_numbers_and_dates_are_read_as_they_are_shown(name):
    rows = [HEADER, [7.0, datetime.datetime(2020, 1, 2), True, 0.1 + 0.2], [12345678901234, None, None, None]]
    rows[2][1] = datetime.datetime(2020, 1, 2, 3, 4)
    assert read_examples(save(name, rows)) == [
        Example("2020-01-02", {"TRUE": "0.3"}, id="7"),
        Example("2020-01-02 03:04:00", id="12345678901234"),
    ]


def test_without_ids_the_document_joins_the_rows():
    rows = [["Title"], ["review", "topic", "summary"], ["a", "x", "1"], [], ["b", "x", "2"], ["a", "x", "3"]]
    assert read_examples(save("a.csv", rows), columns={"document": "Review", "aspect": "topic"}) == [
        Example("a", [Part("x", "1"), Part("x", "3")], id=1),
        Example("b", {"x": "2"}, id=2),
    ]


def test_lists_of_columns_are_documents_and_aspects():
    rows = [["id", "a", "b", "Battery ", "price"], ["007", FIRST, SECOND, "It lasts.", "NA"]]
    columns = {"document": ["a", "b"], "summary": ["battery", "price"]}
    assert read_examples(save("a.csv", rows), columns=columns) == EXAMPLES[:1]


def test_aspects_without_summaries_are_the_request():
    path = save("a.csv", [["document", "aspect"], ["a", "price"], ["a", "battery"], ["b", ""]])
    examples = read_examples(path, columns={"summary": "gold"})
    assert [example.aspects for example in examples] == [("price", "battery"), None]


def test_a_column_that_may_be_meant_is_pointed_out(caplog):
    read_examples(save("a.csv", [["id", "document", "topic", "summary"], ROWS[0]]))
    assert "no column 'aspect', and these are not read: topic" in caplog.text


DOCUMENTS = [["product", "document"], ["007", FIRST], ["NA", "None"], ["007", SECOND]]
LONG = [["id", "aspect", "summary"], *([id, aspect, summary] for id, _, aspect, summary in ROWS)]
WIDE = [["", "Product", "Battery ", "price"], [0, "NA", "None", ""], [1, "007", "It lasts.", "NA"]]


@pytest.mark.parametrize("summaries", [LONG, WIDE])
@pytest.mark.parametrize("name", ["b.csv", "b.xlsx", "b.parquet"])
def test_summaries_in_a_second_table(summaries, name):
    sources = save("a.csv", DOCUMENTS), save(name, summaries)
    assert read_examples(sources[0], summaries=sources[1], columns={"id": "product"}) == EXAMPLES


def test_a_summary_without_a_document_is_refused():
    with pytest.raises(InputError, match=r"b\.csv, row 8: no document has the id '7'"):
        read_examples(save("a.csv", [HEADER, *ROWS]), summaries=save("b.csv", [*LONG, ["7", "price", "Low."]]))


def test_a_workbook_has_sheets_and_merged_cells():
    book = workbook(Notes=[["Read me"]], Data=[HEADER, ["p", "Text.", "a", "#N/A"], [None, None, "b", "B."]])
    book["Data"].merge_cells("A2:A3")
    book.save("a.xlsx")
    assert read_examples("a.xlsx") == [Example("Text.", {"a": "", "b": "B."}, id="p")]
    workbook(Reviews=DOCUMENTS, Gold=WIDE).save("a.xlsx")
    with pytest.raises(InputError, match=r"Name one: a\.xlsx#Reviews"):
        read_examples("a.xlsx", columns={"id": "product"})
    corpus = Table("a.xlsx#reviews", summaries="a.xlsx#Gold", columns={"id": "product"})
    assert list(corpus) == EXAMPLES
    assert set(corpus.source_files()) == {Path("a.xlsx")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", ": the file is empty"),
        ("document,summary\n,\n", ": it holds no examples"),
        ("Title\nreview;gold\na, b, c;d", ": there is no column 'document'. The columns are: review, gold.*`columns`"),
        ("document,summary,Summary\na,b,c", ": two columns are named 'summary'"),
        ('Title\n\ndocument,summary\n"a\nb",c\n\n,d', ", row 6: the document is blank"),
        ("document,summary,\na, b,c", ", row 2: more cells than the header's 2"),
        ('document,summary\na,b\n"c,d\ne,f', ", row 3: a cell that opens with a double quote"),
        ('document,summary\n"a,b\nc,"d"', ", row 2: a cell that opens with a double quote"),
        ("id,document\n1,a\n,b", ", row 3: some rows have an id and some have none"),
        ("id,document,summary\n1,a,b\n2,,c", ", row 3: no row with the id '2' has a document"),
        ("document,topic,summary\na,x,b\na,y,c", ", row 3: the example has several summaries.*`columns`"),
        ("document,aspect,summary\na,x,b\na,,c", ", row 3: the example has several summaries"),
    ],
)
def test_a_bad_table_names_the_row_and_the_cause(content, message):
    Path("a.csv").write_text(content)
    with pytest.raises(InputError, match=rf"^a\.csv{message}"):
        read_examples("a.csv")


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"review": "document"}, "Its keys are id, document"), ({"aspect": "topci"}, "no column 'topci'")],
)
def test_a_mistake_in_columns_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        read_examples(save("a.csv", [["document", "topic", "summary"], ["a", "b", "c"]]), columns=columns)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz", "a.csv.xz", "a.csv.bz2", "a.zip"])
@pytest.mark.parametrize("content", [b"", b"id,document\n" * 9, gzip.compress(b"document\na\n")[:-9]])
def test_a_damaged_file_is_named(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=f"^{name}: " + ("" if content else "the file is empty")):
        read_examples(name)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_has_to_be_named(encoding):
    path = save("a.csv", [HEADER, *ROWS], encoding)
    with pytest.raises(InputError, match=r"a\.csv: not UTF-8 .* `encoding`"):
        read_examples(path)
    assert read_source(path, encoding=encoding) == EXAMPLES


def test_a_table_is_configured_and_stored(tmp_path, monkeypatch):
    save("a.csv", DOCUMENTS, "cp1252"), save("b.xlsx", WIDE)
    parser = ArgumentParser(exit_on_error=False)
    parser.add_argument("--train", type=Corpus)
    settings = "{source: a.csv, summaries: b.xlsx, encoding: cp1252, columns: {id: product, document: [document]}}"
    config = parser.parse_string(f"train: {{class_path: aspectsum.data.Table, init_args: {settings}}}")
    stored = json.dumps(to_spec(from_spec(config.as_dict()["train"])))
    monkeypatch.chdir(tmp_path.parent)
    assert AspectDataModule(from_spec(json.loads(stored)), val_share=0).examples("train") == EXAMPLES


def test_only_a_name_with_hf_goes_to_the_hub(monkeypatch, offline):
    asked = []

    def load_dataset(name, config, split):
        asked.append((name, config, split))
        splits = dict.fromkeys(["train", "test"], datasets.Dataset.from_list(RECORDS))
        return splits[split] if split else datasets.DatasetDict(splits)

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    with pytest.raises(InputError, match=r"No such file or directory.* hf:shop/reviews"):
        read_examples("shop/reviews")
    assert not asked
    assert list(from_spec(to_spec(Table(Path("hf://shop/reviews/phones#test"))))) == EXAMPLES
    assert asked == [("shop/reviews", "phones", "test")]
    with pytest.raises(InputError, match="choose one of the splits train, test"):
        read_examples("hf:shop/reviews")


def test_standard_input_is_told_by_its_first_lines(monkeypatch):
    write_examples("a.jsonl", EXAMPLES)
    for content, examples in (
        (Path("a.jsonl").read_bytes(), EXAMPLES),
        (save("a.csv", [HEADER, *ROWS]).read_bytes(), EXAMPLES),
        (b"document;stars\na;5\nb;1", [Example("a", id=1), Example("b", id=2)]),
        (b"[1] Summary\r\nA document, in short.", [Example("[1] Summary\nA document, in short.", id=1)]),
    ):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert read_examples("-") == examples


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx", "r.parquet", "r.json", "r.jsonl"])
@pytest.mark.parametrize("rows", [[HEADER, *ROWS], LONG])
def test_score_takes_a_table_as_references(cli, name, rows):
    Path("p.jsonl").write_text('{"id": "NA", "text": "Other"}\n{"id": "007", "text": "It lasts. NA"}')
    assert json.loads(cli("score", "p.jsonl", save(name, rows), "--json").out)["rouge1"] == 50


def test_score_takes_the_references_own_columns_and_encoding(cli):
    Path("p.txt").write_text("café\nb\n", "utf-8")
    path = save("r.csv", [["gold"], ["café"], ["café"]], "cp1252")
    printed = cli("score", "p.txt", path, "--column", "summary=gold", "--encoding", "cp1252", "--json").out
    assert json.loads(printed)["rouge1"] == 50


@pytest.mark.parametrize("last", ["summary", "notes"])
def test_the_keys_tell_rows_from_whole_examples_and_no_value_does(last):
    rows = [["id", "documents", "aspect", last], ["p", "A.", "screen", None], ["p", "B.", "price", "Dear."]]
    known = {"summary": {"screen": "", "price": "Dear."}} if last == "summary" else {"aspects": ["screen", "price"]}
    for source in save("a.csv", rows), save("a.parquet", rows), pd.DataFrame(rows[1:], columns=rows[0]):
        assert read_examples(source) == [Example(["A.", "B."], **known, id="p")]


def test_a_line_with_documents_is_a_whole_example_whatever_else_it_has(caplog):
    record = {"documents": ["A."], "summary": "B.", "aspect": "x", "aspects": ["y"], "product": "p"}
    Path("a.jsonl").write_text(f"{json.dumps(record)}\n" * 2)
    for columns in None, {"id": "product", "document": "review"}:
        assert read_examples("a.jsonl", columns=columns) == [Example("A.", "B.", aspects="y", id=n) for n in (1, 2)]
    assert caplog.text.count("line 1: a record with 'documents' is a whole example, so its 'aspect' is not read") == 2
    assert "line 2" not in caplog.text


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx", "p.parquet"])
def test_score_keeps_the_place_of_a_blank_prediction(cli, name):
    Path("r.txt").write_text("aa\nbb\ncc\ndd\n")
    path = save(name, [["summary"], ["aa"], [""], ["cc"], ["dd"]])
    assert json.loads(cli("score", path, "r.txt", "--json").out)["rouge1"] == 75


@pytest.mark.parametrize(("name", "key"), [("r.csv", "document"), ("r.jsonl", "document"), ("r.jsonl", "documents")])
def test_score_matches_files_without_ids_by_their_documents(cli, refusal, name, key):
    references = save(name, [[key, "summary"], ["A", "cats"], ["B", "dogs"]])
    Path("p.jsonl").write_text('{"id": "2", "text": "dogs"}\n{"id": "1", "text": "cats"}')
    for path in save("p.csv", [["document", "summary"], ["B", "dogs"], ["A", "cats"]]), "p.jsonl":
        assert json.loads(cli("score", path, references, "--json").out)["rouge1"] == 100
    save("p.csv", [["document", "summary"], ["A", "cats"], ["C", "dogs"]])
    assert f"row 3: {name} has no summary with this document" in refusal("score", "p.csv", references)


@pytest.mark.parametrize("role", HEADER)
@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.jsonl"])
def test_a_misspelt_name_never_falls_back_on_the_usual_column(refusal, name, role):
    path = save(name, [HEADER, *ROWS])
    for summaries in None, save("b.csv", LONG):
        with pytest.raises(InputError, match="there is no column 'glod'"):
            read_examples(path, columns={role: "glod"}, summaries=summaries)
    Path("p.txt").write_text("a\nb\n")
    assert "there is no column 'glod'" in refusal("score", "p.txt", path, "--column", f"{role}=glod")


def test_a_table_to_predict_from_needs_no_summaries_but_a_near_miss_is_refused():
    path = save("a.csv", [["document", "gold"], ["a", "b"]])
    assert read_examples(path, columns={"summary": "reference", "aspect": "topic"}) == [Example("a", id=1)]
    with pytest.raises(InputError, match="there is no column 'glod'"):
        read_examples(path, columns={"summary": "glod"})


def test_a_named_index_is_a_column():
    frame = pd.DataFrame(RECORDS)
    for indexed in frame.set_index(["id", "aspect"]), frame.set_index("id", append=True):
        assert read_examples(indexed) == EXAMPLES
    numbered = pd.DataFrame({"document": ["a", "b"]}, pd.RangeIndex(10, 30, 10, name="id"))
    numbered.to_parquet("a.parquet")
    assert read_examples(numbered) == read_examples("a.parquet") == [Example("a", id=10), Example("b", id=20)]


@pytest.mark.parametrize("between", ["", "p2\tWeak.\tBad.\n", "p2\tShort.\n\n"])
def test_a_stray_quote_swallows_no_row_of_a_tsv(between):
    Path("a.tsv").write_text(f'id\tdocument\tsummary\np1\t"Best, he said\tFair.\n{between}p3\tIt is 6"\tSmall.\n')
    with pytest.raises(InputError, match="row 2: a double quote opens a cell that runs over"):
        read_examples("a.tsv")


def test_a_sheet_that_is_not_read_is_named(caplog):
    workbook(Data=[HEADER, *ROWS], More=ROWS, Blank=[]).save("a.xlsx")
    assert read_examples("a.xlsx") == read_examples("a.xlsx#Data") == EXAMPLES
    assert [text for text in caplog.messages if "sheet" in text] == [
        "a.xlsx: only the sheet Data is read, and not More."
    ]


def test_a_formula_needs_a_saved_result():
    save("a.xlsx", [HEADER, ["p", "A.", "x", '=""']])
    with pytest.raises(InputError, match=r"a\.xlsx, cell D2: the formula has no saved result"):
        read_examples("a.xlsx")
    with zipfile.ZipFile("a.xlsx") as unsaved, zipfile.ZipFile("b.xlsx", "w") as saved:
        for name in unsaved.namelist():
            saved.writestr(name, unsaved.read(name).replace(b'r="D2"', b'r="D2" t="str"'))
    assert read_examples("b.xlsx") == [Example("A.", {"x": ""}, aspects="x", id="p")]


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded():
    book = workbook(Data=[HEADER, *ROWS])
    book["Data"].cell(100_000, 100, "x")
    book.save("a.xlsx")
    with pytest.raises(InputError, match="Data: the sheet reaches to row 100,000 and column 100"):
        read_examples("a.xlsx")


@pytest.mark.parametrize("opening", ["", "Good phone.\n", "[\n"])
def test_prose_is_never_taken_for_a_table(opening, caplog):
    Path("a.txt").write_text(text := f"{opening}id, document, summary\nthree,more,words")
    assert read_examples("a.txt") == [Example(text, id="a.txt")]
    assert ("If it is a table" in caplog.text) == (not opening)
