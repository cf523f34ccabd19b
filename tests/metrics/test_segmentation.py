import pytest

from aspectsum import Example, Part, Summary
from aspectsum.metrics import Focus, Segmentation


def scores(predicted, gold):
    metric = Segmentation()
    metric.update(list(predicted), [[label] for label in predicted], list(gold))
    return {name: float(value) for name, value in metric.compute().items()}


def test_the_window_is_half_the_mean_gold_segment_and_counts_sentences():
    # The window is 2, so sentences i and i + 2 are compared, in 6 pairs. The gold parts the pairs 3 and 4.
    # The prediction parts the pairs 4 to 6, and has two boundaries inside pair 5.
    assert scores("aaaaabaa", "aaaabbbb") == pytest.approx(
        {"pk": 3 / 6, "window_diff": 3 / 6, "word_accuracy": 5 / 8, "sentence_accuracy": 5 / 8, "segment_ratio": 2 / 3}
    )


def test_a_window_of_two_and_a_half_rounds_up():
    # A window of 3 gives 7 pairs, of which 3 span the gold boundary. One of 2 would give 2 of 8.
    result = scores("aaaaaaaaaa", "aaaaabbbbb")
    assert (result["pk"], result["window_diff"]) == pytest.approx((3 / 7, 3 / 7))


def test_window_diff_counts_the_boundaries_in_a_window_and_pk_only_asks_for_any():
    result = scores("aaaacbbb", "aaaabbbb")
    assert (result["pk"], result["window_diff"]) == pytest.approx((1 / 6, 2 / 6))


def test_words_are_scored_by_their_own_labels():
    metric = Segmentation()
    metric.update(["a", "b"], [["a", "a", "b"], ["b"]], ["a", "b"])
    assert [float(value) for value in metric.compute().values()] == [0, 0, 0.75, 1, 1]


def test_a_document_with_one_aspect_is_not_scored():
    assert scores("ab", "aa") == {}


def test_a_part_is_on_its_aspect_only_if_it_draws_on_that_text_most():
    segments = [Part("sport", "The team won."), Part("tech", "The chip is new."), Part("news", "The vote failed.")]
    example = Example("d", aspects=["sport", "tech", "news"], segments=segments)
    summary = Summary([Part("sport", "A team won a chip."), Part("tech", "The team won."), Part("news", "The")])
    assert float(Focus()([summary], [example])["on_aspect"]) == pytest.approx(1 / 3)
