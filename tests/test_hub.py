"""Finding a pretrained model, with and without a network."""

import json
import socket
import time
import types

import huggingface_hub
import pytest
from huggingface_hub import constants

from aspectsum import InputError, hub

NAME, COMMIT, OLDER = "maker/model", "a" * 40, "b" * 40
WHOLE = ["config.json", "tokenizer.json", "model.safetensors"]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Puts files of the model into an empty cache, and returns their folder."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--maker--model"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(COMMIT)

    def store(files, commit=COMMIT):
        folder = repository / "snapshots" / commit
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).touch()
        return folder

    return store


@pytest.fixture
def unreachable(monkeypatch):
    """Every look-up of a host fails, and waiting to try again fails the test."""

    def fail(*arguments, **keywords):
        raise socket.gaierror("no network")

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(socket, "getaddrinfo", fail)
    monkeypatch.setattr(time, "sleep", lambda seconds: pytest.fail("it waited for the network"))


@pytest.fixture
def publish(cache, monkeypatch):
    """Lets the Hub have the given files. Gives the list of those that get downloaded."""

    def offer(files):
        downloaded = []
        listing = types.SimpleNamespace(siblings=[types.SimpleNamespace(rfilename=file) for file in files])

        def download(name, revision, allow_patterns):
            downloaded.extend(allow_patterns)
            return str(cache(allow_patterns))

        monkeypatch.setattr(huggingface_hub, "model_info", lambda *arguments, **keywords: listing)
        monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
        return downloaded

    return offer


def test_a_folder_is_used_as_it_is(tmp_path, offline):
    assert hub.fetch(tmp_path) == hub.ModelFolder(tmp_path, None)


def test_a_cached_model_opens_at_its_revision_without_the_network(cache, offline):
    latest, older = cache(WHOLE), cache(WHOLE, OLDER)
    assert hub.fetch(NAME) == hub.ModelFolder(latest, COMMIT)
    assert hub.fetch(NAME, OLDER) == hub.ModelFolder(older, OLDER)


def test_a_missing_model_is_refused_at_once(cache, unreachable):
    cache(WHOLE)
    with pytest.raises(InputError, match=f"hf download {NAME} --revision {OLDER}"):
        hub.fetch(NAME, OLDER)


def test_a_mistyped_folder_is_not_looked_for_on_the_hub(tmp_path, offline):
    with pytest.raises(InputError, match="neither a folder nor"):
        hub.fetch(tmp_path / "missing")


@pytest.mark.parametrize("missing", WHOLE)
def test_a_partly_cached_model_is_completed(cache, publish, missing):
    cache(set(WHOLE) - {missing})
    publish(WHOLE)
    assert (hub.fetch(NAME).path / missing).exists()


def test_a_missing_shard_is_noticed(cache, unreachable):
    shards = {"a": "model-1-of-2.safetensors", "b": "model-2-of-2.safetensors"}
    folder = cache(["config.json", "tokenizer.json", shards["a"]])
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    with pytest.raises(InputError, match="not in the local cache"):
        hub.fetch(NAME)
    cache([shards["b"]])
    assert hub.fetch(NAME).path == folder


def test_an_expected_file_is_fetched_where_that_is_possible(cache, unreachable, publish):
    folder = cache(WHOLE)
    assert hub.fetch(NAME, expected=["modules.json"]).path == folder
    publish([*WHOLE, "modules.json"])
    assert (hub.fetch(NAME, expected=["modules.json"]).path / "modules.json").exists()


@pytest.mark.parametrize("weights", [["model.safetensors", "pytorch_model.bin"], ["pytorch_model.bin"]])
def test_a_download_takes_no_code_and_one_copy_of_the_weights(publish, weights):
    needed = ["config.json", "spiece.model", "1_Pooling/config.json"]
    unneeded = ["modeling.py", "training_args.bin", "tf_model.h5", "onnx/config.json", "onnx/model.onnx"]
    downloaded = publish([*weights, *needed, *unneeded])
    assert hub.fetch(NAME).revision == COMMIT
    assert downloaded == [*needed, weights[0]]
