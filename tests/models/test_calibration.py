"""The references decide when a part is replaced, and how long a summary is."""

import logging

import pytest
import torch

from aspectsum import AspectDataModule, Decoding, Example, Part, PointerGenerator, Salas, Summary, load
from aspectsum.decoding.constraints import Hypotheses
from aspectsum.decoding.length import PartLength
from aspectsum.decoding.step import Markers
from aspectsum.errors import InputError
from aspectsum.models.checking import describe_thresholds, replacement_thresholds
from aspectsum.models.final_trial import choose_length, usual_words
from aspectsum.models.salas import pretrained
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.pipeline import EntailmentChecker, TopSentences, WordChecker
from aspectsum.pipeline.checkers.inference import EntailmentModel
from tests.pipeline.test_replacement import ReadsTheNumber
from tests.toys import prepared, quiet_trainer, topic_examples, toy_examples


def test_an_aspect_whose_references_go_beyond_the_source_is_never_replaced():
    supports = {"abstract": [0.9] * 7 + [0] * 2, "weakness": [0.3] * 9, "decision": [0.9] * 4 + [0.01] * 5}
    examples = [Example("-", {aspect: str(each[n]) for aspect, each in supports.items()}) for n in range(9)]
    thresholds = replacement_thresholds(ReadsTheNumber(), examples)
    assert thresholds == {"": {"": 0.3, "abstract": 0.5, "weakness": 0.3, "decision": 0}}
    assert describe_thresholds(thresholds, list(supports)) == "a part that fails is replaced, except for decision"


def test_a_pointer_generator_whose_references_copy_quotes_where_it_has_garbled(caplog):
    model = PointerGenerator(learning_rate=1e-9, decoding={"beams": 2, "min_tokens": 12})
    with caplog.at_level(logging.INFO):
        quiet_trainer(max_steps=1).fit(model, AspectDataModule(topic_examples(80)))
    assert "by words; a part that fails is replaced" in caplog.text
    assert "no better" in caplog.text
    [part] = model.eval().summarize("Soup bread salt.", "food", absent="write").parts
    assert part.is_quotation
    assert part.replaces


@pytest.mark.parametrize(
    ("words", "chosen"),
    [
        ([19], {}),
        ([10, 20], {"min_relative_length": 0.8}),
        ([10, 16, 19], {"min_relative_length": 0.95}),
        ([1, 2, 4], {"min_relative_length": 1.5}),
        ([14, 38, 22], {"min_relative_length": 0.4}),
        ([18, 30, 25], {}),
        ([35, 21], {"max_relative_length": 0.8}),
        ([35, 28, 22], {"max_relative_length": 0.6}),
    ],
)
def test_the_length_nearest_to_the_references_is_chosen(words, chosen):
    in_turn = iter(words)

    def write(**settings):
        return [Summary([Part(None, "word " * next(in_turn))])]

    best = choose_length(write, 20, ["min_relative_length", "max_relative_length"])
    assert {name: value for name, value in best.settings.items() if value} == chosen
    assert not list(in_turn)


def test_the_length_to_reach_is_that_of_all_references_and_not_of_the_few_held_out():
    training = [Example("-", {"food": "Good food.", "rooms": "A big clean room."})] * 9
    assert usual_words([Example("-", {"food": "word " * 12})], training) == 3


@pytest.mark.parametrize(
    ("aspects", "settings", "power"),
    [
        ("battery", {"min_relative_length": 0}, 1),
        ("battery", {"min_relative_length": 0.1}, 0),
        ("battery", {"min_relative_length": 0.1, "length_penalty": 2}, 2),
        (None, {"min_relative_length": 0.1}, 1),
    ],
)
def test_a_least_length_and_a_request_take_the_place_of_the_length_penalty(trained, aspects, settings, power):
    def score(**settings):
        return trained.summarize(["I find it weak.", "Item 3."], aspects, absent="write", beams=1, **settings).score

    assert score(**settings) == pytest.approx(score(**settings | {"length_penalty": power}), rel=1e-3)
    assert score(**settings) != pytest.approx(score(**settings | {"length_penalty": power + 1}), rel=1e-3)


def test_a_part_closes_between_its_aspects_limits():
    end, markers, prefix = 1, range(8, 10), [0, 8, 9, 0]
    constraint = PartLength(
        torch.tensor([[[1, 2], [3, 9], [0, torch.inf]]]), Markers(markers, None, (), names=[4, -1]), end
    )
    tokens = torch.tensor([[[*prefix, 8, 5, 5], [*prefix, 8, 5, 5], [*prefix, 9, 5, 5], [*prefix, 9, 8, 5]]])
    log_probs = torch.zeros(1, 4, 10)
    log_probs[0, 1, [1, 8, 9]] = -torch.inf  # inside a sentence
    constraint(log_probs, Hypotheses(tokens, torch.tensor([6]), torch.tensor([0]), torch.tensor([[3]])))
    assert log_probs[0, :, [5, end]].tolist() == [[-8, 0], [0, -torch.inf], [0, -20], [0, 0]]
    assert log_probs[0, :, 4].tolist() == [-8, 0, -20, 0]


def test_a_part_that_is_kept_open_where_it_would_have_closed_begins_a_new_sentence():
    end, word, opener = 1, 5, 6
    markers = Markers(range(8, 10), None, (), phrases=[9], openers=[opener])
    constraint = PartLength(torch.tensor([[[5, 9], [5, 9], [0, torch.inf]]]), markers, end)
    tokens, log_probs = torch.tensor([[[0, 8, 3], [0, 8, 3], [0, 9, 3]]]), torch.zeros(1, 3, 10)
    log_probs[0, 1, [1, 8, 9]] = -9  # after "e.g."
    constraint(log_probs, Hypotheses(tokens, torch.tensor([2]), torch.tensor([0]), torch.tensor([[2]])))
    assert log_probs[0, :, [word, opener]].tolist() == [[-8, 0], [0, 0], [0, 0]]


def test_a_short_source_is_not_padded_out_and_a_phrase_is_not_cut_short():
    tokens, never = {"a": 20, "b": 40, "": 60}, torch.inf
    statistics = TrainingStatistics(["a", "b"], aspect_tokens=tokens, writes_sentences=True, phrase_aspects=["b"])
    settings = Decoding(min_relative_length=0.5, max_relative_length=2)
    assert statistics.part_lengths(["a"], settings, source_tokens=500) == [(10, 40), (20, never), (10, never)]
    assert statistics.part_lengths(["a"], settings, source_tokens=10) == [(5, 40), (10, never), (5, never)]


def test_the_length_is_a_setting_of_the_search(trained):
    documents = ["I find it weak.", "Item 3. " * 20]
    short, long = (trained.summarize(documents, "battery", min_relative_length=n, max_tokens=40) for n in (0, 2))
    assert len(long.text.split()) > len(short.text.split())


@pytest.fixture
def from_the_hub(bart, monkeypatch):
    """A name on the Hub for the tiny backbone, and an entailment model that is never opened."""
    fetch = pretrained.hub.fetch
    monkeypatch.setattr(pretrained.hub, "fetch", lambda name, *rest, **more: fetch(bart))
    return "someone/tiny"


def test_a_new_salas_checks_by_entailment_unless_its_backbone_is_local(bart, from_the_hub, monkeypatch):
    monkeypatch.setattr(EntailmentModel, "require_files", lambda self: None)
    assert isinstance(prepared(Salas(from_the_hub)).checker, EntailmentChecker)
    assert isinstance(prepared(Salas(from_the_hub, checker="words")).checker, WordChecker)
    assert prepared(Salas(from_the_hub, checker=None)).checker is None
    assert isinstance(prepared(Salas(bart)).checker, WordChecker)
    assert isinstance(prepared(PointerGenerator()).checker, WordChecker)


def test_with_no_network_it_says_so_and_checks_by_words_for_good(from_the_hub, monkeypatch, caplog, tmp_path):
    def missing(self):
        raise InputError("Fetch it.")

    with monkeypatch.context() as offline:
        offline.setattr(EntailmentModel, "require_files", missing)
        prepared(Salas(from_the_hub), toy_examples(20)).save(tmp_path / "model")
    assert "by words, and not by entailment. Fetch it." in caplog.text
    assert isinstance(load(tmp_path / "model").checker, WordChecker)


def test_a_last_step_that_fails_costs_no_model(caplog):
    model = PointerGenerator(mechanisms=[], selector=TopSentences())
    quiet_trainer(max_steps=1).fit(model, AspectDataModule(toy_examples(20)))
    assert "cannot summarize the validation data" in caplog.text
