"""Whatever is wrong with a saved model, the message is short and names the file."""

import copy
import json
import shutil

import pytest
import torch

from aspectsum import InputError, PointerGenerator, Salas, load
from tests.toys import prepared

DAMAGES = {
    "cut": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
    "not text": lambda content: b"\xff\xfe\x81" + content,
    "another object": lambda content: b'{"price": 1}',
    "a list": lambda content: b"[]",
}


@pytest.fixture(scope="module", params=["salas", "pointer"])
def original(request, bart, tmp_path_factory):
    model = Salas(bart) if request.param == "salas" else PointerGenerator(hidden_size=4, embedding_size=4)
    prepared(model).save(folder := tmp_path_factory.mktemp("whole"))
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def refusal(path):
    with pytest.raises(InputError) as error:
        load(path)
    assert len(str(error.value).splitlines()) <= 2
    return str(error.value)


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_named(folder, damage):
    for file in sorted({*folder.iterdir()} - {folder / "README.md"}):
        content = file.read_bytes()
        file.write_bytes(DAMAGES[damage](content))
        assert file.name in refusal(folder)
        file.write_bytes(content)


def test_a_missing_file_is_named(folder):
    for file in sorted({*folder.iterdir()} - {folder / "README.md"}):
        hidden = file.rename(folder / "hidden")
        assert file.name in refusal(folder)
        hidden.rename(file)


def test_files_as_git_and_notepad_leave_them_on_windows_still_open(folder, original):
    for file in folder.glob("*.json"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert load(folder).assets == load(original).assets


def places(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield (*path, key)
        yield from places(inner, (*path, key))


@pytest.mark.parametrize("wrong", ["renamed", [[]], "os.path", None], ids=str)
def test_a_wrong_key_or_type_in_the_header_is_refused_or_harmless(folder, wrong):
    file = folder / "aspectsum.json"
    whole = json.loads(file.read_text())
    for *path, key in places(whole):
        inner = header = copy.deepcopy(whole)
        for step in path:
            inner = inner[step]
        inner.update({f"{key}?": inner.pop(key)} if wrong == "renamed" else {key: wrong})
        file.write_text(json.dumps(header))
        try:
            model = load(folder)
        except InputError:
            assert "aspectsum.json" in refusal(folder), key
        else:
            assert model.summarize("It is fair.", "price", absent="write", min_tokens=2, max_tokens=6).parts, key


@pytest.mark.parametrize("setting", ["extraction", "decoding", "scorer", "checker"])
def test_a_class_given_as_text_is_refused(folder, setting):
    header = json.loads((folder / "aspectsum.json").read_text())
    header["model"]["init_args"][setting] = "planted.Class"
    (folder / "aspectsum.json").write_text(json.dumps(header))
    assert f"the setting {setting} cannot be 'planted.Class'" in refusal(folder)


@pytest.mark.parametrize("content", [[], {"aspectsum": 1}, {"aspectsum": {"format": 2}, "state_dict": {}}])
def test_a_checkpoint_with_other_content_is_refused(tmp_path, content):
    torch.save(content, tmp_path / "last.ckpt")
    assert "last.ckpt: this checkpoint" in refusal(tmp_path / "last.ckpt")


@pytest.mark.parametrize("device", ["gpu0", "cuda:99"])
def test_an_unknown_device_is_refused(original, device):
    with pytest.raises(InputError, match=f"no device '{device}'"):
        load(original, device=device)
