"""Documents that pass the budget."""

import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aspectsum import AspectDataModule, Decoding, Example, PointerGenerator, Salas
from aspectsum.baselines import Twag
from aspectsum.networks.lexicon import Lexicon
from aspectsum.networks.long_input import by_importance
from aspectsum.text.words import word_spans
from tests.toys import OPINIONS, prepared, quiet_trainer

LEXICON = Lexicon({"price": {"cheap": 3.0, "dear": 2.0}, "screen": {"dim": 0.5}})


def kept(documents, budget, lexicon=LEXICON):
    spans = [word_spans(document) for document in documents]
    words = [(n, document[start:end]) for n, document in enumerate(documents) for start, end in spans[n]]
    ends = [np.array([end for _, end in document]) for document in spans]
    return [words[index] for index in sorted(by_importance(documents, ends, budget, lexicon))]


def test_relevance_beats_position_and_each_aspect_keeps_its_best_sentence():
    text = "We went there. It was cheap. It was cheap. It was dear. It was dim."
    assert " ".join(word for _, word in kept([text], 8)) == "It was cheap . It was dim ."
    assert " ".join(word for _, word in kept([text], 12)) == "It was cheap . It was dear . It was dim ."


@given(
    st.lists(
        st.lists(st.sampled_from(["So cheap.", "A b c d e f.", "Dim", "。"]), min_size=1), min_size=1, max_size=30
    ),
    st.integers(120, 300),
)
def test_the_budget_is_used_and_every_document_is_represented(documents, budget):
    texts = [" ".join(sentences) for sentences in documents]
    words = kept(texts, budget)
    assert len(words) == min(budget, sum(len(word_spans(text)) for text in texts))
    assert {document for document, _ in words} == set(range(len(texts)))


@pytest.mark.parametrize("length", range(10, 50))
def test_each_window_opens_and_ends_as_a_text_does(trained, length, monkeypatch):
    codec = trained.example_encoder.codec
    monkeypatch.setattr(codec, "window", 16)
    monkeypatch.setattr(codec, "max_source_tokens", 40)
    source = codec.read(["I" + " dim" * length])
    tokens = source.tokens(())
    assert (len(tokens) <= 40, np.count_nonzero(source.ends()) + source.cut) == (True, length + 1)
    assert (set(tokens[::16]), set(tokens[15::16]) <= {codec.end}) == ({*codec.opening}, True)


def haystacks(count, seed):
    """Twenty documents of 20 sentences. One sentence, somewhere in the last, has the answer."""
    generator = random.Random(seed)
    for _ in range(count):
        aspect = generator.choice(list(OPINIONS))
        opinion = generator.choice(OPINIONS[aspect])
        documents = [
            [f"Item {generator.randrange(50)} {generator.randrange(50)}." for _ in range(20)] for _ in range(20)
        ]
        documents[-1][generator.randrange(20)] = f"I find it {opinion}."
        yield Example(list(map(" ".join, documents)), {aspect: f"The {aspect} is {opinion}."})


@pytest.mark.parametrize(("family", "evidence"), [("salas", "auto"), ("pointer", None)])
def test_the_answer_in_the_last_of_twenty_long_documents_is_found(family, evidence, bart):
    torch.manual_seed(0)
    settings = {
        "max_source_tokens": 128,
        "decoding": Decoding(beams=1),
        "probe_learning_rate": 3e-2,
        "evidence": evidence,
    }
    model = (
        Salas(bart, window_tokens=64, learning_rate=2e-3, **settings)
        if family == "salas"
        else PointerGenerator(**settings)
    )
    quiet_trainer(max_epochs=16, check_val_every_n_epoch=16).fit(
        model, AspectDataModule(haystacks(160, seed=0), batch_size=4)
    )
    unseen = list(haystacks(10, seed=1))
    assert all(model.example_encoder.codec.read(example.documents).cut > 1000 for example in unseen)
    summaries = model.eval().summarize_many([e.replace(aspects=e.plan) for e in unseen], absent="write")
    assert [summary.parts for summary in summaries] == [list(example.summary) for example in unseen]


@pytest.mark.parametrize("family", ["salas", "pointer"])
def test_the_start_is_kept_where_that_is_asked_for(family, bart):
    settings = {"max_source_tokens": 16, "long_input": "start"}
    codec = prepared(
        Salas(bart, **settings) if family == "salas" else PointerGenerator(**settings)
    ).example_encoder.codec
    documents = ["Item 7. " * 20, "I find it fair."]
    tokens = codec.read(documents).tokens(()).tolist()
    if family == "salas":
        codec.tokenizer.enable_truncation(16)
        assert tokens == codec.tokenizer.encode(documents[0]).ids
    else:
        assert codec.read(documents).decode(tokens) == "Item 7. " * 5 + "Item"


def test_twag_keeps_the_start_of_each_aspect():
    examples = [Example("So cheap. So dim.", {"price": "Cheap cheap.", "screen": "Dim dim."})] * 3
    codec = prepared(Twag(max_source_tokens=4, long_input="start"), examples).example_encoder.codec
    source = codec.read(["Dim one. Dim two. Cheap three. Cheap four."])
    assert source.decode(source.tokens(()).tolist()).lower() == "cheap three dim one"


def test_what_is_cut_is_counted(bart, caplog):
    model = prepared(Salas(bart, max_source_tokens=16))
    model.detect(["I" + " dim" * 29])
    assert "1 of 1 inputs are cut to max_source_tokens, by 16 tokens" in caplog.text
