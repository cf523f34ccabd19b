"""CTranslate2 converts an export, and writes what aspectsum writes."""

import pytest

from aspectsum import Decoding, Salas
from benchmarks import decoders
from tests.toys import prepared

pytest.importorskip("ctranslate2")

TEXT = "I find it weak. I find it fair."


@pytest.mark.parametrize("markers", [False, True])
@pytest.mark.parametrize("name", ["bart", "t5", "llama", "gpt2"])
def test_the_export_is_converted(request, name, markers, tmp_path, offline):
    settings = Decoding(beams=1, min_tokens=5, max_tokens=5, no_repeat_ngram=0)
    model = prepared(Salas(request.getfixturevalue(name), markers=markers, decoding=settings, checker=None)).eval()
    if name == "bart":  # untrained, it would go on writing <s>, which only aspectsum bans
        model.network.model.final_logits_bias[0, model.network.banned] = -9
    model.export(tmp_path / "plain")
    model.backbone = str(tmp_path / "plain")
    [text] = decoders.CTranslate2(model, "fp32", tmp_path / "converted")(settings, [TEXT])
    if not markers:
        assert [text] == decoders.Transformers(model, model.dtype)(settings, [TEXT])
