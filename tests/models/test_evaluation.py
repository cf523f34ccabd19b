import pytest

from aspectsum import Example, Part, PointerGenerator, Summary
from aspectsum.data.aspects import Aspects
from aspectsum.models.evaluation import Evaluation, merge_metrics
from aspectsum.networks.runner import Runner
from aspectsum.pipeline.pipeline import Pipeline
from aspectsum.pipeline.steps import Writer
from tests.toys import TOPICS, prepared, topic_examples


class Copy(Writer):
    """Writes the reference. For the example named "replaced", that has taken the place of another text."""

    def __init__(self):
        self.requests = []

    def write(self, plans):
        self.requests += [plan.aspects for plan in plans]
        first = ["Nonsense." if plan.example.id == "replaced" else None for plan in plans]
        return [
            Summary([Part(part.aspect, part.text, replaces=text) for part in plan.example.summary])
            for plan, text in zip(plans, first, strict=True)
        ]


def evaluate(*chunks, plans="both", refusal=None):
    evaluation, writer = Evaluation(merge_metrics({}), "absent", None, None, plans), Copy()
    for chunk in chunks:
        evaluation.update(Pipeline(Aspects(TOPICS), writer=writer, request_refusal=refusal), chunk)
    return evaluation.scores(), writer.requests


@pytest.mark.parametrize(
    ("plans", "refusal", "counts"),
    [("both", None, (3, 4)), ("given", None, (3, 1)), ("own", None, (0, 4)), ("given", "It takes none.", (0, 4))],
)
def test_only_the_chosen_plans_are_written(plans, refusal, counts):
    scores, requests = evaluate([*topic_examples(3), Example("Text.", "No label.")], plans=plans, refusal=refusal)
    assert (scores.get("given_plan/count", 0), scores["own_plan/count"]) == counts
    assert len(requests) == sum(counts)


def test_the_unchecked_row_covers_all_examples_whichever_chunk_has_a_replacement():
    first, second, third, fourth = [example for example in topic_examples(20) if len(example.plan) == 2][:4]
    scores, requests = evaluate([first, second], [third.replace(id="replaced")], [fourth], plans="given")
    names = "rouge1", "per_aspect/rouge1", "on_aspect", "count"
    assert [scores[f"given_plan/{name}"] for name in (*names, "replaced")] == [100, 100, 1, 4, 0.25]
    assert [scores[f"given_plan/unchecked/{name}"] for name in names] == [75, 75, 0.75, 4]
    assert len(requests) == 4


def test_there_is_no_unchecked_row_if_nothing_was_replaced():
    scores, _ = evaluate(topic_examples(3))
    assert not [name for name in scores if "unchecked" in name or "replaced" in name]


def test_a_sequence_that_both_plans_have_is_decoded_once(monkeypatch):
    examples, search, decoded = [e.replace(segments=()) for e in topic_examples(4)], Runner.search, []
    model = prepared(PointerGenerator(), topic_examples(20)).eval()

    def counted(runner, encoded, sequences, *rest):
        decoded.extend((sequence.documents, sequence.request) for sequence in sequences)
        return search(runner, encoded, sequences, *rest)

    alone = model.summarize_many(examples, absent="write", max_tokens=4)
    monkeypatch.setattr(Runner, "search", counted)
    evaluation = Evaluation({}, "absent", None, None)
    evaluation.update(model.pipeline(max_tokens=4), examples)
    parts = sum(len(summary.parts) for summaries in evaluation.summaries.values() for summary in summaries)
    assert len(set(decoded)) == len(decoded) < parts
    assert [summary.parts for summary in evaluation.summaries["own_plan"]] == [summary.parts for summary in alone]
