"""`summarize` and `predict` on tables: what they write, and how they fail and resume."""

import json
from pathlib import Path

import pandas as pd
import pytest

import aspectsum
from aspectsum import AspectDataModule, Citation, Part, Summary, Tag
from aspectsum.baselines import Lead
from aspectsum.jobs.journal import Journal
from tests.processes import command, launch
from tests.toys import toy_examples

SUMMARIZE = "summarize", "model", "in.csv"
PREDICT = "predict", "--ckpt_path", "model", "--trainer.accelerator", "cpu", "--data.predict", "in.csv"
both = pytest.mark.parametrize("start", [SUMMARIZE, PREDICT], ids=["summarize", "predict"])


@pytest.fixture(autouse=True)
def model(cli):
    """It repeats the start of its input for each requested aspect."""
    model = Lead(view="per_aspect").prepare(AspectDataModule(toy_examples(20), val_share=0))
    model.save("model")
    Path("in.csv").write_text("id,document\n" + "".join(f"p{n},Review {n}.\n" for n in range(60)))
    return model


@pytest.fixture
def calls(monkeypatch):
    """The ids of each call to the model. It is interrupted where a None is put into the list."""
    calls, summarize_many = [], Lead.summarize_many

    def recorded(self, examples, *arguments, **settings):
        if calls[:1] == [None] and len(calls) == 2:
            raise KeyboardInterrupt
        calls.append([example.id for example in examples])
        return summarize_many(self, examples, *arguments, **settings)

    monkeypatch.setattr(Lead, "summarize_many", recorded)
    return calls


def interrupt(cli, calls, *arguments):
    """Stop a job in its second chunk."""
    calls[:] = [None]
    with pytest.raises(SystemExit):
        cli(*arguments)
    calls.clear()


def table(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


@both
def test_an_export_gives_a_row_for_each_id_and_aspect_in_input_order(cli, start):
    Path("in.csv").write_text("Shop,Summary,Text\nz,Wow,Good.\n007,Meh,\nNA,No,Bad.\nz,Yes,Fine.\n")
    columns = "--column", "id=Shop", "--column", "document=Text"
    said = cli(*start, *columns, "--aspect", "price", "--aspect", "Battery", "--output", "out.csv").err
    assert table("out.csv")[["id", "aspect", "summary"]].to_numpy().tolist() == [
        ["z", "price", "Good. Fine."],
        ["z", "battery", "Good. Fine."],
        ["007", "", ""],
        ["NA", "price", "Bad."],
        ["NA", "battery", "Bad."],
    ]
    assert table("out.csv")["error"][2] == "in.csv, row 3: no row with the id '007' has a document."
    assert "1 of 3 inputs could not be summarized" in said
    assert not list(Path().glob("*.partial*"))


def test_without_ids_summarize_joins_the_rows_and_predict_does_not(cli):
    Path("in.csv").write_text("document\nGood.\nGood.\nFine.\n")
    printed = cli(*SUMMARIZE, "--aspect", "price")
    assert printed.out == "in.csv\n  price: Good. Fine.\n"
    assert "the documents of one input" in printed.err
    cli(*PREDICT, "--aspect", "price", "--output", "out.csv")
    assert table("out.csv")["id"].tolist() == ["1", "2", "3"]


@both
def test_a_bad_request_fails_its_own_row_and_a_bad_flag_fails_the_job(cli, refusal, start):
    assert "--aspect: unknown aspect 'prise'" in refusal(*start, "--aspect", "prise", "--output", "out.csv")
    Path("in.csv").write_text("id,document,aspect\na,A.,price\nb,B.,prise\nc,C.,price\n")
    cli(*start, "--output", "out.csv")
    assert table("out.csv")["summary"].tolist() == ["A.", "", "C."]
    assert "row 3: unknown aspect 'prise'" in table("out.csv")["error"][1]


@both
def test_a_damaged_file_is_refused_before_any_work(refusal, calls, start):
    Path("in.csv").write_text(Path("in.csv").read_text() + 'last,"Cut off')
    assert "in.csv, row 62" in refusal(*start, "--output", "out.csv")
    assert not calls
    assert "would overwrite" in refusal(*start, "--output", "in.csv")
    assert "ends in .csv, .xlsx" in refusal(*start, "--output", "out.txt")


@pytest.mark.parametrize(
    ("start", "name"), [(PREDICT, "out.jsonl"), *((SUMMARIZE, f"out.{s}") for s in ("csv", "xlsx", "parquet"))]
)
def test_a_resumed_job_gives_the_file_of_an_unbroken_one(cli, calls, start, name):
    arguments = *start, "--aspect", "price", "--output", name
    cli(*arguments)
    whole, unbroken = Path(name).read_bytes(), list(calls)
    Path(name).unlink()
    interrupt(cli, calls, *arguments)
    [journal] = Path().glob("*.partial")
    journal.write_bytes(journal.read_bytes() + b'{"id": "p16"}\n{"id": "p1')
    assert "Resuming: 16 of 60" in cli(*arguments).err
    assert (Path(name).read_bytes(), calls) == (whole, unbroken[1:])


def test_the_default_output_resumes_too(cli, calls):
    interrupt(cli, calls, *PREDICT)
    assert "Resuming: 16 of 60" in cli(*PREDICT).err
    [path] = Path().glob("runs/predict/version_*/predictions.jsonl")
    assert [json.loads(line)["id"] for line in path.read_text().splitlines()] == [f"p{n}" for n in range(60)]


@pytest.mark.parametrize("change", ["input", "model", "request"])
def test_a_changed_job_starts_anew(cli, calls, change):
    arguments = *SUMMARIZE, "--output", "out.csv", "--aspect", "price"
    interrupt(cli, calls, *arguments)
    if change == "input":
        Path("in.csv").write_text(Path("in.csv").read_text().replace("Review 0", "Review O"))
    elif change == "model":
        Lead(view="per_aspect").prepare(AspectDataModule(toy_examples(30, seed=1), val_share=0)).save("model")
    said = cli(*arguments, *(["--aspect", "screen"] if change == "request" else [])).err
    assert "starts from the beginning" in said
    assert calls[0][0] == "p0"


def test_a_job_runs_only_once_at_a_time():
    first = Journal(Path("out.csv"), "abc")
    with pytest.raises(aspectsum.InputError, match="already running"):
        Journal(Path("out.csv"), "abc")
    first.close(is_finished=False)


def test_two_processes_write_what_one_does(cli):
    cli(*PREDICT, "--aspect", "price", "--output", "one.csv")
    arguments = *PREDICT, "--aspect", "price", "--output", "two.csv", "--trainer.devices", 2
    assert launch(2, command, *arguments) == ["done"] * 2
    assert Path("two.csv").read_bytes() == Path("one.csv").read_bytes()


def test_to_frame_gives_the_table_that_the_command_writes(cli, model):
    cli(*SUMMARIZE, "--aspect", "price", "--output", "out.parquet")
    frame = aspectsum.to_frame(model.summarize_many("in.csv", ["price"]))
    pd.testing.assert_frame_equal(frame, pd.read_parquet("out.parquet"))
    assert frame.iloc[1].to_dict() == {"id": "p1", "aspect": "price", "summary": "Review 1.", "quotes": "Review 1."}


def test_summarize_many_keeps_the_place_of_an_input_with_only_blank_reviews(model):
    table = pd.DataFrame({"id": ["p", "q", "r"], "document": ["A.", None, "C."]})
    joined = aspectsum.data.Table(table, summaries=pd.DataFrame({"id": ["p"], "price": ["Low."]}))
    for source in table, table.rename(columns={"document": "documents"}), joined:
        summaries = model.summarize_many(source, ["price."])
        assert [(s.id, s.text, bool(s.error)) for s in summaries] == [
            ("p", "A.", False),
            ("q", "", True),
            ("r", "C.", False),
        ]


def test_a_model_that_counts_gets_seed_words_and_gives_a_sheet_of_mentions(cli, monkeypatch):
    requests = []

    def summarize_many(self, examples, aspects, absent):
        requests.append(aspects)
        tags = (Tag("Cold.", ("food",), "negative", Citation(1, 0, 5)),)
        parts = [Part("food", "Cold.", mentions=1, positive=0, negative=1)]
        return [Summary(parts, ["rooms"], e.id, tags=tags, other_share=0.25, other_topics=("bus",)) for e in examples]

    monkeypatch.setattr(Lead, "summarize_many", summarize_many)
    monkeypatch.setattr(Lead, "discover", lambda self, documents: {"food": documents}, raising=False)
    monkeypatch.setattr(Lead, "aspects", [])
    Path("in.csv").write_text("id,document\na,A.\nb,B.\nb,Cold.\na,Cold.\n")
    said = cli(*SUMMARIZE, "--aspect", "food=soup, buffet", "--aspect", "rooms", "--output", "out.xlsx").err
    cli(*SUMMARIZE)
    assert requests == [{"food": ["soup", "buffet"], "rooms": []}, {"food": ["A.", "Cold.", "B.", "Cold."]}]
    assert "25% of the text is under no aspect. Its commonest topics: bus." in said
    sheets = pd.read_excel("out.xlsx", sheet_name=None, engine="openpyxl")
    assert sheets["Summaries"]["mentions"].tolist() == [1, 0, 1, 0]
    assert sheets["Mentions"].to_numpy().tolist() == [
        ["a", "food", "negative", "Cold.", 5],
        ["b", "food", "negative", "Cold.", 4],
    ]
