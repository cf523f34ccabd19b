import math

import pytest
import torch
import transformers

from aspectsum import Decoding, Example, InputError, PointerGenerator, Salas, load
from aspectsum.decoding import Step, beam_search
from tests.searching import Avoid
from tests.toys import prepared, toy_examples

REVIEWS = ["I find it weak.", "I find it fair."]


class Dice(Step):
    """Token 0 ends, and never comes by itself."""

    start = end = 0

    def __call__(self, tokens, origins, position, horizon):
        return torch.tensor([0, 0.5, 0.3, 0.15, 0.05]).log().repeat(*tokens.shape, 1)

    def keep(self, rows):
        pass


@pytest.fixture(scope="module", params=["bart", "llama", "pointer"])
def untrained(request):
    if request.param == "pointer":
        return prepared(PointerGenerator(hidden_size=16, embedding_size=16, checker=None)).eval()
    return prepared(Salas(request.getfixturevalue(request.param), checker=None)).eval()


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"temperature": 1.0}, [0.5, 0.3, 0.15, 0.05]),
        ({"temperature": 0.5}, [0.25, 0.09, 0.0225, 0.0025]),
        ({"top_p": 0.7}, [0.5, 0.3, 0, 0]),
        ({"top_p": 1e-9}, [1, 0, 0, 0]),
    ],
)
def test_tokens_are_drawn_as_often_as_their_probabilities_say(settings, weights):
    decoding = Decoding(n_best=100, no_repeat_ngram=0, seed=0, **settings)
    [drawn] = beam_search(Dice(), [40], decoding, torch.device("cpu"))
    shares = torch.tensor([each.tokens for each in drawn]).flatten().bincount(minlength=5)[1:] / 4000
    assert shares.tolist() == pytest.approx([weight / sum(weights) for weight in weights], abs=0.025)
    assert (shares == 0).tolist() == [weight == 0 for weight in weights]


def test_a_seed_gives_the_same_text_alone_and_in_any_batch(untrained):
    examples = [example.replace(aspects=example.plan) for example in toy_examples(4)]
    examples.append(Example("Some words that no vocabulary has, such as quokka.", aspects=["price"]))
    settings = {"absent": "write", "temperature": 1.0, "top_p": 0.9, "max_tokens": 12, "seed": 3}
    alone = [untrained.summarize_many([example], **settings)[0].text for example in examples]
    assert [summary.text for summary in untrained.summarize_many(examples[::-1], **settings)] == alone[::-1]
    assert [summary.text for summary in untrained.summarize_many(examples, **settings | {"seed": 4})] != alone


def test_without_a_seed_each_call_draws_anew_from_pytorchs_numbers(trained):
    def draw():
        return trained.summarize(REVIEWS, "price", absent="write", temperature=5.0).text

    torch.manual_seed(0)
    first, second = draw(), draw()
    torch.manual_seed(0)
    assert draw() == first != second


def test_samples_follow_the_request_and_the_constraints(trained):
    settings = {"temperature": 3.0, "n_best": 6, "seed": 0, "constraints": [Avoid("The")]}
    best = trained.summarize(REVIEWS, ["price", "battery"], absent="write", **settings)
    summaries = [best, *best.alternatives]
    assert len({summary.text for summary in summaries}) == 6
    assert {tuple(part.aspect for part in summary.parts) for summary in summaries} == {("price", "battery")}
    assert not any(summary.text.startswith("The ") for summary in summaries)


def test_a_temperature_of_zero_searches(trained):
    assert trained.summarize(REVIEWS, temperature=0, top_p=0.5) == trained.summarize(REVIEWS)


def test_the_settings_are_saved_and_exported(bart, tmp_path):
    decoding = Decoding(temperature=0.7, top_p=0.9, seed=1, n_best=5)
    prepared(Salas(bart, decoding=decoding)).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.decoding == decoding
    model.export(tmp_path / "plain")
    config = transformers.GenerationConfig.from_pretrained(tmp_path / "plain")
    assert (config.do_sample, config.temperature, config.top_p, config.top_k) == (True, 0.7, 0.9, 0)


@pytest.mark.parametrize(
    ("name", "value"), [("temperature", -1), ("temperature", math.nan), ("top_p", 0), ("top_p", 1.5), ("seed", -1)]
)
def test_bad_settings_are_refused(name, value):
    with pytest.raises(InputError, match=name):
        Decoding(**{name: value})
