import pytest

from aspectsum import Example, InputError, Part, read_examples
from aspectsum.data.aspects import Aspects
from tests.toys import write_lines


def test_a_record_may_have_20_million_characters():
    half = "a" * 10_000_000
    assert len(Example([half, half], segments=[Part("a", half)]).documents) == 2
    for documents, summary in ([half, half, "a"], None), (half, {"a": [half, "a"]}):
        with pytest.raises(InputError, match="20,000,001 characters, and the limit is 20,000,000"):
            Example(documents, summary)


def test_a_request_or_a_plan_may_have_200_entries():
    assert len(Example("d", [Part("a", "x")] * 200, aspects=["a"] * 200).plan) == 200
    with pytest.raises(InputError, match="the request has 201 entries, and the limit is 200"):
        Example("d", aspects=["a"] * 201)
    with pytest.raises(InputError, match=r"201 labelled parts, and the limit is 200\. Join"):
        Example("d", [Part("a", "x")] * 201)


def test_blank_parts_are_no_request():
    assert len(Example("d", dict.fromkeys(map(str, range(999))) | {"a": "x"}).absent) == 999


def test_too_many_aspects_are_taken_for_free_text(tmp_path):
    records = [{"documents": "d", "summary": {f"{n} {'long words ' * 50}": "x"}} for n in range(1001)]
    assert len(read_examples(write_lines(tmp_path / "a.jsonl", records[:1000]))) == 1000
    with pytest.raises(InputError, match=r"1,001 different aspects.*free text") as error:
        read_examples(write_lines(tmp_path / "a.jsonl", records))
    assert len(str(error.value)) < 400


def test_the_list_of_known_aspects_stays_short():
    aspects = Aspects(f"topic {n}" for n in range(1000))
    with pytest.raises(InputError, match=r"Did you mean 'topic 777'\? .* topic 11 and 988 more\.$"):
        aspects.index("topik 777")
    with pytest.raises(InputError) as error:
        aspects.index("topic " * 100_000)
    assert len(str(error.value)) < 300
