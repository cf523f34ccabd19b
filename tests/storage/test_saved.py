import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers

from aspectsum import AspectDataModule, Decoding, InputError, Salas, load
from aspectsum.losses import Likelihood
from aspectsum.training.checkpoints import WholeCheckpointIO
from tests.toys import batch_of, prepared, quiet_trainer, toy_examples

REVIEWS = ["I find it weak.", "I find it fair."]


def edited(saved, folder, change):
    shutil.copytree(saved, folder)
    header = json.loads((folder / "aspectsum.json").read_text())
    change(header)
    (folder / "aspectsum.json").write_text(json.dumps(header))
    return folder


@pytest.mark.parametrize("name", ["model", "model.ckpt"])
def test_a_model_copied_alone_gives_the_same_output_offline(backbone, tmp_path, offline, name):
    run = tmp_path / "run"
    model, trainer = Salas(str(shutil.copytree(backbone, run / "backbone"))), quiet_trainer()
    trainer.fit(model, AspectDataModule(toy_examples(20)))
    model.save(run / "model")
    trainer.save_checkpoint(run / "model.ckpt")
    shutil.move(run / name, tmp_path / name)
    shutil.rmtree(run)
    loaded = load(tmp_path / name)
    assert loaded.summarize(REVIEWS, ["price"]) == model.summarize(REVIEWS, ["price"])
    assert loaded.detect(REVIEWS) == model.detect(REVIEWS)
    assert loaded.init_args["backbone"] == model.backbone


def test_a_plain_trainer_tests_and_resumes_a_checkpoint(bart, tmp_path):
    def data():
        return AspectDataModule(toy_examples(20), test=toy_examples(2))

    def fit(epochs, **resume):
        torch.manual_seed(0)
        model, trainer = Salas(bart, linear_decay=False, warmup_steps=0), quiet_trainer(max_epochs=epochs)
        trainer.fit(model, data(), **resume)
        trainer.save_checkpoint(tmp_path / f"{epochs}.ckpt")
        return model

    first = fit(1)
    torch.testing.assert_close(fit(3, ckpt_path=tmp_path / "1.ckpt").state_dict(), fit(3).state_dict())
    restored = quiet_trainer().test(Salas(), data(), ckpt_path=tmp_path / "1.ckpt", verbose=False)
    assert restored == quiet_trainer().test(first, data(), verbose=False)
    assert Salas.load_from_checkpoint(tmp_path / "1.ckpt").aspects == first.aspects


def test_an_output_layer_that_is_not_tied_stays_so(t5, tmp_path):
    shutil.copytree(t5, tmp_path / "t5")
    config = transformers.T5Config(**json.loads(Path(t5, "config.json").read_text()) | {"tie_word_embeddings": False})
    backbone = transformers.T5ForConditionalGeneration(config)
    backbone.lm_head.weight = torch.nn.Parameter(torch.randn_like(backbone.lm_head.weight))
    backbone.save_pretrained(tmp_path / "t5")
    model = prepared(Salas(str(tmp_path / "t5")))
    model.save(tmp_path / "model")
    batch = batch_of(model, toy_examples(2))
    torch.testing.assert_close(load(tmp_path / "model")(batch).target_log_probs, model(batch).target_log_probs)


def test_a_pickled_object_is_not_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"aspectsum": Maker()}, tmp_path / "a.ckpt")
    with pytest.raises(InputError, match="not a model saved by aspectsum"):
        load(tmp_path / "a.ckpt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header["model"].update(class_path="planted.Model"),
        lambda header: header["model"].update(class_path="aspectsum.data.tables.files.Path", init_args={}),
        lambda header: header["model"]["init_args"].update(backbone_config={"a": {"class_path": "planted.A"}}),
        lambda header: header["model"]["init_args"].update(losses={"a": "planted.A"}),
        lambda header: header["model"]["init_args"].update(metrics={"a": "planted.A"}),
    ],
)
def test_no_class_is_imported_because_a_file_names_it(saved, tmp_path, refusal, change):
    (tmp_path / "planted.py").write_text("")
    folder = edited(saved, tmp_path / "model", change)
    refusal("test", "--ckpt_path", folder)
    with pytest.raises(InputError):
        load(folder)
    assert "planted" not in sys.modules


def test_a_setting_that_cannot_be_stored_is_refused_before_training(bart):
    class Weighted(Likelihood):
        def __init__(self, weights):
            super().__init__()

    with pytest.raises(InputError, match="type Tensor cannot be stored"):
        prepared(Salas(bart, losses={"likelihood": Weighted(torch.ones(2))}))


def test_saving_again_keeps_the_earlier_model(trained, bart, tmp_path):
    trained.save(tmp_path / "model")
    prepared(Salas(bart)).save(tmp_path / "model")
    assert (
        load(tmp_path / "model.1").detect(REVIEWS)
        == trained.detect(REVIEWS)
        != load(tmp_path / "model").detect(REVIEWS)
    )


def test_a_folder_of_other_files_is_not_saved_over(trained, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="something other than a model"):
        trained.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_kill_during_saving_leaves_the_earlier_model(trained, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "model")
    script = f"""
import os, safetensors.torch
from aspectsum.storage.saved import SavedModel
safetensors.torch.save_file = lambda tensors, path: (path.write_text("half"), os._exit(9))
SavedModel.read({str(folder)!r}).write({str(folder)!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert load(folder).detect(REVIEWS) == trained.detect(REVIEWS)


def test_a_failed_checkpoint_leaves_the_earlier_one(tmp_path):
    WholeCheckpointIO().save_checkpoint({"step": 1}, tmp_path / "last.ckpt")
    with pytest.raises(TypeError):
        WholeCheckpointIO().save_checkpoint({"step": 2, "unsaveable": (n for n in ())}, tmp_path / "last.ckpt")
    assert [torch.load(path) for path in tmp_path.iterdir()] == [{"step": 1}]


def test_a_newer_a_damaged_and_a_missing_model_are_named_as_such(saved, tmp_path):
    folder = edited(saved, tmp_path / "newer", lambda header: header.update(format=99))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load(folder)
    folder = shutil.copytree(saved, tmp_path / "damaged")
    (folder / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        load(folder)
    with pytest.raises(InputError, match="no such file"):
        load(tmp_path / "nothing")


class Forwarding(Likelihood):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)


def test_positional_arguments_and_changed_decoding_are_saved(bart, tmp_path):
    model = prepared(Salas(bart, losses={"likelihood": Forwarding(0.25)}))
    model.decoding = Decoding(beams=1)
    model.save(tmp_path)
    loaded = load(tmp_path, trust=[Forwarding.__module__])
    assert (loaded.losses["likelihood"].weight, loaded.decoding.beams) == (0.25, 1)
