"""A saved folder holds its helper models, and a checkpoint names them."""

import json
import logging
import shutil
from pathlib import Path

import pytest
import torch
import transformers

from aspectsum import AspectDataModule, InputError, PointerGenerator, hub, load
from aspectsum.helpers import HelperModel
from aspectsum.pipeline.checkers.words import WordChecker
from tests.toys import prepared, quiet_trainer, toy_examples

COMMIT = "a" * 40


class Encoder(HelperModel):
    def open(self, folder):
        return transformers.AutoModel.from_pretrained(folder, **hub.NO_REMOTE_CODE)


class Helped(WordChecker):
    def __init__(self, name):
        self.encoder = Encoder(name)


def helped(name):
    return PointerGenerator(hidden_size=4, embedding_size=4, attention_size=4, checker=Helped(name))


def reopen(path):
    return load(path, trust=[__name__]).checker.encoder


@pytest.fixture
def fetched(bert, monkeypatch):
    """The revisions that were asked of a Hub which has one model."""
    asked = []

    def fetch(name, revision=None, expected=()):
        asked.append(revision)
        if name != "owner/encoder":
            raise InputError("It could not be downloaded.")
        return hub.ModelFolder(Path(bert), COMMIT)

    monkeypatch.setattr(hub, "fetch", fetch)
    return asked


@pytest.fixture
def folder(fetched, tmp_path):
    prepared(helped("owner/encoder")).save(tmp_path / "model")
    fetched.clear()
    return tmp_path / "model"


def test_a_saved_folder_needs_neither_the_hub_nor_its_own_files_once_loaded(folder, fetched, bert):
    encoder = reopen(folder)
    [weights] = folder.glob("helpers/*/model.safetensors")
    with weights.open("r+b") as file:
        file.write(bytes(weights.stat().st_size))
    shutil.rmtree(folder)
    torch.testing.assert_close(encoder.model().state_dict(), Encoder("").open(bert).state_dict())
    assert (encoder.revision, fetched) == (COMMIT, [])


def test_a_loaded_model_saves_its_helper_again_in_place(folder, fetched):
    load(folder, trust=[__name__]).save(folder)
    assert reopen(folder).folder() == folder / "helpers/1-encoder"
    assert not fetched


def test_a_checkpoint_opens_without_its_helper_and_asks_for_the_revision_first_used(fetched, tmp_path):
    model, trainer = helped("owner/encoder"), quiet_trainer()
    model.checker.encoder.folder()
    trainer.fit(model, AspectDataModule(toy_examples(4)))
    trainer.save_checkpoint(tmp_path / "last.ckpt")
    fetched.clear()
    encoder = reopen(tmp_path / "last.ckpt")
    assert not fetched
    encoder.model()
    assert fetched == [COMMIT]


def test_a_helper_that_cannot_be_found_does_not_cost_the_model(fetched, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("aspectsum"), "propagate", True)
    prepared(helped("owner/other")).save(tmp_path / "model")
    assert "only names 'owner/other'" in caplog.text
    assert reopen(tmp_path / "model").name == "owner/other"


@pytest.mark.parametrize("key", ["folder", "revision"])
@pytest.mark.parametrize("name", ["..", "../other", "/other", "C:other", "..\\other"])
def test_a_name_in_the_header_cannot_lead_outside(folder, key, name):
    header = json.loads((folder / "aspectsum.json").read_text())
    header["helpers"]["owner/encoder"][key] = name
    (folder / "aspectsum.json").write_text(json.dumps(header))
    with pytest.raises(InputError, match=r"aspectsum\.json is damaged .*not a plain name"):
        reopen(folder)


def test_the_modules_of_a_helper_cannot_lead_outside(folder):
    (folder / "helpers/1-encoder/modules.json").write_text('[{"path": "../../../other"}]')
    with pytest.raises(InputError, match="outside its folder"):
        reopen(folder)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_damaged_file_of_a_helper_is_named(folder, name):
    (folder / "helpers/1-encoder" / name).write_text("{")
    with pytest.raises(InputError, match=f"1-encoder.{name}"):
        reopen(folder)
