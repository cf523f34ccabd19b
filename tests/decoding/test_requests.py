"""A summary keeps to its request."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectsum import AspectDataModule, Example, InputError, Part, PointerGenerator, Salas
from aspectsum.decoding import Constraint, Hypotheses
from aspectsum.decoding.constraints import NoRepeatNgram
from aspectsum.decoding.request import FollowRequest
from aspectsum.decoding.step import Markers
from aspectsum.networks.punctuation import are_capitalized, has_sentence, other_endings, without_fragment
from aspectsum.pipeline.writers.labelling import follow_request
from tests.searching import ours, replayed
from tests.toys import OPINIONS, batch_of, prepared, quiet_trainer, toy_examples

REVIEWS = ["I find it weak.", "I find it fair."]
REQUESTS = st.lists(st.sampled_from(list(OPINIONS)), min_size=1, max_size=7)


@pytest.fixture(scope="module", params=["bart", "t5", "source", "per_aspect", "pointer"])
def untrained(request):
    """It loves white space, so that a part would be blank if it could."""
    if request.param == "pointer":
        return prepared(PointerGenerator()).eval()
    changes = {"source": {"request_in": "source"}, "per_aspect": {"view": "per_aspect"}}.get(request.param, {})
    model = prepared(Salas(request.getfixturevalue("t5" if request.param == "t5" else "bart"), **changes)).eval()
    if request.param != "t5":
        model.network.model.final_logits_bias[0, [*model.network.blank, model.network.end]] += 3
    return model


@settings(max_examples=25)
@given(
    st.lists(REQUESTS, min_size=1, max_size=3),
    st.integers(0, 12),
    st.integers(0, 9),
    st.integers(1, 3),
    st.integers(0, 3),
)
def test_the_parts_follow_the_request_exactly(untrained, requests, spare, least, beams, ngram):
    most = len(untrained.example_encoder.codec.opening) + 2 * max(map(len, requests)) + spare
    limits = {"max_tokens": most, "min_tokens": min(least, most), "beams": beams, "no_repeat_ngram": ngram}
    examples = [Example(REVIEWS, aspects=request) for request in requests]
    summaries = untrained.summarize_many(examples, absent="write", **limits)
    assert [[part.aspect for part in summary.parts] for summary in summaries] == requests
    assert all(part.text.strip() for summary in summaries for part in summary.parts)


def test_a_limit_too_short_for_the_request_is_refused(trained):
    assert len(trained.summarize(REVIEWS, ["price"] * 3, max_tokens=7).parts) == 3
    with pytest.raises(InputError, match="a request of 3 aspects needs a max_tokens of at least 7, not 6"):
        trained.summarize(REVIEWS, ["price"] * 3, max_tokens=6)


def test_a_request_longer_than_any_in_training_has_room_by_default(trained):
    summary = trained.summarize(REVIEWS, ["price", "battery"] * 3)
    assert [part.text[-1] for part in summary.parts] == ["."] * 6


def test_a_neighbours_request_changes_nothing(untrained):
    examples = [e.replace(aspects=e.plan * (n % 3)) for n, e in enumerate(toy_examples(6))]
    alone = [untrained.summarize_many([example], absent="write")[0] for example in examples]
    assert untrained.summarize_many(examples, absent="write") == alone


def test_the_score_of_any_marker_or_the_end_goes_to_the_one_that_is_due():
    end, word, first, second = range(4)
    follow = FollowRequest(Markers(range(2, 4), torch.tensor([[first, second]]), []), end, torch.tensor([[20]]), 0)

    def after(*tokens):
        log_probs, length = torch.tensor([[[0.1, 0.4, 0.2, 0.3]]]).log(), torch.tensor([len(tokens)])
        follow(log_probs, Hypotheses(torch.tensor([[[end, *tokens, first]]]), length, torch.tensor([0]), length[None]))
        return log_probs.exp().flatten().tolist()

    assert after() == pytest.approx([0, 0, 0.6, 0])
    assert after(first) == pytest.approx([0, 0.4, 0, 0])
    assert after(first, word) == pytest.approx([0, 0.4, 0, 0.6])
    assert after(first, word, second, word) == pytest.approx([0.6, 0.4, 0, 0])


def test_inside_a_sentence_a_markers_score_goes_to_its_name_and_the_part_stays_open():
    end, room, stop, bracket, marker = range(5)
    markers = Markers(range(4, 5), torch.tensor([[marker]]), [], stops=[stop], trailing=[bracket], names=[room])

    def after(*tokens, limit=20):
        log_probs, length = torch.tensor([[[0.1, 0.2, 0.3, 0.1, 0.3]]]).log(), torch.tensor([len(tokens)])
        hypotheses = Hypotheses(torch.tensor([[[end, *tokens, marker]]]), length, torch.tensor([0]), length[None])
        FollowRequest(markers, end, torch.tensor([[limit]]), 0)(log_probs, hypotheses)
        return log_probs.exp().flatten().tolist()

    assert after(marker, room) == after(marker, room, bracket) == pytest.approx([0, 0.5, 0.3, 0.1, 0])
    assert after(marker, room, stop) == after(marker, room, stop, bracket) == pytest.approx([0.4, 0.2, 0.3, 0.1, 0])


def test_no_sentence_begins_right_after_the_word_that_stands_in_for_a_marker():
    end, food, capital, stop, marker = range(5)
    markers = Markers(range(4, 5), torch.tensor([[marker]]), [], stops=[stop], names=[food], capitals=[capital])
    tokens, length = torch.tensor([[[end, marker, food, end], [end, marker, capital, end]]]), torch.tensor([2])
    log_probs = torch.zeros(1, 2, 5)
    follow = FollowRequest(markers, end, torch.tensor([[20]]), 0)
    follow(log_probs, Hypotheses(tokens, length, torch.tensor([0]), length[None]))
    assert log_probs[0, :, capital].exp().tolist() == [0, 1]


@pytest.mark.parametrize("ending", ["", "."], ids=["phrases", "sentences"])
def test_a_model_closes_its_parts_as_its_references_did_even_if_it_has_no_record_of_that(bart, ending):
    wanted = {"battery": f"It is weak{ending}", "price": f"It is fair{ending}"}
    torch.manual_seed(0)
    model = Salas(bart, learning_rate=1e-2, decoding={"no_repeat_ngram": 0, "max_tokens": 40})
    quiet_trainer().fit(model, AspectDataModule([Example(REVIEWS, wanted)] * 120, val_share=0, batch_size=2))
    assert model.statistics.writes_sentences == bool(ending)
    model.eval().statistics.writes_sentences = None
    assert {part.aspect: part.text for part in model.summarize(REVIEWS, list(wanted), absent="write").parts} == wanted
    assert model.statistics.writes_sentences == bool(ending)


@pytest.mark.parametrize(
    "wanted",
    [
        {"battery": "It is weak.", "price": "5 stars", "screen": "It is dim."},
        {"battery": "weak।", "price": "fair！"},
    ],
    ids=["one aspect of phrases", "stops of several tokens"],
)
def test_each_aspect_is_closed_as_its_references_were(bart, wanted):
    torch.manual_seed(0)
    model = Salas(bart, learning_rate=1e-2, decoding={"no_repeat_ngram": 0, "max_tokens": 60})
    quiet_trainer().fit(model, AspectDataModule([Example(REVIEWS, wanted)] * 140, val_share=0, batch_size=2))
    summary = model.eval().summarize(REVIEWS, list(wanted), absent="write")
    assert {part.aspect: part.text for part in summary.parts} == wanted


@pytest.mark.parametrize("ending", [". <sep>", " :)"])
def test_a_part_may_end_with_whatever_often_ended_the_references(bart, ending):
    others = ["It is dim.", "Item 9."]
    wanted = {"battery": f"It is weak{ending}", "price": "It is fair."}
    examples = [Example(REVIEWS, wanted)] * 2 + [Example(others, {"battery": "It is dim."})] * 3
    torch.manual_seed(0)
    model = Salas(bart, learning_rate=1e-2, decoding={"no_repeat_ngram": 0, "max_tokens": 60})
    quiet_trainer().fit(model, AspectDataModule(examples * 50, val_share=0, batch_size=2))
    assert (model.statistics.endings, model.statistics.phrase_aspects) == (ending[-1], [])
    summary = model.eval().summarize(REVIEWS, list(wanted), absent="write")
    assert {part.aspect: part.text for part in summary.parts} == wanted


@pytest.mark.parametrize(
    ("text", "endings"),
    [("Good 👍", "👍"), ("Although the staff,", ""), ("Rooms -", ""), ("होटल का", ""), ("It is good", ""), ("20%", "")],
)
def test_a_sign_that_ends_only_a_cut_off_sentence_or_a_phrase_is_no_stop(text, endings):
    examples = [Example("-", {"rooms": "Clean.", "stars": "(5)"})] * 20 + [Example("-", {"rooms": text})] * 3
    assert other_endings(examples, phrase_aspects=["stars"]) == endings


def test_references_in_lower_case_are_not_taken_to_open_with_capitals(trained):
    assert trained.statistics.capitalizes
    assert not are_capitalized([Example("-", {"rooms": "the rooms are clean."})])


def test_a_point_inside_a_phrase_does_not_make_it_a_sentence():
    assert list(map(has_sentence, ["4.5 stars", "It is good. It has a", "Good!"])) == [False, True, True]


def test_an_input_keeps_its_alternatives_beside_one_that_has_none():
    class OneWayForTheShort(Constraint):
        def setup(self, batch, tokenize):
            self.short, self.word = batch.source_mask.sum(dim=1) < 3, int(tokenize("it")[0, 0])

        def __call__(self, log_probs, hypotheses):
            others = torch.arange(log_probs.size(-1)) != self.word
            log_probs.masked_fill_(self.short[hypotheses.rows, None, None] & others, -torch.inf)

    settings = {"n_best": 3, "max_tokens": 2, "constraints": [OneWayForTheShort()], "absent": "write"}
    summaries = prepared(PointerGenerator()).eval().summarize_many(["it", REVIEWS], "price", **settings)
    assert [len(summary.alternatives) for summary in summaries] == [0, 2]


def test_a_sentence_that_the_limit_cuts_off_is_dropped_unless_it_is_the_only_one():
    texts = ["It is good. It has a", "It has a", 'It is "good."']
    assert list(map(without_fragment, texts)) == ["It is good.", "It has a", 'It is "good."']


def test_markers_are_exempt_from_ngram_blocking():
    log_probs, length = torch.zeros(1, 1, 4), torch.tensor([4])
    hypotheses = Hypotheses(torch.tensor([[[1, 3, 1, 2, 1, 0]]]), length, torch.tensor([0]), length[None])
    NoRepeatNgram(2, exempt=range(3, 4))(log_probs, hypotheses)
    assert log_probs.isinf().flatten().tolist() == [False, False, True, False]


def test_a_marker_starts_as_the_mean_of_its_name(backbone):
    model = prepared(Salas(backbone), [Example("d", {"battery price": "x"})])
    table, codec = model.network.model.get_input_embeddings().weight, model.example_encoder.codec
    torch.testing.assert_close(table[codec.markers[0]], table[codec.tokenize(" battery price")].mean(dim=0))


def test_the_search_scores_a_prefixed_summary_as_training_does(backbone):
    model = prepared(Salas(backbone)).eval()
    batch = batch_of(model, [e.replace(aspects=None if n else ()) for n, e in enumerate(toy_examples(4))])
    with torch.no_grad():
        step = model.network.step(batch, model.network.encode(batch), 1, batch.target.size(1))
        rows = [
            [step.start, *prefix[prefix >= 0], *row.target] for prefix, row in zip(step.prefix, batch.rows, strict=True)
        ]
        tokens = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)[..., None]
        origins, steps = torch.zeros_like(tokens[:, 0]), tokens.size(1) - 1
        scores = [
            step(tokens[:, t], origins, torch.tensor([t]), steps)[:, 0].gather(1, tokens[:, t + 1])
            for t in range(steps)
        ]
    for stepped, row, tokens, forced in zip(
        torch.cat(scores, 1), batch.rows, rows, model(batch).target_log_probs, strict=True
    ):
        length = len(row.target)
        torch.testing.assert_close(stepped[: len(tokens) - 1][-length:], forced[:length], atol=1e-4, rtol=1e-4)


def test_following_a_request_can_be_replayed_as_a_graph(trained, monkeypatch):
    batch, settings = batch_of(trained, toy_examples(4)), trained.statistics.complete(trained.decoding)
    eager = ours(trained.network, batch, settings)
    found, graphs = replayed(trained.network, batch, settings, monkeypatch)
    assert ([row[0].tokens for row in found], graphs > 0) == ([row[0].tokens for row in eager], True)


def test_one_encoder_pass_serves_the_probe_and_every_aspect(bart, monkeypatch):
    model, passes = prepared(Salas(bart, view="per_aspect")), []
    encode = type(model.network).encode
    monkeypatch.setattr(
        type(model.network), "encode", lambda self, batch: passes.append(len(batch)) or encode(self, batch)
    )
    model.summarize(REVIEWS, list(OPINIONS), max_tokens=3)
    assert passes == [1]


def test_an_aspect_written_once_is_dealt_out_to_its_places_in_the_request():
    written = [Part("a", "One. Two. Three."), Part("b", "Four.")]
    assert [part.text for part in follow_request(written, "abcab")] == ["One.", "Four.", "Two. Three.", "Four."]


def test_parts_name_their_sources_and_what_those_lack(trained):
    documents = ["", "  Item 7.", "I find it fair. I find it weak."]
    battery, price = trained.summarize_many([documents], ["battery", "price"])[0].parts
    assert [part.sources[0].quote(documents) for part in (battery, price)] == ["I find it weak.", "I find it fair."]


def test_salas_segments_and_extracts(trained):
    assert trained.segment(" ".join(REVIEWS)) == [Part("battery", REVIEWS[0]), Part("price", REVIEWS[1])]
    summary = trained.extract(REVIEWS, ["price", "screen"])
    assert (summary.parts, summary.absent) == ([Part("price", REVIEWS[1])], ["screen"])
    assert [part.text for part in trained.segment(REVIEWS * 150)] == REVIEWS * 150  # in several passages
