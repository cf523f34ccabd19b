import random

import pytest

from aspectsum import Example, Part, Summary
from aspectsum.metrics import Structure, structure
from aspectsum.metrics.structure import score_structure
from tests.toys import topic_examples

SPORT, TECH, FOOD = "Goal match team.", "Chip cable phone.", "Soup bread salt."


def scores(summaries, examples):
    metric = Structure()
    metric.update(summaries[:7], examples[:7])
    metric.update(summaries[7:], examples[7:])
    return {name: float(value) for name, value in metric.compute().items()}


def copies(examples):
    return [Summary(list(example.summary)) for example in examples]


@pytest.mark.parametrize(
    ("written", "score"),
    [([SPORT, TECH, FOOD], 1), ([SPORT, FOOD], 2 / 3), ([FOOD, TECH, SPORT], 1 / 3), ([SPORT] * 6, 1 / 6), ([], 0)],
)
def test_the_edit_distance_is_divided_by_the_longer_sequence(written, score):
    others = [example.summary for example in topic_examples(40)]
    reference = [Part("sport", SPORT), Part("tech", TECH), Part("food", FOOD)]
    assert score_structure([" ".join(written), *[""] * 40], [reference, *others])[0] == pytest.approx(score)


def test_the_models_own_labels_count_for_nothing():
    examples = topic_examples(40)
    mislabelled = [Summary([Part("food", part.text) for part in example.summary]) for example in examples]
    assert scores(mislabelled, examples) == {"structure": 1, "reference_structure": 1}
    claimed = [Summary([Part(part.aspect, SPORT) for part in example.summary]) for example in examples]
    assert scores(claimed, examples)["structure"] < 0.5


def test_no_summary_is_judged_by_a_classifier_that_saw_its_reference_or_a_repeat_of_it():
    generator = random.Random(0)
    examples = [Example("Text.", {generator.choice("ab"): f"Word{number}."}) for number in range(100)] * 2
    assert scores(copies(examples), examples)["reference_structure"] < 0.7  # by heart, it would be 1
    assert scores(copies(examples[::-1]), examples[::-1]) == pytest.approx(scores(copies(examples), examples))


@pytest.mark.parametrize(
    "summaries",
    [[{"a": f"One {n}.", "b": "Two."} for n in range(19)], [{"a": f"One {n}."} for n in range(30)], ["Plain."] * 30],
    ids=["few", "one aspect", "no labels"],
)
def test_too_little_to_learn_from_gives_no_score(summaries):
    examples = [Example("Text.", summary) for summary in summaries]
    assert scores(copies(examples), examples) == {}


def test_an_aspect_that_occurs_once_and_an_unlabelled_example():
    examples = [Example("Text.", {"a" if n else "b": f"One {n}."}) for n in range(20)] + [Example("Text.", "Plain.")]
    assert scores(copies(examples), examples)["structure"] == pytest.approx(19 / 20)


def test_two_plans_share_their_classifiers(monkeypatch):
    fit, fitted = structure._fit, []
    monkeypatch.setattr(structure, "_fit", lambda pairs: fitted.append(pairs) or fit(pairs))
    examples = topic_examples(30, seed=5)
    scores(copies(examples), examples)
    scores(copies(examples[::-1]), examples)
    assert len(fitted) == 5
