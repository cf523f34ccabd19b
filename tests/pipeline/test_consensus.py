"""The selector alone, on sentences whose polarities and points are given."""

import numpy as np
import pytest

from aspectsum import Citation, InputError
from aspectsum.data.scored import ScoredText
from aspectsum.pipeline import Consensus
from aspectsum.pipeline.scorers.embeddings import TaggedText

SIGNS = {"positive": 1, "negative": -1, "neutral": 0, None: 0}
PRAISE = ("The bed was soft.", "positive", 0)
COMPLAINT = ("The bed had bugs.", "negative", 1)


def selected(*rows, max_words=40, documents=None):
    """Each row is a sentence, its polarity and the number of its point. By default each is a document."""
    sentences, polarities, points = zip(*rows, strict=True)
    text = TaggedText(
        sentences,
        ["beds"],
        [np.ones((1, 1))] * len(rows),
        [Citation(document, 0, 1) for document in documents or range(len(rows))],
        polarities=polarities,
        leanings=np.array([SIGNS[polarity] for polarity in polarities]),
        vectors=np.eye(8)[list(points)],
    )
    return [sentences[index] for index in Consensus(max_words).select(text, "beds", None)]


@pytest.mark.parametrize(
    ("praises", "complaints", "expected"),
    [
        (3, 1, [PRAISE, COMPLAINT]),
        (1, 3, [COMPLAINT, PRAISE]),
        (20, 1, [PRAISE]),
        (300, 3, [PRAISE, COMPLAINT]),
        (3, 300, [COMPLAINT]),
    ],
)
def test_the_majority_comes_first_and_then_a_sizeable_minority_or_a_recurring_complaint(praises, complaints, expected):
    assert selected(*[COMPLAINT] * complaints, *[PRAISE] * praises) == [row[0] for row in expected]


def test_a_complaint_recurs_only_if_several_documents_make_the_same_point():
    scattered = [(f"The bed had fault {point}.", "negative", point) for point in (1, 2, 3)]
    assert selected(*[PRAISE] * 30, *scattered) == [PRAISE[0]]
    assert selected(*[PRAISE] * 30, *[COMPLAINT] * 3, documents=[*range(30), 30, 30, 30]) == [PRAISE[0]]


def test_no_point_is_made_twice():
    rows = [PRAISE, ("A plush, yielding mattress.", "positive", 0), ("Pillows came in three sizes.", "positive", 2)]
    assert selected(*rows * 2, PRAISE) == [PRAISE[0], rows[2][0]]


def test_each_view_gets_a_sentence_however_little_room_there_is():
    assert selected(PRAISE, COMPLAINT, max_words=1) == [PRAISE[0], COMPLAINT[0]]


def test_plain_statements_are_quoted_only_where_there_is_no_opinion():
    plain = ("There was a king bed.", "neutral", 3)
    assert (selected(plain), selected(plain, plain, PRAISE)) == ([plain[0]], [PRAISE[0]])


def test_a_few_opinions_do_not_silence_a_majority_in_another_language():
    german = ("Das Bett war hart.", None, 4)
    assert german[0] in selected(PRAISE, *[german] * 5)


def test_another_scorer_is_refused():
    with pytest.raises(InputError, match="EmbeddingScorer"):
        Consensus().select(ScoredText.by_sentence(["A bed."], ["beds"], [[1]]), "beds", None)
