import csv
import hashlib
import json
import re

import pytest

from aspectsum import InputError, Part
from aspectsum.data import ACLSum, MReD, ProductReviews, WikiAsp
from aspectsum.data.corpora.checksums import SHA256
from aspectsum.data.example import join
from tests.corpora import MRED_SOURCES, MRED_SUMMARY, write_aclsum, write_mred, write_wikiasp


@pytest.fixture
def mred(tmp_path):
    return write_mred(tmp_path)


@pytest.mark.parametrize("source", MRED_SOURCES)
@pytest.mark.parametrize("control", ["sent-ctrl", "seg-ctrl", "uncontrolled"])
def test_mred_keeps_the_plan_out_of_the_documents(mred, source, control):
    examples = list(MReD(mred, "train", source, control))
    assert [example.id for example in examples] == ["train-1", "train-2", "train-3", "train-4"]
    for number, example in enumerate(examples, start=1):
        assert example.documents == (f"Paper {number}: a ==> b | c\nGood.", "Fine.")
        assert join(example.summary) == MRED_SUMMARY


def test_mred_labels_are_aligned_to_the_reference(mred):
    assert next(iter(MReD(mred, "val"))).summary == (
        Part("abstract", "It studies <sep> graphs, e.g. trees. <sep>"),
        Part("strength", "The proofs hold."),
        Part("strength", "They are short ."),
        Part("misc", "--"),
        Part("decision", "Accept."),
    )


def test_mred_control_decides_the_request(mred):
    def request(control):
        return next(iter(MReD(mred, "val", control=control))).joint()[0].request

    assert request("sent-ctrl") == ("abstract", "strength", "strength", "misc", "decision")
    assert request("seg-ctrl") == ("abstract", "strength", "misc", "decision")
    assert request("uncontrolled") == ()


def test_mred_as_a_spreadsheet_saves_it(mred):
    corpus = MReD(mred, "val")
    clean, (_, *rows) = list(corpus), csv.reader(corpus.path.read_text().splitlines())
    with corpus.path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([("Text ", "Summary"), ("", ""), *rows])
    assert list(corpus) == clean


def test_mred_rows_that_belong_to_other_papers_are_refused(mred):
    corpus = MReD(mred, "val")
    corpus.path.write_text(corpus.path.read_text().replace("proofs", "lemmas"))
    with pytest.raises(InputError, match=r"sent-ctrl\.csv, row 2: the summary is not made of this paper's"):
        list(corpus)


@pytest.mark.parametrize("damaged", [0, 2], ids=["table", "labels"])
def test_a_malformed_row_of_mred_can_be_skipped(mred, damaged):
    path = MReD(mred, "val").source_files()[damaged]
    path.write_text(path.read_text().replace("val-1\t", "val-1 ", 1).replace("proofs", "lemmas", int(not damaged)))
    with pytest.raises(InputError, match=r"(row|line) \d+: .*\nTo skip such rows, set .*skip_malformed"):
        list(MReD(mred, "val"))
    assert [example.id for example in MReD(mred, "val", skip_malformed=True)] == ["val-2", "val-3", "val-4"]


def test_the_checksums_are_those_of_the_published_files(real_data):
    for url, checksum in SHA256.items():
        path = url.replace(MReD.url, "mred").replace(ACLSum.url, "aclsum")
        assert hashlib.sha256((real_data / path).read_bytes()).hexdigest() == checksum


@pytest.mark.parametrize(("split", "papers"), [("val", 665), ("test", 674)])
@pytest.mark.parametrize("control", ["sent-ctrl", "seg-ctrl"])
def test_real_mred_has_the_published_plans_and_references(real_data, split, papers, control):
    corpus = MReD(real_data / "mred", split, "longest", control)
    with corpus.path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == papers
    for example, row in zip(corpus, rows, strict=True):
        assert join(example.summary) == row["summary"]
        assert " | ".join(example.plan) == row["text"].partition("==>")[0].strip()


def test_wikiasp_has_a_document_for_each_source_and_no_empty_part(tmp_path):
    first, *others = WikiAsp(write_wikiasp(tmp_path), "Plant", "val")
    assert (first.id, len(others)) == ("valid-1-0", 3)
    assert first.documents == ("valid fern 0 is tall . it likes shade .", "people brew it .")
    assert first.summary == (Part("description", "fern 0 is tall ."), Part("uses", "it makes a tea ."))


def test_aclsum_keeps_every_highlight(tmp_path):
    example = next(iter(ACLSum(write_aclsum(tmp_path), "test")))
    assert example.documents == (
        "Parsing is slow .\nWe prune , and gain speed .",
        "This is test paper 0",
        "Pruning pays .",
    )
    assert example.plan == ("challenge", "approach", "outcome")
    assert example.segments == (
        Part("challenge", "Parsing is slow ."),
        Part("approach", "We prune , and gain speed ."),
        Part("outcome", "We prune , and gain speed ."),
        Part(None, "This is test paper 0"),
        Part("outcome", "Pruning pays ."),
    )


def test_a_corpus_streams_and_names_a_record_that_is_not_its_own(tmp_path):
    for corpus in WikiAsp(write_wikiasp(tmp_path), "Plant", "val"), ACLSum(write_aclsum(tmp_path), "val"):
        (path,) = corpus.source_files()
        path.write_text(path.read_text() + '{"text": "Other."}')
        assert next(iter(corpus)).summary
        with pytest.raises(InputError, match=r"jsonl, line 5: not a record of .* there is no '(inputs|sentences)'"):
            list(corpus)


def test_mred_reads_no_files_but_those_that_it_lists(mred):
    corpus = MReD(mred, "val")
    for path in {*mred.rglob("*.*")} - {*corpus.source_files()}:
        path.unlink()
    assert len(list(corpus)) == 4


@pytest.mark.parametrize("domain", ["Film", "HistoricPlace", "Plant"])
def test_real_wikiasp_keeps_every_word(real_data, domain):
    for split in ("train", "val", "test"):
        corpus = WikiAsp(real_data / "wikiasp", domain, split)
        for example, line in zip(corpus, corpus.source_files()[0].read_bytes().splitlines(), strict=True):
            record = json.loads(line)
            assert " ".join(example.documents).split() == " ".join(record["inputs"]).replace("< EOT >", "").split()
            assert example.plan == tuple(aspect for aspect, text in record["targets"] if text.strip())


def test_real_aclsum_keeps_every_highlight(real_data):
    examples = [example for split in ("train", "val", "test") for example in ACLSum(real_data / "aclsum", split)]
    assert [(len(example.documents), len(example.summary)) for example in examples] == [(3, 3)] * 250
    assert sum(part.aspect is not None for example in examples for part in example.segments) == 3710 + 2 * 59


def test_product_summaries_take_their_numbers_from_the_reviews():
    examples = list(ProductReviews(200))
    assert examples == list(ProductReviews(200))
    assert len({example.documents for example in examples} - {e.documents for e in ProductReviews(200, seed=1)}) == 200
    for example in examples:
        assert set(re.findall(r"\d+", join(example.summary))) == set(re.findall(r"\d+", " ".join(example.documents)))
