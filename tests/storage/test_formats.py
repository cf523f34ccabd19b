"""Models saved by earlier releases open and say the same. The files in formats/ are never made again."""

import json
from pathlib import Path

import pytest

from aspectsum import load

FORMATS = Path(__file__).parents[1] / "formats"
REVIEWS = ["I find it weak.", "I find it fair."]


@pytest.mark.parametrize(
    "name", [f"{format}/{name}" for format in (1, 2) for name in ("salas", "pointer", "pointer.ckpt")]
)
def test_a_released_format_loads(name, offline):
    path = FORMATS / name
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    model = load(path, device="cpu")
    summary = model.summarize(REVIEWS, ["price"], absent="write")
    assert (summary.text, summary.score) == (expected["text"], pytest.approx(expected["score"], abs=1e-3))
    assert model.detect(REVIEWS) == pytest.approx(expected["detect"], abs=1e-3)
