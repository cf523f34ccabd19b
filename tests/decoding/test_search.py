import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aspectsum import Decoding, Example, InputError, Salas, load
from aspectsum.decoding import Constraint, Hypotheses
from aspectsum.decoding.constraints import NoRepeatNgram
from aspectsum.decoding.precision import inference_copy
from aspectsum.decoding.search import _likeliest
from aspectsum.models.salas.export import generation_config
from tests.searching import Avoid, ours, replayed, stepwise_log_probs
from tests.toys import batch_of, needs_x86, prepared, toy_examples

GRID = [
    Decoding(beams, beams, penalty, early, least, most, ngram)
    for beams, (penalty, early), (least, most), ngram in itertools.product(
        [1, 2, 5], [(1.0, False), (2.0, True), (0.0, False), (-0.5, True)], [(0, 30), (6, 12)], [0, 1, 3]
    )
]


def theirs(network, batch, settings):
    """The tokens of each hypothesis, and with more than one beam their scores."""
    network.model.generation_config = generation_config(network, settings)
    scored = {"return_dict_in_generate": True, "output_scores": True}
    output = network.model.generate(batch.source, attention_mask=batch.source_mask, **scored)
    rows = [[*row[1:], network.end] for row in output.sequences.tolist()]
    return [row[: min(row.index(network.end) + 1, settings.max_tokens)] for row in rows], output.get("sequences_scores")


@pytest.fixture(scope="module", params=["bart", "t5"])
def erratic(request):
    """A random model whose hypotheses depend on the source, and end at many different lengths."""
    model = prepared(Salas(request.getfixturevalue(request.param), markers=False)).eval()
    backbone = model.network.model
    with torch.no_grad():
        backbone.lm_head.weight = torch.nn.Parameter(torch.randn_like(backbone.lm_head.weight) * 0.7)
        batch = batch_of(model, toy_examples(6))
        states = model(batch).decoder_states.flatten(0, 1)
        for _ in range(200):  # raise the end token until it is the best one at a tenth of the steps
            if (backbone.lm_head(states).argmax(-1) == model.network.end).float().mean() < 0.1:
                backbone.lm_head.weight[model.network.end] += 0.02 * states.mean(dim=0)
    return model


@pytest.mark.parametrize("settings", GRID, ids=lambda s: "-".join(map(str, list(vars(s).values())[1:7])))
def test_tokens_and_scores_equal_those_of_transformers(erratic, settings):
    batch = batch_of(erratic, toy_examples(6))
    found = [h for row in ours(inference_copy(erratic.network, "fp32"), batch, settings) for h in row]
    tokens, scores = theirs(erratic.network, batch, settings)
    assert [hypothesis.tokens for hypothesis in found] == tokens
    if scores is not None:
        assert [hypothesis.score for hypothesis in found] == pytest.approx(scores.tolist(), rel=1e-3, abs=1e-4)


def test_that_comparison_covers_rows_that_finish_at_different_steps(erratic):
    found = ours(erratic.network, batch_of(erratic, toy_examples(6)), Decoding(max_tokens=30))
    assert len({len(row[0].tokens) for row in found}) > 1


def test_the_output_depends_on_neither_the_batch_nor_the_order(erratic):
    examples = toy_examples(9)
    alone = [erratic.summarize_many([example])[0] for example in examples]
    assert len({summary.text for summary in alone}) > 3
    assert erratic.summarize_many(examples) == alone
    assert erratic.summarize_many(examples[::-1], memory_gb=2e-4) == alone[::-1]


def test_step_by_step_scores_are_the_teacher_forced_ones(erratic):
    batch = batch_of(erratic, toy_examples(3))
    stepwise, forced = stepwise_log_probs(erratic.network, batch), erratic(batch).log_probs()
    torch.testing.assert_close(stepwise[batch.target_mask], forced[batch.target_mask], atol=1e-4, rtol=1e-4)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=9), st.integers(1, 4))
def test_exactly_the_tokens_that_would_repeat_an_ngram_are_banned(written, size):
    log_probs, tokens = torch.zeros(1, 1, 3), torch.tensor([[written + [0] * (10 - len(written))]])
    length = torch.tensor([len(written) - 1])
    NoRepeatNgram(size)(log_probs, Hypotheses(tokens, length, torch.tensor([0]), length[None]))
    seen = [written[start : start + size] for start in range(len(written) - size + 1)]
    assert log_probs.isinf().flatten().tolist() == [[*written, token][-size:] in seen for token in range(3)]


@pytest.mark.parametrize("precision", ["fp32", pytest.param("int8", marks=needs_x86)])
def test_a_users_constraint_holds(trained, precision):
    reviews = ["I find it fair.", "Item 7."]
    assert "fair" in trained.summarize(reviews, "price", absent="write", precision=precision).text
    text = trained.summarize(reviews, "price", absent="write", precision=precision, constraints=[Avoid(" fair")]).text
    assert text.startswith("The")
    assert " fair" not in text


def test_a_stored_constraint_needs_trust(bart, tmp_path):
    prepared(Salas(bart, decoding=Decoding(constraints=[Avoid("x")]))).save(tmp_path)
    with pytest.raises(InputError, match="trust"):
        load(tmp_path)
    assert load(tmp_path, trust=[Avoid.__module__]).decoding.constraints[0].text == "x"


def test_constraints_that_allow_nothing_are_reported(trained):
    class Nothing(Constraint):
        def __call__(self, log_probs, hypotheses):
            log_probs.fill_(-torch.inf)

    with pytest.raises(InputError, match="leave no summary"):
        trained.summarize("a", constraints=[Nothing()])


def test_n_best_summaries_come_with_falling_scores(trained):
    best = trained.summarize(["I find it weak.", "I find it fair.", "Item 7."], n_best=3)
    summaries = [best, *best.alternatives]
    assert [s.score for s in summaries] == sorted({s.score for s in summaries}, reverse=True)
    assert {s.text for s in summaries[:2]} == {
        "The price is fair. The battery is weak.",
        "The battery is weak. The price is fair.",
    }
    assert len(summaries) == 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"n_best": 5}, "above beams"), ({"max_tokens": 5000}, "1024 positions"), ({"beam": 2}, "not a decoding setting")],
)
def test_bad_settings_are_refused(trained, settings, cause):
    with pytest.raises(InputError, match=cause):
        trained.summarize_many([Example("a")], **settings)


@pytest.mark.parametrize("erratic", ["bart"], indirect=True)
def test_the_bart_step_can_be_replayed_as_a_graph(erratic, monkeypatch):
    batch, settings = batch_of(erratic, toy_examples(6)), Decoding(min_tokens=3, max_tokens=30)
    eager = ours(erratic.network, batch, settings)
    found, graphs = replayed(erratic.network, batch, settings, monkeypatch)
    assert [row[0].tokens for row in found] == [row[0].tokens for row in eager]
    assert graphs > 1


def test_the_likeliest_tokens_of_a_large_vocabulary_are_those_of_topk():
    log_probs = torch.randn(2, 3, 5003, generator=torch.Generator().manual_seed(0))
    log_probs[0, 0, -2:] += 9  # past the last whole block
    log_probs[1, 0, 300:310] += 9  # all in one block
    found, expected = _likeliest(log_probs, 8), log_probs.topk(8)
    assert all(map(torch.equal, found, expected))
