import json
from pathlib import Path

import pytest

from tests.toys import write_lines


def test_summarize_takes_each_file_as_a_document(cli, saved):
    Path("a.txt").write_bytes(b"\xef\xbb\xbfI find it weak.\r\n")
    Path("b.txt").write_text("I find it fair.")
    Path("c.txt").write_text("Item 3.")
    command = "summarize", saved, "a.txt", "b.txt", "c.txt", "--aspect", "price", "--aspect", "battery"
    assert cli(*command, "--aspect", "screen").out.splitlines() == [
        "price: The price is fair.",
        "battery: The battery is weak.",
        "Not in the documents: screen",
    ]
    assert json.loads(cli(*command, "--json").out)["text"] == "The price is fair. The battery is weak."


def test_summarize_names_an_empty_file(refusal, saved):
    Path("a.txt").write_text("\n")
    assert "a.txt: the file is empty" in refusal("summarize", saved, "a.txt")


def score(cli, predictions, references):
    return json.loads(cli("score", predictions, references, "--json").out)


def test_an_empty_prediction_scores_0_and_keeps_its_line(cli, offline):
    Path("p.txt").write_text("\na b\n\n\n")
    Path("r.txt").write_text("c\na b\nd\n\n\n")
    assert score(cli, "p.txt", "r.txt")["rouge1"] == pytest.approx(100 / 3)
    assert cli("score", "p.txt", "r.txt").out.split()[:4] == ["ROUGE-1", "ROUGE-2", "ROUGE-L", "ROUGE-Lsum"]


def test_json_lines_are_matched_by_id(cli):
    write_lines(Path("p.jsonl"), [{"id": 2, "text": "b"}, {"id": "1", "text": "a"}])
    write_lines(Path("r.jsonl"), [{"documents": "d", "summary": {"x": "a"}}, {"documents": "d", "summary": "b"}])
    assert score(cli, "p.jsonl", "r.jsonl")["rouge1"] == 100


def test_files_that_do_not_pair_up_are_refused(refusal):
    Path("p.txt").write_text("a\nb\n")
    Path("r.txt").write_text("a\n")
    assert "p.txt has 2 summaries, but r.txt has 1" in refusal("score", "p.txt", "r.txt")
    write_lines(Path("p.jsonl"), [{"id": "a", "text": "x"}])
    write_lines(Path("r.jsonl"), [{"id": "a", "summary": "x"}, {"id": "b", "summary": "x"}])
    assert "r.jsonl, line 2: p.jsonl has no summary with the id 'b'" in refusal("score", "p.jsonl", "r.jsonl")


def test_no_escape_code_of_the_data_reaches_the_terminal(cli, refusal):
    Path("p.txt").write_text("a\n")
    Path("r.csv").write_text("summary,\x1b[2J\na,b\n")
    assert "not read:  [2j" in cli("score", "p.txt", "r.csv").err
    assert "summary,  [2j" in refusal("score", "p.txt", "r.csv", "--column", "id=key")
