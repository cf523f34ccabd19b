"""Corpora that are read through the memory-mapped cache."""

import os

import datasets
import pytest
import torch

from aspectsum import AspectDataModule, Example, InputError, PointerGenerator
from aspectsum.data import write_examples
from aspectsum.networks.example_encoder import ExampleEncoder
from tests.toys import quiet_trainer, toy_examples


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    others = [Example("No summary."), Example(["", " Two references. "], {"Price": ["Low.", "It is fair."]})]
    write_examples(tmp_path / "data.jsonl", [*toy_examples(30), *others])
    return tmp_path / "data.jsonl"


def fitted(path, in_memory_mb, **settings):
    torch.manual_seed(0)
    model, trainer = PointerGenerator(**settings), quiet_trainer()
    data = AspectDataModule(path, test=path, test_sample=3, in_memory_mb=in_memory_mb)
    trainer.fit(model, data)
    return model.state_dict(), trainer.test(model, data, verbose=False)


def test_it_trains_as_from_memory_and_is_built_once(path, monkeypatch, offline):
    weights, scores = fitted(path, in_memory_mb=200)
    for _ in range(2):
        own_weights, own_scores = fitted(path, in_memory_mb=0)
        torch.testing.assert_close(own_weights, weights, atol=0, rtol=0)
        assert own_scores == scores
        monkeypatch.setattr(ExampleEncoder, "items", lambda *_: pytest.fail("encoded again"))
        monkeypatch.setattr("aspectsum.data.corpus.iter_examples", lambda *_, **__: pytest.fail("read again"))


def test_other_settings_are_encoded_again(path):
    fitted(path, in_memory_mb=0)
    torch.testing.assert_close(fitted(path, 0, max_source_tokens=5)[0], fitted(path, 200, max_source_tokens=5)[0])


def test_a_changed_file_is_read_again_even_with_the_same_size_and_time(path):
    def first_id():
        return AspectDataModule(predict=path, in_memory_mb=0).examples("predict")[0].id

    assert first_id() == "toy-0"
    before = path.stat()
    path.write_text(path.read_text().replace("toy-0", "new-0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert first_id() == "new-0"


def test_a_failed_reading_is_not_served(path):
    path.write_text(path.read_text() + "{broken\n")
    for _ in range(2):
        with pytest.raises(InputError, match="line 33: not JSON"):
            AspectDataModule(path, in_memory_mb=0).examples("train")
