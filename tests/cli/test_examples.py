"""Every example YAML runs, at a tiny size."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.corpora import write_bbc, write_cnndm, write_mred

EXAMPLES = Path(__file__).parents[2] / "examples"
# What each YAML goes on top of, if it is not complete by itself.
BASES = {"custom_loss": "quickstart", "mred_small_cpu": "mred_small"}


@pytest.fixture
def corpora(cli):
    write_mred(Path(".data/mred"))
    write_bbc(Path(".data/bbc"))
    cli("mix", write_cnndm(Path(".data/cnndm"), per_section=3), ".data/ma_news", "--train", 30, "--val", 2, "--test", 2)
    shutil.copy(EXAMPLES / "my_losses.py", ".")


def fit_and_test(cli, configs, *flags):
    base = yaml.safe_load(configs[0].read_text())
    if "size" in json.dumps(base["data"]["train"]):
        flags += ("--data.train.size", 20)
    brief = "--trainer.max_epochs", 1, "--trainer.limit_train_batches", 2, "--model.decoding.max_tokens", 24
    short = "--model.decoding.min_tokens", 2, "--data.test_sample", 2, "--trainer.default_root_dir", "run"
    cli("fit", *(word for config in configs for word in ("--config", config)), *flags, *brief, *short)
    cli("test", "--ckpt_path", "run/model", "--trust", "my_losses")
    return json.loads(Path("runs/test/version_0/scores.json").read_text())


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.yaml")))
def test_an_example_fits_and_tests(cli, corpora, bart, t5, name):
    configs = [EXAMPLES / f"{each}.yaml" for each in (BASES.get(name), name) if each]
    backbone = yaml.safe_load(configs[0].read_text())["model"].get("init_args", {}).get("backbone")
    flags = ("--model.backbone", t5 if "t5" in backbone else bart) if backbone else ()
    assert fit_and_test(cli, configs, *flags)["given_plan/count"] == 2


@pytest.mark.parametrize(("name", "family"), [("mred_small", "PointerGenerator"), ("bbc", "Salas")])
@pytest.mark.parametrize("view", ["joint", "per_aspect"])
def test_each_family_trains_on_the_others_data(cli, corpora, bart, name, family, view):
    settings = yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text())
    own = {"backbone": bart} if family == "Salas" else {}
    settings["model"] = {"class_path": f"aspectsum.{family}", "init_args": {"view": view, **own}}
    Path("swapped.yaml").write_text(yaml.safe_dump(settings))
    scores = fit_and_test(cli, [Path("swapped.yaml")])
    assert (scores["given_plan/count"], scores["own_plan/count"]) == (2, 2)


def test_a_packaged_recipe_runs_by_its_name_without_the_network(cli, offline):
    printed = cli("fit", "--config", "quickstart_pointer", "--data.train.size", 20, "--trainer.max_epochs", 1)
    assert "Saved the model: runs/quickstart_pointer/model" in printed.out
