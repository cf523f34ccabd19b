import json
import statistics

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from aspectsum import Example, InputError, Part, Summary
from aspectsum.metrics import Detection, Length, Rouge
from aspectsum.metrics.rouge import NAMES, RougeTotals, score_text
from aspectsum.text.sentences import sentence_spans

PEER = RougeScorer(list(NAMES), use_stemmer=True)
WORDS = ["a", "b", "c", "runs", "Running", "it's", "3.5", "x_y", "end.", "\n", "--", "<br>"]
ascii_texts = st.lists(st.sampled_from(WORDS), max_size=90).map(" ".join) | st.text(st.characters(codec="ascii"))


def one_sentence_a_line(text):
    starts = {start for start, _ in list(sentence_spans(text))[1:]}
    return "".join("\n" * (place in starts) + sign for place, sign in enumerate(text.replace("\n", " ")))


def peer_scores(prediction, reference):
    scores = PEER.score(one_sentence_a_line(reference), one_sentence_a_line(prediction))
    return [100 * scores[name].fmeasure for name in NAMES]


@settings(max_examples=400)
@given(ascii_texts, ascii_texts)
def test_ascii_text_scores_as_rouge_score_does(prediction, reference):
    assert score_text(prediction, [reference]) == pytest.approx(peer_scores(prediction, reference))


def test_swapped_sentences_tell_rouge_l_from_rouge_lsum():
    assert score_text("Cats chase mice. We like tea.", ["We like tea. Cats chase mice."])[2:] == (50, 100)


@pytest.mark.parametrize(
    "text", ["Батарея держит долго.", "Η οθόνη είναι καλή.", "电池很好。", "Très bon écran.", "बैटरी अच्छी है"]
)
def test_identical_texts_score_100_in_any_script(text):
    assert score_text(text, [text]) == (100, 100, 100, 100)


def test_words_beyond_ascii_are_compared_whole():
    assert score_text("Müller", ["Möller"])[0] == 0
    assert score_text("电池很差", ["电池很好"])[0] == 75
    assert score_text("cafe\u0301", ["café"])[0] == 100
    assert score_text("good батарея", ["good"])[0] == pytest.approx(200 / 3)


def test_a_stray_symbol_in_english_scores_as_in_the_literature():
    pair = "The weight λ is tuned well.", "The weight is tuned."
    assert score_text(pair[0], [pair[1]]) == pytest.approx(peer_scores(*pair))


def test_the_aggregate_is_the_exact_mean_and_needs_no_network(offline):
    predictions, references = ["a b", "a", "c d e"], ["a b", "b", "c"]
    metric = Rouge()
    metric.update(predictions[:1], references[:1])
    metric.update(predictions[1:], references[1:])
    assert metric.compute()["rouge1"] == statistics.mean([100, 0, 50])


def test_each_aspect_is_scored_where_the_reference_has_it_against_its_best_alternative():
    metric = Rouge()
    metric.setup(["price", "screen"])
    summary = Summary([Part("price", "fair")])
    metric.update(
        [summary] * 2,
        [Example("d", {"price": ["cheap", "fair"], "screen": "dim"}), Example("d", {"price": "no"})],
    )
    scores = metric.compute()
    assert [scores[f"{row}/rouge1"] for row in ("price", "screen", "per_aspect")] == pytest.approx([50, 0, 100 / 3])
    assert [scores[f"{row}count"] for row in ("", "price/", "screen/")] == [2, 2, 1]


def test_detection_on_paper():
    predicted = torch.tensor([[1, 1, 0], [1, 0, 0], [1, 0, 1]]).bool()
    present = torch.tensor([[1, 1, 0], [1, 1, 0], [0, 1, 0]]).bool()
    known = torch.tensor([[1, 1, 1], [1, 1, 1], [1, 1, 0]]).bool()
    scores = Detection(3)(predicted, present, known)
    assert [float(value) for value in scores.values()] == pytest.approx([75, 60, 200 / 3, 250 / 3, 200 / 3, 65])


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("mmr", [31.4319, 5.4483, 16.3196]),
        ("lexrank", [31.7422, 6.6575, 16.7200]),
        ("textrank", [32.7281, 7.3594, 17.2570]),
    ],
)
def test_the_published_mred_outputs_score_as_with_rouge_score(real_data, cli, system, expected):
    folder = real_data / "mred/summarization/extractive"
    files = folder / f"code/{system}_model/{system}_base.result", folder / "data/target/filtered_test.target"
    scores = json.loads(cli("score", *files, "--json").out)
    assert [round(scores[name], 4) for name in NAMES[:3]] == expected


def test_there_are_no_aspect_rows_unless_every_prediction_has_labels():
    metric = Rouge()
    metric.setup(["price"])
    metric.update(
        [Summary([Part("price", "fair")]), Summary([Part(None, "fair")])], [Example("d", {"price": "fair"})] * 2
    )
    assert list(metric.compute()) == [*NAMES, "count"]


@pytest.mark.parametrize(("references", "expected"), [("best", 100), ("mean", 50)])
def test_alternative_references_give_their_best_score_or_their_mean(references, expected):
    metric = Rouge(references=references)
    metric.setup(["price"])
    metric.update([Summary([Part("price", "fair")])], [Example("d", {"price": ["cheap", "fair"]})])
    assert [metric.compute()[name] for name in ("rouge1", "price/rouge1")] == [expected] * 2


def test_another_rule_for_references_is_refused():
    with pytest.raises(InputError, match="'best' or 'mean'"):
        Rouge(references="average")


def test_an_aspect_is_matched_whatever_its_case_spacing_and_accents():
    totals = RougeTotals()
    added = totals.add([Part("CAFE\u0301  bar", "warm")], [Part("café bar", "warm")])
    assert added["café bar/rouge1"] == added["per_aspect/rouge1"] == [100]
    assert totals.means()["café bar/count"] == 1


def test_length_counts_the_characters_of_a_script_without_spaces():
    scores = Length()([Summary([Part(None, "电池很好")])], [Example("d", "The battery is fine, really.")])
    assert (scores["words"], scores["reference_words"]) == (4, 5)
