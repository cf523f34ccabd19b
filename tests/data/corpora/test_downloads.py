"""Corpora by name, from a local server."""

import functools
import hashlib
import http.server
import io
import tarfile
import threading

import pytest

from aspectsum import InputError
from aspectsum.data import ACLSum, MReD, WikiAsp
from aspectsum.data.corpora.checksums import SHA256
from aspectsum.specs import from_spec, to_spec
from tests.corpora import write_aclsum, write_mred, write_wikiasp

CORPORA = [
    functools.partial(MReD, split="val"),
    functools.partial(WikiAsp, domain="Plant", split="val"),
    functools.partial(ACLSum, split="val"),
]


class Publisher(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault, content = self.server.fault, (self.server.folder / self.path[1:]).read_bytes()
        if fault == "hangs up":
            return
        content = b"" if fault == "empty" else content
        self.send_response(404 if fault == "not found" else 200)
        if fault != "breaks off unannounced":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault.startswith("breaks off") else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    folder = write_aclsum(write_wikiasp(write_mred(tmp_path / "site")))
    with tarfile.open(folder / "Plant.tar.bz2", "w:bz2") as archive:
        archive.add(folder / "Plant", "Plant")
        archive.addfile(tarfile.TarInfo("Plant/../../../outside.jsonl"), io.BytesIO())
    with http.server.HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.folder, server.fault, server.asked = folder, "", []
        for corpus in MReD, WikiAsp, ACLSum:
            monkeypatch.setattr(corpus, "url", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ASPECTSUM_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("corpus", CORPORA)
def test_a_corpus_is_downloaded_once_and_only_when_read(corpus, server):
    stored, copied = to_spec(corpus()), list(corpus(server.folder))
    assert not server.asked
    assert list(corpus()) == list(from_spec(stored)) == copied
    assert len(server.asked) == len(corpus().source_files())


def test_one_archive_serves_every_split_and_writes_nowhere_else(server, tmp_path):
    assert [len(list(WikiAsp(domain="Plant", split=split))) for split in ("train", "val", "test")] == [4, 4, 4]
    assert server.asked == ["/Plant.tar.bz2"]
    assert not list(tmp_path.rglob("outside*"))


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("fault", ["hangs up", "not found", "empty", "breaks off", "breaks off unannounced"])
def test_a_failed_or_partial_download_is_never_served_from_the_cache(corpus, fault, server, tmp_path):
    server.fault = fault
    with pytest.raises(InputError, match=r"Cannot download .*\nPut the publisher's .*val.* under .*cache.*`folder`"):
        list(corpus())
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    server.fault = ""
    assert list(corpus()) == list(corpus(server.folder))


def test_files_that_are_put_where_the_error_says_need_no_network(server, tmp_path):
    write_aclsum(tmp_path / "cache/aclsum")
    assert len(list(ACLSum(split="test"))) == 4
    assert not server.asked


def test_a_folder_is_never_filled_from_the_network(server, tmp_path):
    with pytest.raises(InputError, match=r"typo.val\.jsonl: No such file"):
        list(ACLSum(tmp_path / "typo", "val"))
    assert not server.asked


def test_the_split_has_no_default():
    with pytest.raises(InputError, match="split must be one of train, val, test"):
        MReD()


def test_a_download_is_kept_only_if_it_has_the_published_checksum(server, tmp_path, monkeypatch):
    published = (server.folder / "val.jsonl").read_bytes()
    monkeypatch.setitem(SHA256, f"{ACLSum.url}/val.jsonl", hashlib.sha256(published).hexdigest())
    (server.folder / "val.jsonl").write_bytes(published.replace(b"e", b"a", 1))
    with pytest.raises(InputError, match="SHA-256 is not that of the published file"):
        list(ACLSum(split="val"))
    assert not list((tmp_path / "cache").rglob("*.jsonl"))
    (server.folder / "val.jsonl").write_bytes(published)
    assert len(list(ACLSum(split="val"))) == 4
