import itertools
import random
from statistics import fmean

import pytest

from aspectsum import Example, Part, Summary
from aspectsum.metrics import Controls, Rouge, compare_with_controls, controls
from aspectsum.metrics.controls import cases_of, control_values, fixed_texts, mean_scores, wrong_inputs
from aspectsum.metrics.fixed_text import FixedText
from aspectsum.metrics.rouge import score_text
from tests.toys import toy_examples


def given(examples):
    return [example.replace(aspects=example.plan) for example in examples]


def copies(examples):
    return [Summary(list(example.summary)) for example in examples]


def scores(summaries, examples, references="best"):
    return mean_scores(control_values(cases_of(summaries, examples), references))


def numbered(plans):
    """Each part's text tells its aspect, its example and its place."""
    return [
        Example(f"Source {n}.", [Part(aspect, f"{aspect} {n} {place}") for place, aspect in enumerate(plan)])
        for n, plan in enumerate(plans)
    ]


def test_specific_is_rouge1_less_that_against_all_other_references():
    generator = random.Random(0)
    texts = [[" ".join(generator.sample("abcdefghij", 4)) for _ in range(3)] for _ in range(7)]
    examples = given(Example(f"Source {n}.", {"x": row[1:]}) for n, row in enumerate(texts))
    summaries = [Summary([Part("x", row[0])]) for row in texts]
    right = fmean(score_text(row[0], row[1:], "mean")[0] for row in texts)
    wrong = fmean(score_text(one[0], other[1:], "mean")[0] for one, other in itertools.permutations(texts, 2))
    metric = Controls()
    metric.follow({"rouge": Rouge("mean")})
    metric.update(summaries[:3], examples[:3])
    metric.update(summaries[3:], examples[3:])
    found = {name: float(value) for name, value in metric.compute().items()}
    assert (found["wrong_input/rouge1"], found["per_aspect/specific"]) == pytest.approx((wrong, right - wrong))


def test_a_model_that_ignores_its_input_is_not_specific_however_the_plans_differ():
    examples = given(toy_examples(40))
    summaries = [Summary([Part(aspect, f"The {aspect} is fair.") for aspect in e.plan]) for e in examples]
    found = scores(summaries, examples)
    assert (found["specific"], found["per_aspect/specific"]) == (0, 0)
    assert scores(copies(examples), examples)["per_aspect/specific"] == pytest.approx(
        12.5, abs=2
    )  # half of 1 word in 4


def test_the_wrong_input_follows_the_request_with_other_inputs_parts():
    examples = given(numbered(["aab", "ba", "aa", "abbc"]))
    rounds = list(wrong_inputs(cases_of(copies(examples), examples)))
    for n, (example, summaries) in enumerate(zip(examples, rounds, strict=True)):
        assert len(summaries) == 3
        for parts in summaries:
            assert tuple(part.aspect for part in parts) == example.plan
            assert all(part.text.split()[1] != str(n) for part in parts)
            assert all(part.text[0] == part.aspect for part in parts if part.aspect != "c")
    assert {parts[1].text for parts in rounds[0]} == {"a 2 1"}  # the only other second part on "a"


def test_with_no_request_the_wrong_input_is_another_whole_summary():
    examples = numbered(["ab", "c"])
    first, second = copies(examples)
    assert list(wrong_inputs(cases_of([first, second], examples))) == [[second.parts], [first.parts]]


def test_no_control_draws_on_an_example_with_the_same_documents():
    examples = given(Example(f"Source {n // 2}.", {"x": f"Word{n // 2}."}) for n in range(12))
    found = scores(copies(examples), examples)
    assert (found["fixed_text/rouge1"], found["wrong_input/rouge1"]) == (0, 0)
    assert scores(copies(examples[:2]), examples[:2]) == {}


def test_the_order_of_the_examples_changes_nothing():
    examples = given(toy_examples(45))
    assert scores(copies(examples[::-1]), examples[::-1]) == pytest.approx(scores(copies(examples), examples))


def test_summaries_without_labels_have_no_control_per_aspect():
    examples = given(toy_examples(6))
    found = scores([Summary([Part(None, summary.text)]) for summary in copies(examples)], examples)
    assert found["specific"] > 0
    assert not [name for name in found if "per_aspect" in name]


def test_the_comparisons_do_not_grow_faster_than_the_split():
    examples = given(numbered(["a"] * 700))
    assert {len(summaries) for summaries in wrong_inputs(cases_of(copies(examples), examples))} == {1}


def test_the_fixed_text_joins_what_the_references_share():
    texts = ["Clean rooms. Rats.", "Clean rooms. Kind staff.", "Kind staff. Fire."]
    fixed = FixedText([[Part("x", text)] for text in texts])
    assert {*fixed.write(["x"])[0].text.split()} == {"Clean", "rooms.", "Kind", "staff."}
    assert fixed.write(["unknown"])[0].text == fixed.write(["x"])[0].text == fixed.write([])[0].text


def test_the_fixed_text_says_something_new_when_an_aspect_is_asked_for_again():
    fixed = FixedText([[Part("x", "Good idea here."), Part("x", "Weak proof.")]] * 2)
    assert [part.text for part in fixed.write("xxx")] == ["Good idea here.", "Weak proof.", ""]


@pytest.mark.parametrize(("text", "score"), [("房间很干净。", 100), ("...", 0)])
def test_the_fixed_text_in_any_script_or_none(text, score):
    examples = given(Example(f"Source {n}.", {"x": text}) for n in range(3))
    assert scores(copies(examples), examples)["fixed_text/rouge1"] == score


def test_the_training_references_may_spell_an_aspect_otherwise():
    cases = cases_of([Summary([])], given([Example("One.", {"rooms": "Any."})]))
    training = [Example("Two.", {"food": "Hot soup.", "Rooms": "Big bed."})]
    assert list(fixed_texts(cases, training)) == [[[Part("rooms", "Big bed.")]]]


def test_a_margin_is_students_interval_of_the_gains():
    found = mean_scores({"fixed_text/gain": [[1], [2], [3], [4], [5]], "wrong_input/gain": [[1], [2]]})
    assert found == pytest.approx({"fixed_text/gain": 3, "fixed_text/margin": 1.963, "wrong_input/gain": 1.5}, abs=1e-3)
    assert [controls.verdict(found, f"{name}/") for name in controls.CONTROLS] == ["better", "not clearly better"]


def test_only_a_model_that_is_clearly_ahead_gets_no_warning():
    examples, training = toy_examples(24, seed=1), toy_examples(50)
    perfect = compare_with_controls(examples, copies(examples), training)
    assert (perfect.model, perfect.warning) == (100, None)
    assert 75 < perfect.fixed_text < 100

    blind = [Summary([Part(aspect, f"The {aspect} is.") for aspect in example.plan]) for example in examples]
    assert "no better with the right input" in compare_with_controls(examples, blind, training).warning
    terse = [Summary([Part(part.aspect, part.text.split()[-1]) for part in e.summary]) for e in examples]
    assert "no better than the fixed text" in compare_with_controls(examples, terse, training).warning


@pytest.mark.parametrize("count", [1, 2])
def test_a_tiny_sample_is_called_too_small(count):
    examples = toy_examples(count, seed=1)
    found = compare_with_controls(examples, copies(examples), toy_examples(20))
    assert "too few examples" in found.warning
    assert (found.wrong_input is None) == (count == 1)
