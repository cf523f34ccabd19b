"""The README's way from a spreadsheet to a model, a page and an export, and what can go wrong on it."""

import csv
import resource
from pathlib import Path

import pytest
import transformers

from aspectsum import AspectDataModule, PointerGenerator, load
from aspectsum.data import write_examples
from tests.toys import prepared, toy_examples


@pytest.mark.parametrize("family", ["Salas", "PointerGenerator"])
def test_from_a_csv_to_a_page_and_an_export(cli, refusal, bart, family):
    rows = [
        (e.id, text, part.aspect, part.text) for e in toy_examples(20) for text in e.documents for part in e.summary
    ]
    with Path("reviews.csv").open("w", newline="", encoding="utf-16") as file:
        csv.writer(file, delimiter=";").writerows([("ID", "Review", "Aspect", "Summary"), *rows])
    Path("reviews").mkdir()
    Path("reviews/1.txt").write_text("I find it fair.")
    model = "--model", f"aspectsum.{family}", *(("--model.backbone", bart) if family == "Salas" else ())
    reading = "--data.columns", "{document: review}", "--data.encoding", "utf-16"
    fitted = cli("fit", *model, "--data.train", "reviews.csv", *reading, "--trainer.max_epochs", 1)
    assert "Examples:     18 train, 2 val" in fitted.err
    assert "given plan" in cli("test", "--ckpt_path", "runs/model", "--data.test", "reviews.csv", *reading).out
    summarized = cli("summarize", "runs/model", "reviews", "--aspect", "price", "--absent", "write", "--html", "a.html")
    assert summarized.out.startswith("price: ")
    assert "1.txt" in Path("a.html").read_text()
    if family == "Salas":
        cli("export", "runs/model", "exported")
        assert transformers.GenerationConfig.from_pretrained("exported").num_beams == 4
    else:
        assert "only a Salas can be exported" in refusal("export", "runs/model", "exported")


@pytest.mark.parametrize("checkpoints", [True, False])
def test_a_full_disk_is_a_short_message_and_loses_nothing(cli, refusal, checkpoints):
    write_examples("data.jsonl", toy_examples(20))
    prepared(PointerGenerator(hidden_size=4)).save("runs/model")
    fit = "fit", "--model", "aspectsum.PointerGenerator", "--data.train", "data.jsonl", "--trainer.max_epochs", 1
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, before[1]))
    try:
        message = refusal(*fit, "--trainer.enable_checkpointing", str(checkpoints).lower())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert "Cannot write" in message
    assert "File too large" in message
    assert load("runs/model").sizes["hidden"] == 4
    assert not list(Path().rglob("*.partial"))


def test_a_frame_goes_straight_into_the_datamodule():
    import pandas as pd

    frame = pd.DataFrame({"text": ["A.", "B."], "aspect": ["x", "y"], "summary": ["C.", "D."]})
    assert AspectDataModule(frame, columns={"document": "text"}).aspects().names == ["x", "y"]
