"""Opening a backbone."""

import json
import shutil

import pytest
import transformers

from aspectsum import InputError, Salas, load
from aspectsum.models.salas.pretrained import open_backbone
from tests.toys import prepared


def copy_with(backbone, folder, **fields):
    config = shutil.copytree(backbone, folder) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | fields))
    return str(folder)


@pytest.mark.parametrize("kind", ["bart", "bert"])
@pytest.mark.parametrize("field", ["attn_implementation", "_attn_implementation"])
def test_no_kernel_comes_from_the_hub(request, tmp_path, offline, kind, field):
    backbone = copy_with(request.getfixturevalue(kind), tmp_path / "model", **{field: "someone/kernel"})
    encoder = (model := open_backbone(backbone, {}, {})[0]).get_encoder()
    assert not model.use_kernels
    assert not encoder.use_kernels
    assert encoder.config._attn_implementation == "sdpa"


def test_a_tokenizer_without_offsets_is_refused(t5, tmp_path):
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    transformers.AutoConfig.from_pretrained(t5).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="its tokenizer, ByT5Tokenizer"):
        open_backbone(str(tmp_path), {}, {})


def test_t5_overflows_in_fp16_and_bart_does_not(bart, t5):
    assert Salas(t5).overflows_in_fp16()
    assert not Salas(bart).overflows_in_fp16()


def test_a_saved_model_remembers_that_its_backbone_was_stored_in_bf16(bart, tmp_path):
    model = Salas(copy_with(bart, tmp_path / "backbone", dtype="bfloat16"))
    assert model.overflows_in_fp16()
    prepared(model).save(tmp_path / "model")
    shutil.rmtree(tmp_path / "backbone")
    loaded = load(tmp_path / "model")
    assert loaded.overflows_in_fp16()
    assert {weight.element_size() for weight in loaded.parameters()} == {4}
