import itertools
import math
from pathlib import Path

import pytest
import torch
import yaml

from aspectsum import AspectDataModule, Decoding, Example, PointerGenerator, load
from aspectsum.losses import Consistency, Coverage, SummaryAspects
from aspectsum.mechanisms import DecoderAttention, EncoderAttention, Mechanism, SourceFactors
from aspectsum.models.pointer import attention
from aspectsum.models.pointer.vocabulary import END, FIRST_WORD
from aspectsum.specs import from_spec
from tests.searching import Avoid, ours, replayed, stepwise_log_probs
from tests.toys import batch_of, prepared, quiet_trainer, randomize_probes, toy_examples

MECHANISMS = [DecoderAttention, EncoderAttention, SourceFactors]
COMBINATIONS = [chosen for count in range(4) for chosen in itertools.combinations(MECHANISMS, count)]
SMALL = {"hidden_size": 8, "embedding_size": 6, "attention_size": 5}
NOVEL = Example("Zed met Zed and Quux. I find it fair.", {"price": "Zed is fair, Blorp."})


@pytest.fixture(params=[{}, {"input_feeding": True}, {"coverage": True}], ids=["parallel", "feeding", "coverage"])
def model(request):
    """With every mechanism, and no weight left at zero."""
    model = prepared(PointerGenerator([mechanism() for mechanism in MECHANISMS], **SMALL, **request.param)).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model


@pytest.mark.parametrize("chosen", COMBINATIONS, ids=lambda chosen: "+".join(m.__name__ for m in chosen) or "none")
def test_every_combination_of_mechanisms_trains_decodes_saves_and_loads(chosen, tmp_path, offline):
    model = prepared(PointerGenerator([mechanism() for mechanism in chosen], **SMALL))
    batch, trainer = batch_of(model, toy_examples(20)), quiet_trainer(max_epochs=3)
    before = model(batch).target_log_probs.sum()
    trainer.fit(model, AspectDataModule(toy_examples(20)))
    assert model(batch).target_log_probs.sum() > before
    model.save(tmp_path / "model")
    trainer.save_checkpoint(tmp_path / "model.ckpt")
    summary = model.summarize(NOVEL.documents, ["price", "screen"], absent="write")
    assert [part.aspect for part in summary.parts] == ["price", "screen"]
    for path in tmp_path.iterdir():
        loaded = load(path).summarize(NOVEL.documents, ["price", "screen"], absent="write")
        assert (loaded, loaded.score) == (summary, summary.score)


def by_hand(name):
    """The paper's recipe with a mechanism, one unit wide. The source is "x y", with h = (1, 0) and (0, 1); s is 0."""
    examples = Path(__file__).parents[3] / "examples"
    settings = yaml.safe_load((examples / "ma_news.yaml").read_text())["model"]["init_args"]
    mechanisms = (
        [from_spec({"class_path": f"aspectsum.mechanisms.{name}", "init_args": {"as_printed": True}})] if name else []
    )
    settings |= {"mechanisms": mechanisms, "hidden_size": 1, "embedding_size": 1, "attention_size": 1}
    corpus = [Example("x y", {"a": "x", "b": "x"})]
    model = prepared(PointerGenerator(**from_spec(settings)), corpus)
    network = model.network.requires_grad_(False)
    for parameter in network.parameters():
        parameter.zero_()
    network.encode = lambda batch: torch.eye(2).expand(len(batch), 2, 2)
    network.source_weight[:, 0] = torch.tensor([1.0, -1.0])
    network.v[0] = 2
    return model, network, batch_of(model, corpus)  # a row for aspect a, and one for b


def first_attention(model, batch):
    return model(batch).attention[:, 0, 0].tolist()


def softmax_of_first(first, second):
    return 1 / (1 + math.exp(second - first))


def test_equations_1_to_4():
    model, network, batch = by_hand(None)
    network.attention_bias[0] = 0.5
    network.state_weight[0, 0] = 3
    network.decoder.bias_ih_l0[2] = 100  # every gate is ½ and the candidate is 1: c = ½, then ¾; s = ½ tanh c
    network.switch.weight[0, 1] = 1  # p_gen = σ(h*[0]), and h*[0] is the attention on x
    losses = []
    for cell, copied in ((0.5, True), (0.75, False)):  # the target is x, then the end token
        query = 3 * 0.5 * math.tanh(cell) + 0.5
        on_x = softmax_of_first(2 * math.tanh(1 + query), 2 * math.tanh(-1 + query))
        p_gen = 1 / (1 + math.exp(-on_x))
        losses.append(-math.log(p_gen / network.words + (1 - p_gen) * on_x * copied))
    assert float(model.compute_loss(model(batch), batch)) == pytest.approx(sum(losses) / 2, rel=1e-5)


def test_equation_5():
    model, network, batch = by_hand("DecoderAttention")
    own = network.mechanisms[0]
    own.source_weight[:, :, 0] = torch.tensor([[1.0, 0.0], [0.0, 2.0]])
    own.state_weight[:, 0, 0] = torch.tensor([4.0, 0.0])
    own.bias[:, 0, 0] = torch.tensor([0.0, -1.0])
    network.decoder.bias_ih_l0[2] = 100
    query = 4 * 0.5 * math.tanh(0.5)
    assert first_attention(model, batch) == pytest.approx(
        [
            softmax_of_first(2 * math.tanh(1 + query), 2 * math.tanh(query)),
            softmax_of_first(2 * math.tanh(-1), 2 * math.tanh(2 - 1)),
        ],
        rel=1e-5,
    )


def test_equations_6_to_8():
    model, network, batch = by_hand("EncoderAttention")
    network.mechanisms[0].project.weight[0] = torch.tensor([1.0, -2.0])
    network.mechanisms[0].project.bias[0] = 0.5
    network.embedding.weight[-2:, 0] = torch.tensor([3.0, 0.0])
    x, y = (1 / (1 + math.exp(-3 * math.tanh(value))) for value in (1.5, -1.5))
    gates = network.word_scores(batch, network.encode(batch))
    assert gates.flatten().tolist() == pytest.approx([x, y, 0.5, 0.5], rel=1e-5)
    assert first_attention(model, batch)[0] == pytest.approx(softmax_of_first(2 * math.tanh(x), 2 * math.tanh(-y)))


def test_the_coverage_loss_on_paper():
    model, _, batch = by_hand(None)
    output = model(batch)
    output.attention = torch.tensor([[0.8, 0.2], [0.4, 0.6]]).expand(2, 2, 2)
    assert float(Coverage()(output, batch)) == pytest.approx((0.4 + 0.2) / 2)


@pytest.mark.parametrize("block", [10, 1 << 17])
@pytest.mark.parametrize("by_row", [True, False])
def test_blockwise_attention_agrees_with_the_formula(block, by_row, monkeypatch):
    monkeypatch.setattr(attention, "_CPU_BLOCK" if by_row else "_GPU_BLOCK", block)
    monkeypatch.setattr(attention, "_by_row", lambda _: by_row)
    torch.manual_seed(0)
    keys, queries, v = inputs = [torch.randn(shape, requires_grad=True) for shape in ((2, 7, 3), (2, 4, 3), (3,))]
    weights = torch.randn(2, 4, 7)
    weights[1, 2:] = weights[1, :, 5:] = 0
    plain = (keys[:, None] + queries[:, :, None]).tanh() @ v
    expected = torch.autograd.grad((plain * weights).sum(), inputs)
    for scores in (
        attention.blockwise_scores(*inputs, [(7, 4), (5, 2)]),
        attention.additive_scores(keys[:, None], queries, v),
    ):
        torch.testing.assert_close(scores * weights, plain * weights)
        torch.testing.assert_close(torch.autograd.grad((scores * weights).sum(), inputs), expected)


def test_training_makes_no_tensor_over_the_extended_vocabulary():
    model = prepared(PointerGenerator(**SMALL))
    batch, widths = batch_of(model, [NOVEL]), []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: widths.append(t.shape[1:]) or t, lambda t: t):
        model.compute_loss(model(batch), batch)
    assert (batch.target.size(1), model.network.words) in widths
    assert (batch.target.size(1), model.network.width(batch)) not in widths


def test_an_examples_loss_is_the_same_alone_and_in_any_batch(model):
    longer = Example("I find it dim, Foo. " * 9, {"screen": "The screen is dim. " * 4})
    alone, together = (model(batch_of(model, examples)) for examples in ([NOVEL], [longer, NOVEL]))
    steps = alone.target_log_probs.size(1)
    torch.testing.assert_close(together.target_log_probs[1, :steps], alone.target_log_probs[0])
    torch.testing.assert_close(together.document_logits[1], alone.document_logits[0])


def test_a_repeated_words_copy_masses_add_up_and_the_distribution_sums_to_1(model):
    batch = batch_of(model, [NOVEL])
    output = model(batch)
    probabilities = output.log_probs().exp()[0]
    torch.testing.assert_close(probabilities.sum(dim=-1), torch.ones(len(probabilities)))
    zed, met, weights = batch.source[0, 0], batch.source[0, 1], output.attention[0]
    torch.testing.assert_close(
        probabilities[:, zed] / probabilities[:, met], (weights[:, 0] + weights[:, 2]) / weights[:, 1]
    )
    torch.testing.assert_close(probabilities.gather(1, batch.target.T).log().T, output.target_log_probs)


def test_step_by_step_scores_are_the_teacher_forced_ones(model):
    batch = batch_of(model, [NOVEL, *toy_examples(2)])
    mask = batch.target_mask
    torch.testing.assert_close(
        stepwise_log_probs(model.network, batch)[mask].exp(), model(batch).log_probs()[mask].exp()
    )


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("switch", [-200, 0, 200])
def test_loss_and_gradients_are_finite_in_half_precision_with_a_saturated_switch(model, dtype, switch):
    model.network.switch.bias.data.fill_(switch)
    batch = batch_of(model, [NOVEL, *toy_examples(2)])
    with torch.autocast("cpu", dtype):
        loss = model.train().compute_loss(model(batch), batch)
    loss.backward()
    assert loss.isfinite()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)


def test_the_encoder_probe_never_sees_the_request(model):
    output = model(batch_of(model, [NOVEL]))
    assert output.document_logits.sigmoid()[0].tolist() == pytest.approx(list(model.detect(NOVEL.documents).values()))


@pytest.mark.parametrize("settings", [{}, {"input_feeding": True, "coverage": True}])
@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_a_wide_beam_equals_exhaustive_search(settings, penalty):
    model = prepared(PointerGenerator(**SMALL, **settings, min_word_count=1), [Example("x y", {"a": "x y"})]).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    texts = [" ".join(words) for length in range(1, 4) for words in itertools.product(["x", "y", "new"], repeat=length)]
    batch = batch_of(model, [Example("y new x", {"a": text}) for text in texts])
    assert model.network.words == FIRST_WORD + 2
    log_probs, scores = model(batch).target_log_probs, {}
    for row, own in zip(batch.rows, log_probs, strict=True):
        tokens = tuple(row.target[:3].tolist())  # three words fill the limit, and need no end token
        scores[tokens] = float(own[:3].sum()) / len(tokens) ** penalty
    wide = Decoding(beams=64, n_best=64, length_penalty=penalty, min_tokens=1, max_tokens=3, no_repeat_ngram=0)
    found = ours(model.network, batch, wide)[0]
    assert [tuple(hypothesis.tokens) for hypothesis in found] == sorted(scores, key=scores.get, reverse=True)
    assert [hypothesis.score for hypothesis in found] == pytest.approx(sorted(scores.values(), reverse=True), rel=1e-4)
    assert any(hypothesis.tokens[-1] == END for hypothesis in found)


def test_the_step_can_be_replayed_as_a_graph(model, monkeypatch):
    batch, settings = batch_of(model, [NOVEL, *toy_examples(3)]), Decoding(min_tokens=3, max_tokens=12)
    eager = ours(model.network, batch, settings)
    found, graphs = replayed(model.network, batch, settings, monkeypatch)
    assert found == eager
    assert graphs > 1


def test_the_output_depends_on_neither_the_batch_nor_the_order(model):
    examples = [NOVEL, *toy_examples(5)]
    alone = [model.summarize_many([example], model.aspects)[0].parts for example in examples]
    assert [summary.parts for summary in model.summarize_many(examples[::-1], model.aspects)] == alone[::-1]


def test_the_probe_losses_run_on_a_pointer_generator():
    losses = {"summary_aspects": SummaryAspects(), "consistency": Consistency()}
    model = randomize_probes(prepared(PointerGenerator(**SMALL, losses=losses)))
    batch = batch_of(model, toy_examples(4))
    for name, value in model.losses(model(batch), batch).items():
        assert torch.autograd.grad(value, model.network.embedding.weight, retain_graph=True)[0].any(), name


class Nudge(Mechanism):
    """A fourth mechanism: the aspect's embedding is added to every word's."""

    def setup(self, sizes):
        self.scale = torch.nn.Parameter(torch.ones(sizes.embedding))

    def inputs(self, words, request):
        return words + self.scale * (request.weights @ request.embeddings)[:, None]


def test_a_constraint_can_name_a_word_that_is_only_copied(model):
    model.network.switch.bias.data.fill_(-20)
    assert (
        model.summarize("Zed Quux", "price", absent="write", max_tokens=2, constraints=[Avoid("zed")]).text
        == "Quux Quux"
    )


def test_a_users_mechanism_trains_and_loads(tmp_path):
    model = PointerGenerator([Nudge(), DecoderAttention()], **SMALL)
    quiet_trainer().fit(model, AspectDataModule(toy_examples(20)))
    model.save(tmp_path)
    loaded = load(tmp_path, trust=[Nudge.__module__])
    assert loaded.network.reads_request
    assert (loaded.network.mechanisms[0].scale != 1).all()
    assert loaded.summarize(NOVEL.documents) == model.summarize(NOVEL.documents)
