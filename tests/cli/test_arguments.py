from pathlib import Path

import pytest
import yaml

from aspectsum.cli.settings import Cli
from aspectsum.data import write_examples
from tests.toys import toy_examples


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def test_bases_apply_first_and_once_and_merge_losses_by_name(cli):
    model = {"class_path": "aspectsum.PointerGenerator", "init_args": {"dropout": 0.3, "losses": {"likelihood": 2}}}
    write("shared/root.yaml", yaml.safe_dump({"model": model, "trainer": {"max_epochs": 7, "max_steps": 70}}))
    write("shared/short.yaml", "base: root.yaml\ntrainer: {max_epochs: 2}")
    write("shared/probe.yaml", "base: root.yaml\nmodel: {init_args: {losses: {document_aspects: 1e-5}}}")
    write("rows/empty.yaml", "base: [../shared/short.yaml, ../shared/probe.yaml]")
    write("rows/own.yaml", "base: empty.yaml\nmodel: {init_args: {learning_rate: 5e-5, losses: {consistency: null}}}")
    write_examples("train.jsonl", toy_examples(10))
    config = Cli("fit", ["--config", "rows/own.yaml", "--data.train", "train.jsonl"]).config
    assert (config.trainer.max_epochs, config.trainer.max_steps) == (2, 70)
    settings = config.model.init_args
    assert (settings.dropout, settings.learning_rate) == (0.3, 5e-5)
    assert settings.losses == {"likelihood": 2, "document_aspects": 1e-5, "consistency": None}


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("a.yaml", "each other's base: a.yaml -> b.yaml -> a.yaml"),
        ("lost.yaml", "b.yaml: its base lost.yaml is not a file"),
        ("{x: 1}", "b.yaml: base must be a file's name"),
    ],
)
def test_a_wrong_base_is_named(refusal, base, message):
    write("a.yaml", "base: b.yaml")
    write("b.yaml", f"base: {base}")
    assert message in refusal("fit", "--config", "a.yaml")
