import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectsum import AspectDataModule, Example, InputError, Part, Summary, read_examples
from aspectsum.data import Corpus, ground, iter_examples, read_documents, write_examples

GOOD = {"documents": ["One.", "Two."], "summary": {"battery": "Fine."}}


def test_ids_default_to_line_numbers(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(f"{json.dumps(GOOD)}\n\n{json.dumps(GOOD | {'id': 0})}\n{json.dumps(GOOD)}")
    assert [example.id for example in read_examples(path)] == ["1", "0", "4"]


def test_a_file_as_windows_and_people_save_it(tmp_path):
    sloppy = {"Documents ": ["One.", "", "Two."], "SUMMARY": [{"Aspect": "Battery ", "Text": "Fine."}]}
    path = tmp_path / "a.jsonl"
    path.write_bytes(("\ufeff" + "".join(json.dumps(r) + "\r\n" for r in (GOOD, sloppy, GOOD))).encode())
    assert read_examples(path) == [Example(**GOOD, id=number) for number in (1, 2, 3)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"documents": "a",', "not JSON"),
        ('["a"]', "one JSON object"),
        ('{"document": "a"}', "no 'documents'. The keys are: document"),
        ('{"documents": [" "]}', "empty or blank"),
        ('{"documents": [1]}', "'documents' must hold text, not 1"),
        ('{"documents": "a", "summary": 3}', "'summary' must be"),
        ('{"documents": "a", "summary": ["x"]}', "a part of 'summary' must be"),
        ('{"documents": "a", "summary": [{"label": "a", "text": "x"}]}', "has no 'aspect'"),
        ('{"documents": "a", "summary": [{"aspect": 1, "text": "x"}]}', "an aspect must be a name"),
        (
            '{"documents": "a", "summary": [{"aspect": "a", "text": "x"}, {"text": "y"}]}',
            "Label all, or none",
        ),
    ],
)
def test_a_bad_line_names_the_file_the_line_and_the_cause(tmp_path, line, cause):
    path = tmp_path / "a.jsonl"
    path.write_text(f"{json.dumps(GOOD)}\n{line}\n")
    with pytest.raises(InputError, match=rf"a\.jsonl, line 2: .*{cause}"):
        read_examples(path)


@pytest.mark.parametrize(("content", "cause"), [(b"\n", "no examples"), (b'{"documents": "\xe9"}', "not UTF-8")])
def test_a_bad_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "a.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.jsonl: .*{cause}"):
        read_examples(tmp_path / "a.jsonl")


texts = st.text(st.characters(codec="utf-8") | st.sampled_from("\n\r\x85\u2028"), min_size=1).filter(str.strip)


@given(documents=st.lists(texts, min_size=1, max_size=3), first=texts, second=texts)
def test_any_text_survives_a_file_on_one_line(tmp_path_factory, documents, first, second):
    path = tmp_path_factory.getbasetemp() / "round_trip.jsonl"
    example = Example(documents, {"a, b": [first, second], "c": ""}, aspects=["a, b"], id="007")
    write_examples(path, [example])
    assert read_examples(path) == [example]
    assert len(path.read_text("utf-8").splitlines()) == 1


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def failing():
        yield Example("new")
        raise OSError("disk full")

    write_examples(tmp_path / "a.jsonl", [Example("old")])
    with pytest.raises(InputError, match="disk full"):
        write_examples(tmp_path / "a.jsonl", failing())
    assert [read_examples(path)[0].documents for path in tmp_path.iterdir()] == [("old",)]


def test_json_lines_are_streamed(tmp_path):
    write_examples(tmp_path / "a.jsonl", (Example("word " * 20_000) for _ in range(100)))
    tracemalloc.start()
    count = sum(1 for _ in iter_examples(tmp_path / "a.jsonl"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 100
    assert peak < 1_500_000  # of 10 MB


def test_a_line_without_end_is_refused(monkeypatch):
    class Endless(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            return len(buffer)

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Endless())))
    with pytest.raises(InputError, match="standard input, line 1: longer than the limit"):
        read_examples("-")


def test_texts_and_folders_are_inputs(tmp_path, monkeypatch):
    (tmp_path / "b").mkdir()
    for name, text in {"a.txt": "A.\n", "b/2.md": "Two.", "b/1.txt": "One.", ".hidden": ""}.items():
        (tmp_path / name).write_text(text)
    assert read_examples(tmp_path) == [Example("A.", id="a.txt"), Example(["One.", "Two."], id="b")]
    assert read_examples(tmp_path / "a.txt") == [Example("A.", id="a.txt")]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Caf\xe9.")))
    assert read_documents(["-", tmp_path], "cp1252") == ["Café.", "A.\n", "One.", "Two."]

    (tmp_path / "b/3.txt").write_text(" ")
    with pytest.raises(InputError, match=r"3\.txt: the file is empty"):
        read_documents([tmp_path])
    (tmp_path / "train.jsonl").write_text(json.dumps(GOOD))
    with pytest.raises(InputError, match=r"train\.jsonl is none"):
        read_examples(tmp_path)


def test_a_users_corpus_may_have_an_attribute_named_files():
    class Mine(Corpus):
        def __init__(self, files):
            self.files = files

        def __iter__(self):
            return (Example(name, "A summary.") for name in self.files)

    assert AspectDataModule(test=Mine(["a"])).examples("test") == [Example("a", "A summary.", id=1)]


def test_a_citation_counts_in_the_file_as_it_stands(tmp_path):
    text = " \n\nThe screen is dim.  \nThe price is fair.\n"
    (path := tmp_path / "a.txt").write_text(text)
    for example in Example(read_documents([path])), *read_examples(path), *read_examples(tmp_path):
        [part] = ground(Summary([Part(None, "The price is fair.")]), example).parts
        assert [citation.quote(text) for citation in part.sources] == ["The price is fair."]


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.jsonl.BZ2", "a.jsonl.xz", "a.txt"])
def test_what_is_written_can_be_read(tmp_path, name):
    write_examples(tmp_path / name, [Example(**GOOD, id="a")])
    assert read_examples(tmp_path / name) == [Example(**GOOD, id="a")]
    with pytest.raises(InputError, match="a zip archive cannot be written"):
        write_examples(tmp_path / "a.zip", [])
