"""The shortcuts for a long text change no label and no absent aspect."""

import numpy as np
import pytest

from aspectsum import Example, Salas
from aspectsum.networks.runner import Runner
from aspectsum.pipeline.scorers.network import ProbeScorer
from tests.toys import needs_x86, prepared, randomize_probes, topic_examples

SENTENCES = ["Goal team match.", "Soup rice salt."] * 30


@pytest.fixture(scope="module")
def model(bart):
    model = randomize_probes(prepared(Salas(bart, evidence=None), topic_examples(100))).eval()
    model.topics.well_known = set(model.aspects)  # though each has only four words
    return model


@pytest.fixture
def precisions(monkeypatch):
    """The precision of each batch that is encoded."""
    used, encoded = [], Runner.encoded
    monkeypatch.setattr(Runner, "encoded", lambda self, inputs: used.append(self.precision) or encoded(self, inputs))
    return used


@needs_x86
def test_only_a_long_text_is_scored_in_int8_and_only_if_the_precision_is_left_open(model, precisions, monkeypatch):
    monkeypatch.setattr(ProbeScorer, "long_text", 50)
    texts = [SENTENCES, SENTENCES[:1]]
    exact = model.pipeline(precision="fp32").scorer.score(texts, model.aspects)
    assert precisions == ["fp32", "fp32"]
    long, short = model.pipeline().scorer.score(texts, model.aspects)
    assert precisions[2:] == ["fp16", "int8"]
    assert [part.aspect for part in long.segment()] == ["sport", "food"] * 30
    assert np.concatenate(long.scores) == pytest.approx(np.concatenate(exact[0].scores), abs=0.02)
    assert short.scores[0].tolist() == exact[1].scores[0].tolist()


@pytest.mark.parametrize(
    ("sentences", "absent"),
    [(SENTENCES, {"tech"}), (["Nothing to see here."] * 60, {"sport", "food", "tech"})],
    ids=["on topic", "off topic"],
)
def test_where_the_words_settle_what_is_absent_the_text_is_not_encoded(model, precisions, sentences, absent):
    example = Example(sentences)
    assert set(model.pipeline().absent([example])[0]) == absent
    assert not precisions
    probed = model.pipeline()
    probed.detect([example])
    assert set(probed.absent([example])[0]) == absent
