"""What a command has written is training data."""

import json
from pathlib import Path

import pandas as pd
import pytest

from aspectsum import AspectDataModule, Example, InputError, Part, Summary, ZeroShot, load, read_examples
from aspectsum.baselines import Lead
from aspectsum.data.tables.results import write_results
from aspectsum.data.tables.writing import write_records
from tests.models.test_zero_shot import encoder  # noqa: F401
from tests.toys import prepared

REVIEWS = pd.DataFrame(
    {"Hotel": ["=1", "=1", "007", "c", "d", "e"], "Review": ["Big.", "Dear.", "Ok.", "No.", "", "Hm."]}
)
COLUMNS = {"id": "Hotel", "document": "Review"}
SUMMARIES = [
    Summary(
        [Part("rooms", "- Big."), Part("price", "Dear.", support=1.0)], ["food"], "=1", documents=("Big.", "Dear.")
    ),
    Summary([Part("rooms", "Fine."), Part("food", "")], [], "007", documents=("Ok.",)),
    Summary([], ["food"], "c", documents=("No.",), error="The server failed."),
    Summary([], [], "d", error="No row has a document."),
    Summary([], ["rooms", "food"], "e", documents=("Hm.",)),
]
TAUGHT = [
    Example(["Big.", "Dear."], {"rooms": "- Big.", "price": "Dear.", "food": ""}, id="=1"),
    Example("Ok.", {"rooms": "Fine.", "food": ""}, id="007"),
]


def written(path):
    write_results(path, lambda: [(None, summary) for summary in SUMMARIES])
    return path


def trained_on(source):
    return AspectDataModule(source, val_share=0).examples("train")


def test_summaries_and_their_json_lines_need_nothing_else(tmp_path):
    assert trained_on(written(tmp_path / "out.jsonl")) == trained_on(SUMMARIES) == TAUGHT


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_any_output_joins_its_inputs_in_the_place_of_their_summaries(tmp_path, suffix):
    reviews = REVIEWS.assign(Summary="A title")
    assert trained_on(read_examples(reviews, summaries=written(tmp_path / f"out.{suffix}"), columns=COLUMNS)) == TAUGHT


def test_a_table_that_people_have_corrected_and_annotated_still_joins(tmp_path):
    table = pd.read_csv(written(tmp_path / "out.csv"), dtype=str).replace("Fine.", "Good.").assign(notes="seen")
    table.to_csv(tmp_path / "out.csv", index=False)
    first, second = trained_on(read_examples(REVIEWS, summaries=tmp_path / "out.csv", columns=COLUMNS))
    assert (first, second.summary) == (TAUGHT[0], (Part("rooms", "Good."),))


def test_predictions_without_their_documents_are_refused_with_the_way_out(tmp_path):
    write_records(tmp_path / "bare.jsonl", (summary.to_json() for summary in SUMMARIES))
    for path in (tmp_path / "bare.jsonl", written(tmp_path / "out.csv")):
        with pytest.raises(InputError, match=r"not their documents.*summaries="):
            read_examples(path, columns=COLUMNS)


def test_a_table_shows_the_error_of_an_input_that_has_absent_aspects(tmp_path):
    table = pd.read_parquet(written(tmp_path / "out.parquet"))
    assert table[table["id"] == "c"]["error"].tolist() == ["The server failed."]


def test_one_system_teaches_another_in_two_commands(cli, encoder):  # noqa: F811

    ZeroShot(["battery", "screen"], encoder, None).save("teacher")
    reviews = [f"The {aspect} was bad. Item {n}." for n in range(3) for aspect in ("battery", "screen")]
    pd.DataFrame({"id": range(7), "document": [*reviews, ""]}).to_csv("in.csv", index=False)
    cli("summarize", "teacher", "in.csv", "--output", "taught.xlsx")
    cli("summarize", "teacher", "in.csv", "--output", "taught.jsonl")
    assert trained_on(read_examples("in.csv", summaries="taught.xlsx")) == trained_on("taught.jsonl")
    cli(
        "fit",
        "--model",
        "aspectsum.baselines.NaiveBayes",
        "--model.labels",
        "summaries",
        "--data.train",
        "taught.jsonl",
    )
    assert load("runs/model").segment("The screen was bad.")[0].aspect == "screen"


def test_predictions_with_their_documents_are_still_scored_by_id(cli):
    prepared(Lead(1)).save("model")
    references = [{"documents": ["It is good. Yes."], "summary": text} for text in ("It is good.", "Other words.")]
    write_records("references.jsonl", references)
    write_records("reversed.jsonl", [{"id": id, "documents": ["It is good. Yes."]} for id in (2, 1)])
    cli("summarize", "model", "reversed.jsonl", "--output", "out.jsonl")
    assert Summary.from_json(json.loads(Path("out.jsonl").read_text().splitlines()[0])).documents == (
        "It is good. Yes.",
    )
    assert json.loads(cli("score", "out.jsonl", "references.jsonl", "--json").out)["rouge1"] == 50
