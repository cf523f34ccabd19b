"""Models saved by earlier releases open and say the same. The files in formats/ are never made again."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from aspectsum import AspectDataModule, load
from tests.toys import quiet_trainer, toy_examples

FORMATS = Path(__file__).parents[1] / "formats"
REVIEWS = ["I find it weak.", "I find it fair."]


@pytest.mark.parametrize(
    "name", [f"{format}/{name}" for format in (1, 2, 3) for name in ("salas", "pointer", "pointer.ckpt")]
)
def test_a_released_format_loads(name, offline):
    path = FORMATS / name
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    model = load(path, device="cpu")
    assert model.summarize(REVIEWS, ["price"], absent="write").text == expected["text"]
    assert model.decoding.length_penalty is None or name.startswith("3")
    model.statistics.writes_sentences = False  # the scores were taken with a search that closes a part anywhere
    summary = model.summarize(REVIEWS, ["price"], absent="write")
    assert (summary.text, summary.score) == (expected["text"], pytest.approx(expected["score"], abs=1e-3))
    assert model.detect(REVIEWS) == pytest.approx(expected["detect"], abs=1e-3)


@pytest.mark.parametrize("name", ["salas", "pointer", "pointer.ckpt"])
def test_the_calibration_of_format_2_is_kept_and_saved_again(name, tmp_path):
    path = FORMATS / "2" / name
    if path.is_dir():
        header, weights = json.loads((path / "aspectsum.json").read_text()), load_file(path / "weights.safetensors")
    else:
        header, weights = map(torch.load(path, weights_only=True).get, ["aspectsum", "state_dict"])
    load(path, device="cpu").save(tmp_path)
    calibration = load(tmp_path, device="cpu").calibration
    assert list(calibration.absence_thresholds) == weights["probes.floors"].tolist()
    assert calibration.threshold == weights["probes.thresholds"][0]
    assert list(calibration.blend) == header["facts"]["blend"]
    assert calibration.probe_threshold == header["facts"]["probe_threshold"]


@pytest.mark.parametrize("format", ["1", "2", "3"])
def test_a_released_checkpoint_resumes(format):
    path = FORMATS / format / "pointer.ckpt"
    checkpoint, model = torch.load(path, weights_only=True), load(path, device="cpu")
    trainer = quiet_trainer(max_epochs=checkpoint["epoch"] + 2)
    trainer.fit(model, AspectDataModule(toy_examples(20)), ckpt_path=path)
    steps = {int(state["step"]) for state in trainer.optimizers[0].state.values()}
    assert max(steps) == trainer.global_step > checkpoint["global_step"]
