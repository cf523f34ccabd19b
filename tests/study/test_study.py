"""Most runs take place in the test's own process, which is quicker. One test uses real processes."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from aspectsum import Example, Part
from aspectsum.cli import main
from aspectsum.data import write_examples
from aspectsum.errors import InputError
from aspectsum.study import process
from aspectsum.study.design import read_study
from aspectsum.study.results import best_aspect
from aspectsum.study.settings import Settings
from tests.toys import TOPICS, topic_examples

SMALL = {"hidden_size": 8, "embedding_size": 8, "min_word_count": 1, "decoding": {"beams": 1, "max_tokens": 4}}
BASE = {
    "model": {"class_path": "aspectsum.PointerGenerator", "init_args": SMALL},
    "data": {"train": "train.jsonl", "test": "test.jsonl"},
    "trainer": {"max_epochs": 1, "accelerator": "cpu", "enable_progress_bar": False, "num_sanity_val_steps": 0},
}
HOSTILE = "=1+1 | <b>*x*</b> $\\a$"


def write_study(**study):
    Path("studies").mkdir(exist_ok=True)
    Path("studies/base.yaml").write_text(yaml.safe_dump(BASE))
    Path("studies/toy.yaml").write_text(yaml.safe_dump({"config": "base.yaml", **study}, sort_keys=False))
    if not Path("train.jsonl").exists():
        write_examples("train.jsonl", topic_examples(20))
        write_examples("test.jsonl", topic_examples(6, seed=1))
    return "studies/toy.yaml"


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def table(name):
    return {line["row"]: line for line in read_csv(f"runs/toy/tables/{name}.csv")}


@pytest.fixture
def commands(monkeypatch):
    """The commands that studies have run."""
    ran = []

    def execute(words):
        ran.append(words)
        try:
            main(words)
        except SystemExit as stop:
            raise KeyboardInterrupt if stop.code == 130 else InputError(stop.code) from None

    monkeypatch.setattr(process, "execute", execute)
    monkeypatch.setattr(process, "prepare", lambda: None)
    return ran


def take(commands):
    names = [words[0] for words in commands]
    commands.clear()
    return names


def test_tables_plots_and_a_sheet_from_one_set_of_runs(cli, refusal, commands):
    weight = "model.losses.document_aspects"
    path = write_study(
        rows=[
            {"name": HOSTILE, "seeds": [0, 1], "evaluations": ["mixed"]},
            {"name": "same", "evaluations": ["unmixed"]},
            {"name": "weight", "sweep": {weight: [1e-5]}, "evaluations": ["mixed"]},
        ],
        evaluations={"mixed": None, "unmixed": {"set": {"data.test": "unmixed.jsonl"}, "best_aspect": True}},
        baseline=HOSTILE,
        tables={
            "rouge": {"under": "given_plan", "columns": ["rouge1", "per_aspect/rouge1", "rogue2"], "plot": weight},
            "probe": {
                "rows": [
                    {"name": "probe", "row": HOSTILE},
                    {"name": "constant", "row": HOSTILE, "under": "detection/constant"},
                ],
                "under": ["detection/nothing", "detection/probe"],
                "columns": {"F1": "micro_f1"},
                "baseline": "constant",
            },
            "best": {
                "evaluation": "unmixed",
                "columns": {"true": "given_plan/rouge1", "best": "best_aspect/rouge1"},
                "plot": "bars",
            },
        },
    )
    write_examples("unmixed.jsonl", [example for example in topic_examples(20, seed=2) if len(example.plan) == 1])
    printed = cli("study", path)
    assert take(commands).count("fit") == 3  # two rows are trained alike
    assert "no row has the score 'given_plan/rogue2'. The nearest is 'given_plan/rouge2'" in printed.err
    assert not list(Path("runs").rglob("*.ckpt"))

    runs = read_csv("runs/toy/runs.csv")
    assert all(float(run["training seconds"]) > 0 and not run["missing"] for run in runs)
    seeds = [json.loads(next(Path(run["folder"]).glob("mixed-*/*/*/scores.json")).read_text()) for run in runs[:2]]
    first, other = table("rouge")[f"'{HOSTILE}"], table("rouge")["weight 1e-05"]
    for name in ("rouge1", "per_aspect/rouge1"):
        assert float(first[name]) == pytest.approx(sum(scores[f"given_plan/{name}"] for scores in seeds) / 2)
        assert float(other[f"{name} low"]) < float(other[name]) < float(other[f"{name} high"])
        assert 0 < float(other[f"{name} p"]) <= 1
    assert (first["seeds"], first["rouge1 p"], first["rogue2"]) == ("2", "", "")
    assert r"| =1+1 \| \<b\>\*x\*\</b\> \$\\a\$ |" in Path("runs/toy/tables/rouge.md").read_text()
    probe, constant = table("probe").values()
    assert float(constant["F1"]) == pytest.approx(sum(scores["detection/constant/micro_f1"] for scores in seeds) / 2)
    assert (probe["scores"], probe["F1 p"]) == ("detection/probe", "")
    assert float(table("best")["same"]["best"]) >= float(table("best")["same"]["true"]) > 0
    [every] = Path("runs").glob("**/every_aspect/*/*/predictions.given_plan.jsonl")
    assert {part["aspect"] for part in json.loads(every.read_text().splitlines()[0])["parts"]} == set(TOPICS)
    assert table("best")["weight 1e-05"]["best"] == ""
    assert all(Path(f"runs/toy/tables/{name}.png").read_bytes()[1:4] == b"PNG" for name in ("rouge", "best"))

    for name in ("sheet.csv", "again.csv"):
        cli("study", path, "--sheet", name, "--examples", 3)
    sheet, key = read_csv("sheet.csv"), read_csv("sheet.key.csv")
    assert (len(sheet), sheet, commands) == (3 * 2 * 2, read_csv("again.csv"), [])
    assert {line[name] for line in sheet for name in ("aspect", "fluency (0-2)", "informativeness (0-2)")} == {""}
    assert not re.search("weight|sport|tech|food", Path("sheet.csv").read_text())
    folders = {run["row"]: Path(run["folder"]) for run in runs if run["seed"] == "0"}
    for line, secret in zip(sheet, key, strict=True):
        [file] = folders[secret["row"]].glob("mixed-*/*/*/predictions.given_plan.jsonl")
        parts = json.loads(file.read_text().splitlines()[int(secret["example"]) - 1])["parts"]
        parts = [{"aspect": part["aspect"], "text": part["text"]} for part in parts]
        assert {"aspect": secret["aspect"], "text": line["summary"]} in parts
    assert [line["row"] for line in key[::2]] != [key[0]["row"], key[2]["row"]] * 3
    assert "sheet.csv exists" in refusal("study", path, "--sheet", "sheet.csv")


def test_only_what_has_changed_runs_again(cli, commands):
    path = write_study(rows=[{"name": "a"}, {"name": "left out", "set": {"model.dropout": 0.5}}])
    cli("study", path, "--only", "a")
    assert take(commands) == ["fit", "test"]
    score = table("test_own_plan")["a"]["ROUGE-1"]
    assert table("test_own_plan")["left out"]["ROUGE-1"] == ""
    row = table("test_own_plan")["a"]
    assert float(row["Fixed text's ROUGE-1 low"]) < float(row["Fixed text's ROUGE-1 high"])
    assert ("Specific" in row, "Unchecked ROUGE-1" in row) == (True, False)

    write_study(rows=[{"name": "renamed"}])
    cli("study", path)
    assert (take(commands), table("test_own_plan")["renamed"]["ROUGE-1"]) == ([], score)

    Path("studies/base.yaml").write_text(yaml.safe_dump(BASE | {"patience": 9}))
    cli("study", path, "--report")
    assert table("test_own_plan")["renamed"]["ROUGE-1"] == ""

    write_study(rows=[{"name": "a"}])
    write_examples("test.jsonl", topic_examples(3, seed=3))
    cli("study", path)
    assert take(commands) == ["test"]

    write_study(rows=[{"name": "a"}], split="val", keep="scores")
    write_examples("train.jsonl", topic_examples(20, seed=3))
    for _ in range(2):
        cli("study", path)
    assert take(commands) == ["fit", "validate"]
    assert [folder.parent.name for folder in Path("runs").rglob("model")] == ["seed_0.stale_1"]


def test_an_interrupted_fit_resumes_and_a_users_classes_are_trusted(cli, commands):
    Path("study_parts.py").write_text(
        "import pathlib, aspectsum\n"
        "class Interrupted(aspectsum.PointerGenerator):\n"
        "    def on_train_epoch_start(self):\n"
        "        with open('epochs', 'a') as file:\n"
        "            file.write(str(self.current_epoch))\n"
        "        if pathlib.Path('epochs').read_text() == '01':\n"
        "            raise aspectsum.InputError('The power is off.')\n"
    )
    path = write_study(rows=[{"name": "a", "set": {"model": {"class_path": "study_parts.Interrupted"}}}])
    with pytest.raises(SystemExit, match="The power is off"):
        cli("study", path, "--trainer.max_epochs", 2)
    cli("study", path, "--trainer.max_epochs=2")
    assert (Path("epochs").read_text(), take(commands)) == ("011", ["fit", "fit", "test"])
    assert table("test_own_plan")["a"]["seeds"] == "1"


def test_in_real_processes_a_crash_or_a_mistake_loses_no_other_run(refusal, cli):
    Path("study_crash.py").write_text("import os\nos._exit(9)\n")
    rows = [
        {"name": "mistake", "set": {"data.batch_size": 0}},
        {"name": "crash", "set": {"model": "study_crash.Model"}},
        {"name": "sound"},
    ]
    message = refusal("study", write_study(rows=rows))
    assert re.search("2 failed.*mistake, seed 0: .*batch_size must be at least 1", message)
    assert [line["seeds"] for line in table("test_own_plan").values()] == ["0", "0", "1"]


def test_a_run_that_another_process_has_is_left_to_the_end(cli, commands, monkeypatch):
    path = write_study(rows=[{"name": "a"}, {"name": "b", "set": {"patience": 1}}])
    cli("study", path, "--report")
    lock, order = FileLock(read_csv("runs/toy/runs.csv")[0]["folder"] + ".lock"), []

    def execute(words):
        order.append("b" if "--patience=1" in words else "a")
        lock.release()
        raise InputError("stopped")

    monkeypatch.setattr(process, "execute", execute)
    with lock, pytest.raises(SystemExit):
        cli("study", path)
    assert order == ["b", "a"]


def test_a_models_flag_goes_to_the_rows_that_have_it(cli):
    path = write_study(rows=[{"name": "pointer"}, {"name": "salas", "set": {"model": "aspectsum.Salas"}}])
    flags = ["--model.backbone=tiny", "--model.decoding.beams=2", "--model.misspelt=1", "--patience=1"]
    study = read_study(Path(path), Settings.from_words(flags))
    assert [row.settings.words()[-4:] for row in study.rows] == [["--config=studies/base.yaml", *flags[1:]], flags]
    assert study.evaluations["test"].settings.words() == ["--model.decoding.beams=2"]


def test_the_best_aspect_is_chosen_by_rouge_1_for_all_scores():
    written = [Part("sport", "one two"), Part("tech", "four three two one"), Part("food", "other words")]
    scores = best_aspect([written, []], [Example("Text.", {"sport": "one two three four"})] * 2)
    assert (scores["rouge1"], scores["rouge2"]) == ([[100], [0]], [[0], [0]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "key must be one of output, seeds"),
        ({"seeds": "three"}, "seeds must be a list of whole numbers"),
        ({"split": "train"}, "split must be one of val, test"),
        ({"rows": {"a": {}}}, "rows must be a list"),
        ({"rows": [{"name": "a"}] * 2}, "2 rows are named 'a'"),
        ({"rows": [{"name": "a", "config": "lost.yaml"}]}, "row 1: studies/lost.yaml is missing"),
        ({"baseline": "b"}, "baseline must be one of a, not 'b'"),
        ({"tables": {"../t": {}}}, "'../t' names a file"),
        ({"tables": {"t": {"rows": ["b"]}}}, "table 't': row must be one of a, not 'b'"),
        ({"tables": {"t": {"evaluation": "long"}}}, "evaluation must be one of test"),
        ({"tables": {"t": {"plot": "pie"}}}, "plot must be bars, or a setting"),
    ],
)
def test_a_mistake_shows_before_anything_runs(refusal, commands, change, message):
    assert message in refusal("study", write_study(**{"rows": [{"name": "a"}]} | change))
    assert commands == []


def test_the_manuals_study(cli):
    root = Path(__file__).parents[2]
    shutil.copytree(root / "examples", "studies")
    text = re.search(r"```yaml\n(.*?)```", (root / "docs/studies.md").read_text("utf-8"), re.DOTALL)[1]
    Path("studies/ablations.yaml").write_text(text, "utf-8")
    cli("study", "studies/ablations.yaml", "--report")
    assert [line["row"] for line in read_csv("runs/ablations/tables/sweep.csv")][1:] == ["λ2 0.1", "λ2 1", "λ2 10"]


@pytest.mark.parametrize("setting", ["data.train", "data.train.init_args.summaries"])
def test_a_named_sheet_is_watched_through_its_workbook(cli, setting):
    Path("book.xlsx").touch()
    assert Settings.of({setting: "book.xlsx#Sheet"}).inputs() == [Path("book.xlsx")]


LEAD = {"name": "lead", "set": {"model": "aspectsum.baselines.Lead"}}
PLAIN = {"config": [], "set": {"data": BASE["data"], "trainer": BASE["trainer"]}}


def test_running_some_seeds_takes_none_out_of_the_tables(cli, commands):
    path = write_study(rows=[LEAD], **PLAIN)
    for flags, fits, shown in ([], 1, "1"), (["--seeds", 1], 1, "2"), (["--report", "--seeds", 2], 0, "2"):
        cli("study", path, *flags)
        assert (take(commands).count("fit"), table("test_own_plan")["lead"]["seeds"]) == (fits, shown)


def test_a_row_that_only_segments_has_no_best_aspect_and_is_not_rated(cli, refusal, commands):
    majority = {"name": "majority", "set": {"model": "aspectsum.baselines.Majority"}}
    tables = {"best": {"columns": {"best": "best_aspect/rouge1"}}}
    path = write_study(rows=[majority, LEAD], evaluations={"test": {"best_aspect": True}}, tables=tables, **PLAIN)
    cli("study", path)
    assert [bool(line["best"]) for line in table("best").values()] == [False, True]
    assert "None of these rows has summaries" in refusal("study", path, "--sheet", "a.csv", "--only", "majority")
    assert "majority writes no summaries" in cli("study", path, "--sheet", "a.csv").err
    assert {line["row"] for line in read_csv("a.key.csv")} == {"lead"}


def test_an_aspects_escape_code_is_not_printed_with_the_sheet(cli, commands):
    path = write_study(rows=[LEAD], **PLAIN)
    for name in "train.jsonl", "test.jsonl":
        Path(name).write_text(Path(name).read_text().replace('"sport"', r'"sport\u001b[2J"'))
    cli("study", path)
    assert "sport [2J" in cli("study", path, "--sheet", "a.csv", "--aspects", 1).out
