"""The model card, a folder without local paths, and a model on a stand-in for the Hub."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import huggingface_hub
import pytest
from huggingface_hub import constants

from aspectsum import AspectDataModule, Example, InputError, Prompted, Salas, ZeroShot, load
from aspectsum.baselines import Lead
from aspectsum.data import ProductReviews
from aspectsum.data.tables.readers import write_examples
from tests.models.test_zero_shot import encoder, gloomy  # noqa: F401
from tests.toys import prepared

OLD, NEW = "a" * 40, "b" * 40


def files_with(text, folder):
    return sorted(
        path.name for path in Path(folder).rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    )


def test_a_copy_without_local_paths_holds_none_and_works(cli, bart, tmp_path):
    write_examples("train.jsonl", ProductReviews(12))
    Salas(bart).prepare(AspectDataModule("train.jsonl", predict=ProductReviews(1), val_share=0)).save("model")
    assert files_with(str(tmp_path.parent), "model") == ["aspectsum.json", "backbone.json"]
    card = Path("model/README.md").read_text()
    assert "**It holds local paths**, in `model.backbone`, `data.train`, `backbone.json`." in card
    assert "`lexicon.json`: the lexicon of each aspect's summaries: **words from the training data**" in card

    cli("save", "model", "shared", "--no_local_paths")
    assert files_with(str(tmp_path.parent), "shared") == []
    assert "It holds no local path." in Path("shared/README.md").read_text()
    assert huggingface_hub.ModelCard.load("shared/README.md").data.library_name == "aspectsum"
    assert load("shared").data_spec.keys() & {"train", "predict"} == {"predict"}
    assert load("shared").summarize("It is weak.", max_tokens=8) == load("model").summarize("It is weak.", max_tokens=8)
    cli(
        "fit",
        "--ckpt_path",
        "shared",
        "--data.train",
        "train.jsonl",
        "--data.predict",
        "null",
        "--trainer.max_steps",
        1,
    )


def test_local_helpers_lose_their_names_and_stay_apart(encoder, gloomy, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    folders = [shutil.copytree(encoder, "private/a/model"), shutil.copytree(gloomy, tmp_path / "private/b/model")]
    settings = Path("private/a/model/tokenizer_config.json")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"name_or_path": "/private/origin"}))
    ZeroShot("screen", *folders).save("model")
    shutil.rmtree("private")
    load("model").save("shared", local_paths=False)
    assert files_with("private/", "shared") == []
    [part] = load("shared").summarize("The screen was bad.").parts
    assert (part.text, part.negative) == ("The screen was bad.", 1)


def test_a_name_stays_text_in_the_card_and_is_never_taken_for_a_path(tmp_path):
    names = ["<img src=x>", "a`` [b](c)", "/etc"]
    model = Lead(writer=Prompted("tiny", "http://127.0.0.1:8000/v1"))
    prepared(model, [Example("Text.", dict.fromkeys(names, "Text."))]).save(tmp_path, local_paths=False)
    card = (tmp_path / "README.md").read_text()
    assert "Its aspects are `/etc`, `<img src=x>`, ``` a`` [b](c) ```." in card
    assert "only if `trust` has `http://127.0.0.1:8000/v1`" in card


class Hub(BaseHTTPRequestHandler):
    """The three requests that a download makes, for the model owner/model."""

    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.asked.append(path)
        _, _, rest = path.partition("owner/model")
        kind, revision, name = [*rest.lstrip("/").split("/", 2), "", ""][:3]
        commit = hub.main if revision in ("", "main") else revision
        if "owner/model" not in path or commit not in hub.commits:
            return self.send(404, b"", {"x-error-code": "RevisionNotFound" if rest else "RepoNotFound"})
        folder = hub.commits[commit]
        files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        ids = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}
        if kind == "resolve":
            return self.send(200, files[name], {"x-repo-commit": commit, "etag": f'"{ids[name]}"'})
        tree = [{"type": "file", "path": name, "size": len(files[name]), "oid": ids[name]} for name in files]
        info = {"id": "owner/model", "sha": commit, "siblings": [{"rfilename": name} for name in files]}
        return self.send(200, json.dumps(tree if kind == "tree" else info).encode(), {})

    do_HEAD = do_GET

    def send(self, status, data, headers):
        self.send_response(status)
        for name, value in (headers | {"content-length": str(len(data))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data * (self.command == "GET"))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Its commit OLD quotes one sentence, and NEW two."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.main, server.asked, server.commits = OLD, [], {OLD: tmp_path / "old", NEW: tmp_path / "new"}
        for count, folder in enumerate(server.commits.values(), start=1):
            prepared(Lead(count)).save(folder)
            (folder / "code.py").touch()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {"ENDPOINT": url, "HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": False}
        settings |= {"HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}"}
        for name, value in (
            settings | {"HF_HUB_DISABLE_IMPLICIT_TOKEN": True, "HF_HUB_DISABLE_TELEMETRY": True}
        ).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(huggingface_hub, "model_info", huggingface_hub.HfApi(url).model_info)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def quoted(name):
    return load(name).summarize("One. Two.").text


def test_a_branch_is_followed_a_commit_is_kept_and_the_cache_serves_offline(hub, monkeypatch):
    assert quoted("hf:owner/model") == "One."
    assert not [path for path in hub.asked if path.endswith(".py")]
    hub.main = NEW
    assert quoted("hf:owner/model") == "One. Two."
    hub.asked.clear()
    assert (quoted(f"hf:owner/model@{OLD}"), hub.asked) == ("One.", [])
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (quoted("hf:owner/model"), hub.asked) == ("One. Two.", [])


def test_a_name_on_the_hub_stands_wherever_a_path_does(hub, cli):
    Path("in.csv").write_text("id,document\na,One. Two.\n")
    cli("summarize", f"hf:owner/model@{NEW}", "in.csv", "--output", "a.csv")
    cli("predict", "--ckpt_path", f"hf:owner/model@{NEW}", "--data.predict", "in.csv", "--output", "b.csv")
    assert Path("a.csv").read_text("utf-8") == Path("b.csv").read_text("utf-8")
    assert '"One. Two."' in Path("a.csv").read_text("utf-8")


def test_what_is_wrong_with_a_name_on_the_hub_is_said(hub):
    (hub.commits[NEW] / "aspectsum.json").unlink()
    header = hub.commits[OLD] / "aspectsum.json"
    header.write_text(header.read_text().replace("aspectsum.baselines.Lead", "code.Model"))
    causes = {
        "hf:model": "is named hf:OWNER/NAME",
        "hf:owner/other": "nor a model on the Hub",
        "hf:owner/model@v9": "no revision 'v9'",
        f"hf:owner/model@{NEW}": "has no aspectsum.json",
        "hf:owner/model": "--trust code",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load(name)
    assert not [path for path in hub.asked if f"resolve/{NEW}" in path]
    with pytest.raises(InputError, match="hf upload"):
        prepared(Lead()).save("hf:owner/model")
