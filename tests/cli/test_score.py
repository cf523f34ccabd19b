import json
import re
from pathlib import Path

import pytest

from aspectsum.baselines import Lead
from aspectsum.cli.score_table import score_table
from aspectsum.data import write_examples
from tests.toys import prepared, toy_examples


def test_scores_from_0_to_1_get_three_decimals():
    scores = {f"own_plan/{name}": 2 / 3 for name in ("rouge1", "structure", "reference_structure", "on_aspect")}
    assert score_table(scores).split()[-4:] == ["0.67", "0.667", "0.667", "0.667"]


def test_the_table_ends_with_a_verdict_on_each_control():
    gains = {"fixed_text": -1, "wrong_input": 1, "wrong_input/per_aspect": 3}
    scores = {"own_plan/rouge1": 30, "own_plan/per_aspect/rouge1": 20}
    for row, gain in gains.items():
        scores |= {f"own_plan/{row}/rouge1": 9, f"own_plan/{row}/gain": gain, f"own_plan/{row}/margin": 2}
    lines = score_table(scores | {"absence/absent_but_written": 5}).split("\n\n")[-1].splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "ROUGE-1 gain margin the model is",
        "own plan 30.00",
        "fixed text 9.00 -1.00 2.00 NO BETTER",
        "wrong input 9.00 1.00 2.00 NOT CLEARLY BETTER",
        "own plan: per aspect 20.00",
        "wrong input 9.00 3.00 2.00 better",
    ]


def test_a_wide_table_is_divided_and_loses_no_score():
    names = "rouge1 rouge2 rougeL rougeLsum words reference_words specific reference_aspect_accuracy structure support"
    table = score_table({f"own_plan/{name}": 10 + n for n, name in enumerate(names.split())})
    assert max(map(len, table.splitlines())) <= 120
    assert [float(number) for number in re.findall(r"\d+\.\d+", table)] == list(range(10, 20))


def test_an_aspect_that_is_named_like_a_control_stays_an_aspect():
    assert "the model is" not in score_table({"rouge1": 1, "fixed_text/rouge1": 2})


def test_score_gives_the_controls_that_test_gives(cli):
    write_examples("test.jsonl", toy_examples(12, seed=1))
    prepared(Lead(1, view="per_aspect")).save("model")
    cli("test", "--ckpt_path", "model", "--data.test", "test.jsonl", "--plan", "given")
    [predictions] = Path("runs/test/version_0").glob("predictions.*")
    scores = json.loads(predictions.with_name("scores.json").read_text())
    again = json.loads(cli("score", predictions, "test.jsonl", "--controls", "given", "--json").out)
    assert {"specific", "aspect_accuracy", "fixed_text/per_aspect/rouge1"} <= again.keys()
    assert again == pytest.approx({name: scores[f"given_plan/{name}"] for name in again})
