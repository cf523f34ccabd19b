"""Every example YAML and every study runs, at a tiny size."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml

from aspectsum.cli import main
from aspectsum.study import process
from aspectsum.study.design import read_study
from aspectsum.study.settings import Settings
from tests.corpora import write_aclsum, write_bbc, write_cnndm, write_mred, write_wikiasp

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDIES = sorted(EXAMPLES.glob("studies/*.yaml"))
# What each YAML goes on top of, if it is not complete by itself.
BASES = {"custom_loss": "quickstart", "mred_small_cpu": "mred_small", "ddp": "quickstart", "fsdp": "quickstart"}
ROWS = [row for study in STUDIES for row in yaml.safe_load(study.read_text())["rows"]]
STUDIED = {(EXAMPLES / "studies" / row["config"]).resolve() for row in ROWS if isinstance(row.get("config"), str)}
CONFIGS = [path for path in sorted(EXAMPLES.rglob("*.yaml")) if path.parent.name not in ("base", "losses", "studies")]
BRIEF = {
    # pytest cannot start further processes for Lightning, so every example runs in one.
    "trainer.accelerator": "cpu",
    "trainer.devices": 1,
    "trainer.strategy": "auto",
    "trainer.max_epochs": 1,
    "trainer.limit_train_batches": 1,
    "trainer.num_sanity_val_steps": 0,
    "trainer.enable_checkpointing": False,
    "data.test_sample": 2,
    "model.decoding.beams": 1,
    "model.decoding.min_tokens": 2,
    "model.decoding.max_tokens": 16,
    "model.hidden_size": 8,
    "model.attention_size": 8,
}


@pytest.fixture
def corpora(cli):
    write_mred(Path(".data/mred"))
    write_bbc(Path(".data/bbc"))
    write_aclsum(Path(".data/aclsum"))
    for domain in ("HistoricPlace", "Plant"):
        write_wikiasp(Path(".data/wikiasp"), domain)
    stories = write_cnndm(Path(".data/cnndm"), per_section=2)
    cli("mix", stories, ".data/ma_news", "--train", 12, "--val", 2, "--test", 2, "--min_aspects", 2)
    for name in ("unmixed_news", "long_news"):
        cli("mix", stories, f".data/{name}", "--train", 40, "--val", 2, "--test", 2, "--max_aspects", 1)
    shutil.copy(".data/ma_news/test.jsonl", ".data/rcv1.jsonl")
    shutil.copy(EXAMPLES / "my_losses.py", ".")


@pytest.fixture
def shrink(request):
    """For some settings, the flags that make their run tiny."""

    def flags(settings):
        values, tiny = settings.values(), dict(BRIEF)
        if settings.takes("model.backbone"):
            name = values.get("model.backbone", "bart")
            kind = next((kind for kind in ("t5", "longformer", "bert", "led") if kind in name), "bart")
            tiny["model.backbone"] = request.getfixturevalue(kind)
        if "data.train.size" in values:
            tiny["data.train.size"] = 20
        return Settings.of({name: value for name, value in tiny.items() if settings.takes(name)})

    return flags


def settings_of(*configs):
    return Settings(tuple(("config", str(config)) for config in configs))


def fit_and_test(cli, settings):
    cli("fit", *settings.words(), "--trainer.default_root_dir", "run")
    cli("test", "--ckpt_path", "run/model", "--trust", "my_losses")
    return json.loads(Path("runs/test/version_0/scores.json").read_text())


@pytest.mark.parametrize(
    "path",
    [path for path in CONFIGS if path.resolve() not in STUDIED],
    ids=lambda path: str(path.relative_to(EXAMPLES)),
)
def test_an_example_that_no_study_runs_fits_and_tests(cli, corpora, shrink, path):
    settings = settings_of(*([EXAMPLES / f"{BASES[path.stem]}.yaml"] if path.stem in BASES else []), path)
    scores = fit_and_test(cli, settings + shrink(settings))
    assert any(name.endswith(("_plan/rouge1", "sentence_accuracy")) for name in scores)


@pytest.mark.parametrize("family", ["salas", "pointer"])
def test_the_research_losses_train_from_yaml(cli, shrink, family):
    shutil.copytree(EXAMPLES / "losses", ".", dirs_exist_ok=True)
    write_aclsum(Path("aclsum"))
    names = "unlikelihood", "guided_attention", "ranking"
    settings = settings_of(*(f"{name}.yaml" for name in (family, *names)))
    more = "--data.train.folder", "aclsum", "--trainer.log_every_n_steps", 1
    cli("fit", *(settings + shrink(settings)).words(), *more)
    with Path(f"runs/{family}/fit/version_0/metrics.csv").open() as file:
        [logged] = csv.DictReader(file)
    assert all(float(logged[f"train/{name}"]) > 0 for name in names)


def test_every_study_fills_its_tables(cli, corpora, shrink, monkeypatch):
    """They share one output, so a row that several have is trained once."""

    def execute(words):
        main([*words, *(shrink(Settings.from_words(words[1:])).words() if words[0] == "fit" else [])])

    monkeypatch.setattr(process, "execute", execute)
    monkeypatch.setattr(process, "prepare", lambda: None)
    for study in STUDIES:
        cli("study", study, "--seeds", 0, "--output", "runs")
        for table in read_study(study, Settings()).tables:
            with Path(f"runs/tables/{table.name}.csv").open(encoding="utf-8-sig") as file:
                lines = list(csv.DictReader(file))
            assert [line["row"] for line in lines if not line[table.columns[0].heading]] == [], table.name
            assert Path(f"runs/tables/{table.name}.png").exists() == bool(table.plot)


@pytest.mark.parametrize(("name", "family"), [("mred_small", "PointerGenerator"), ("bbc", "Salas")])
@pytest.mark.parametrize("view", ["joint", "per_aspect"])
def test_each_family_trains_on_the_others_data(cli, corpora, shrink, name, family, view):
    settings = yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text())
    settings["model"] = {"class_path": f"aspectsum.{family}", "init_args": {"view": view}}
    Path("swapped.yaml").write_text(yaml.safe_dump(settings))
    swapped = settings_of("swapped.yaml")
    scores = fit_and_test(cli, swapped + shrink(swapped))
    assert (scores["given_plan/count"], scores["own_plan/count"]) == (2, 2)


def test_a_packaged_recipe_runs_by_its_name_without_the_network(cli, offline):
    printed = cli("fit", "--config", "quickstart_pointer", "--data.train.size", 20, "--trainer.max_epochs", 1)
    assert "Saved the model: runs/quickstart_pointer/model" in printed.out


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.stem)
def test_a_line_that_reads_the_reference_says_so(study):
    for line in (line for table in read_study(study, Settings()).tables for line in table.lines):
        values = line.row.settings.values()
        reads = values.get("model.sentences") == "reference" or values.get("model.level", "global") != "global"
        assert ("reference" in line.name) == (reads or values["model"].endswith("Oracle")), line.name
