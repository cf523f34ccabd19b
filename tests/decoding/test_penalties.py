import pytest
import torch

from aspectsum import Decoding
from aspectsum.decoding import Hypotheses
from aspectsum.decoding.penalties import NoveltyPenalty, RepeatPenalty, content_roots
from aspectsum.networks.statistics import TrainingStatistics
from aspectsum.text.content import is_like_english, plain_words

ROOTS = content_roots({2: " the", 3: " room", 4: " pool", 5: ".", 6: "Rooms", 7: "ro"})


def changes(penalty, tokens, rows):
    log_probs = torch.zeros(len(tokens), 1, 10)
    penalty(log_probs, Hypotheses(torch.tensor(tokens)[:, None], torch.tensor([6]), rows, torch.tensor([[4]])))
    return [{token: cost for token, cost in enumerate(row) if cost} for row in log_probs[:, 0].tolist()]


def test_a_content_word_costs_more_each_time_that_the_summary_has_it():
    prefix, filler = [0, 4, 0], [4]
    tokens = [[*prefix, 3, 2, 3, 9, *filler], [*prefix, 4, 5, 7, 2, *filler]]
    assert changes(RepeatPenalty(ROOTS, 1.5), tokens, torch.arange(2)) == [{3: -3}, {4: -1.5}]


def test_a_content_word_costs_nothing_if_the_rows_own_source_has_a_form_of_it():
    penalty = NoveltyPenalty(ROOTS, torch.tensor([[3, 4, 5], [9, 6, -1], [4, -1, -1]]), 2)
    assert changes(penalty, [[0] * 8] * 2, torch.tensor([1, 2])) == [{4: -2}, {3: -2, 6: -2}]


def test_high_penalties_leave_no_content_word_twice_and_none_that_the_source_lacks(trained):
    def words(**settings):
        summary = trained.summarize("I find it weak.", ["battery"] * 2, absent="write", no_repeat_ngram=0, **settings)
        return [word for word in plain_words(summary.text) if word in ("battery", "weak")]

    assert words().count("battery") > 1
    assert words(repeat_penalty=50).count("battery") <= 1
    assert "battery" not in words(novelty_penalty=50)


@pytest.mark.parametrize(
    ("statistics", "settings", "penalties"),
    [
        ({}, {}, (0, 0)),
        ({"min_relative_length": 0.8}, {}, (1, 0)),
        ({"evidence_words": 150}, {}, (0, 1.5)),
        ({"evidence_words": 150, "min_relative_length": 0.8, "writes_english": False}, {}, (0, 0)),
        ({"evidence_words": 150}, {"min_relative_length": 0.8}, (0.5, 1.5)),
        ({"evidence_words": 150, "min_relative_length": 0.8}, {"repeat_penalty": 0, "novelty_penalty": 0}, (0, 0)),
    ],
)
def test_the_penalties_follow_from_the_model_unless_they_are_set(statistics, settings, penalties):
    complete = TrainingStatistics([], **{"writes_english": True} | statistics).complete(Decoding(**settings))
    assert (complete.repeat_penalty, complete.novelty_penalty) == penalties


def test_only_english_is_taken_to_have_known_content_words(trained):
    assert trained.statistics.writes_english
    assert not is_like_english(["Das Zimmer war sauber und ruhig, und das Personal an der Rezeption sehr freundlich."])
    assert not is_like_english([])
