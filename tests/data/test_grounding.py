import json
import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectsum import Citation, Example, Part, Summary
from aspectsum.data import ProductReviews, ground
from aspectsum.text.markup import plain_text
from aspectsum.text.sentences import sentences


def grounded(text, documents):
    return ground(Summary([Part("a", text)]), Example(documents)).parts[0]


def quotes(text, documents):
    return [source.quote(documents) for source in grounded(text, documents).sources]


def test_spans_count_in_the_documents_as_they_were_passed():
    documents = ["", None, " \n", "\n  Nice box.  The battery died.\n"]
    assert grounded("Its battery dies.", documents).sources == (Citation(3, 14, 31),)
    assert quotes("The battery died.", "  \ud83d\ude00 Hi. The battery died.") == ["The battery died."]


def test_spans_follow_replaced_documents():
    example = Example(["", " Old."]).replace(documents=("New.",))
    assert ground(Summary([Part("a", "New.")]), example).parts[0].sources == (Citation(0, 0, 4),)


def test_each_sentence_gets_its_own_sources():
    documents = ["The screen is dim. The box is red.", "Shipping took ages. The price is fair."]
    assert quotes("Fair prices. A dim screen.", documents) == ["The price is fair.", "The screen is dim."]


def test_a_sentence_that_fuses_two_cites_both():
    documents = ["The screen is dim. The box is red. The speakers crackle."]
    assert quotes("The screen is dim and speakers crackle.", documents) == [
        "The screen is dim.",
        "The speakers crackle.",
    ]


def test_rare_words_and_pairs_count_most():
    common = [f"Good phone number {n}." for n in range(20)]
    assert quotes("Phone good, hinge bad.", [*common, "My hinge broke."])[0] == "My hinge broke."
    assert quotes("Short battery life.", ["Life needs a battery.", "Battery life matters to me."])[0].endswith("me.")


def test_function_words_alone_are_no_source():
    assert quotes("It is in the pool.", "It is in the lobby.") == []


@given(st.lists(st.text("ab A1.!\n 好。", max_size=30), min_size=1).filter(lambda texts: "".join(texts).strip()))
def test_an_extracted_sentence_finds_itself(documents):
    for sentence in Example(documents).sentences():
        if sentences(sentence) == [sentence]:
            part = grounded(sentence, documents)
            assert ([plain_text(source.quote(documents)) for source in part.sources], part.unsupported) == (
                [sentence],
                (),
            )


def test_extracted_lines_without_stops_all_find_themselves():
    lines = ["Pros", "light", "light and cheap", "so it is", "loud", "Cons"]
    assert quotes("Pros light and cheap so it is loud Cons", "\n".join(lines)) == [lines[0], *lines[2:]]


@pytest.mark.parametrize(
    ("text", "source", "lacking"),
    [
        ("It costs 1200, or 1,300.", "Between $1,200 and 1300.00.", []),
        ("It lasts 3 hours, just 3.", "It lasts 30 hours, or 3.5, or 13, or 3,000.", ["3"]),
        ("It has 4000 mAh and 3.50 volts.", "A 4000mAh cell of 3.5V, in MAH.", []),
        ("It is 1,200 or 2.5.", "1 or 200, 2 or 5, or 25.", ["1,200", "2.5"]),
        ("See 12 and 13.", "See [12,13].", []),
        ("3 of twenty-one, and 5.", "Three of 21, and ５.", []),
        ("One lasted four days.", "It lasted five days.", ["four"]),
        ("Reviewers like Sony. Many prefer Bose's.", "my SONY is fine", ["Bose"]),
        ('"Great," I say: The end. (2) Fine.', "2", []),
        ("Use GANs, a GPU or Adam.", "A GAN on GPUs, by Adams.", ["Adam"]),
        ("BERT wins. iPhones lose.", "Nothing.", ["BERT", "iPhones"]),
        ("Ask Ann or O'Neil about the S23.", "Ask Anna about the S22.", ["Ann", "O'Neil", "S23"]),
        ("Ask O'Neil or Zoë in Москва or Київ.", "O’Neil, Zoe\u0308, МОСКВА", ["Київ"]),
    ],
)
def test_unsupported_numbers_and_names(text, source, lacking):
    assert list(grounded(text, source).unsupported) == lacking


def test_alternatives_are_grounded_and_the_original_is_left_alone():
    summary = Summary([Part("a", "It is red.")], ["b"], "x", -1.0, [Summary([Part("a", "It has 7 keys.")])])
    result = ground(summary, Example("Red box. Few keys."))
    assert (result, result.score) == (summary, -1.0)
    assert summary.parts[0].sources == ()
    assert result.to_json()["alternatives"][0]["parts"] == [
        {
            "aspect": "a",
            "text": "It has 7 keys.",
            "sources": [{"document": 0, "start": 9, "end": 18}],
            "unsupported": ["7"],
        }
    ]
    assert repr(result.parts[0]) == "Part(aspect='a', text='It is red.')"
    assert Example("d", result.parts).to_json()["summary"] == [{"aspect": "a", "text": "It is red."}]


def test_true_summaries_of_reviews_cite_their_own_aspect_and_raise_no_flag():
    right = []
    for example in ProductReviews(200):
        aspects = {segment.text: segment.aspect for segment in example.segments}
        for part in ground(Summary(list(example.summary)), example).parts:
            assert part.unsupported == ()
            right += [aspects[source.quote(example.documents)] == part.aspect for source in part.sources[:1]]
    assert len(right) > 350  # a plain verdict may share no word with its review
    assert sum(right) / len(right) > 0.95


def test_the_sources_of_aclsums_references_are_its_highlights(real_data):
    first, every = [], []
    for record in map(json.loads, (real_data / "aclsum/test.jsonl").read_text("utf-8").splitlines()):
        lines = [line for section in record["sentences"].values() for line in section]
        for aspect, text in record["summary"].items():
            marks = [mark for section in record["sentences"] for mark in record["highlights"][aspect][section]]
            hits = [marks[source.document] for source in grounded(text, lines).sources]
            first += hits[:1] or [0]
            every += hits
    assert (sum(first) / len(first), sum(every) / len(every)) == pytest.approx((0.90, 0.77), abs=0.01)


def test_time_is_linear_in_the_source():
    generator = random.Random(0)
    lines = [" ".join(f"w{generator.randrange(300)}" for _ in range(20)) + "." for _ in range(5000)]

    def seconds(count):
        example, start = Example(" ".join(lines[:count])), time.process_time()
        ground(Summary([Part("a", f"Some 7 {line}") for line in lines[:5]]), example)
        return time.process_time() - start

    assert seconds(5000) < 30 * seconds(500)
