import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspectsum import Example, PointerGenerator
from aspectsum.baselines import Twag
from aspectsum.models.pointer.codec import WordCodec
from aspectsum.models.pointer.vocabulary import UNKNOWN, Vocabulary
from aspectsum.text.words import _ANY_WORD, split_words
from tests.toys import prepared

TRAINING = "The firm (and the bank) said: it is the best in London, at $5. A well-known bank is in London. So it is."
CODEC = WordCodec(Vocabulary.from_json(Vocabulary.from_examples([Example(TRAINING)], 100, 1).to_json()), 500)


def rewritten(source, summary):
    read = CODEC.read([source])
    return read.decode(read.encode(summary)[0].tolist())


@pytest.mark.parametrize(
    "text",
    [
        "Dr. O'Neil's iPhone 6s (e.g. the 3.5-inch one) cost £1,200/year.",
        '"It is U.S.-made," said McCoy – twice…',
        "Батарея держит долго, très bien.",
        "电池很好。屏幕很暗。",
        "A </s> <unk> ==> | stays.",
    ],
)
def test_copied_text_comes_out_as_it_went_in(text):
    assert rewritten(f"Before. {text} After.", text) == text


def test_a_copied_name_keeps_its_case_and_spacing_among_generated_words():
    assert (
        rewritten("We met Dr. O'Neil's dog.", "it is dr. o'neil's, the firm said.")
        == "It is Dr. O'Neil's, the firm said."
    )


def test_generated_words_are_written_as_in_training():
    summary = "the bank ( the firm ) is well - known in london . it is $ 5 ."
    assert rewritten("Nothing", summary) == "The bank (the firm) is well-known in London. It is $5."


def test_a_capital_that_came_from_the_start_of_a_sentence_is_not_copied():
    assert rewritten("The bank fell. We met Bank staff.", "so the bank fell") == "So the bank fell"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Note: Bank firm is well.", "So bank firm is"),
        ("The Bank Firm Is Well Known", "So bank firm is"),
        ("THE BANK FIRM IS WELL KNOWN", "So bank firm is"),
        ("1. Bank firm is well.", "So bank firm is"),
        ("They said that Best Bank Firm is closed.", "So bank firm is"),
        ("They said that Bank Firm is closed.", "So Bank Firm is"),
        ("Bank Firm is closed today.", "So Bank Firm is"),
    ],
)
def test_common_words_keep_their_capitals_only_as_a_whole_name(source, expected):
    assert rewritten(source, "so bank firm is") == expected


def test_a_words_usual_spelling_is_not_that_at_the_start_of_a_sentence():
    vocabulary = Vocabulary.from_examples([Example("Guests left. Guests came. The guests met Ana.")], 100, 1)
    assert {"guests", "Ana"} <= {spelling.text for spelling in vocabulary.spellings.values()}


@pytest.mark.parametrize("family", [PointerGenerator, Twag])
def test_a_name_that_one_input_repeats_stays_out_of_the_vocabulary(family):
    documents = ["Ilka was kind.", "We thank Ilka."]
    examples = [Example(documents, {aspect: "Praise for Ilka."}) for aspect in "ab"]
    known = prepared(
        family(), [*examples, Example("Bo was kind.", {"a": "Fine."})]
    ).example_encoder.codec.vocabulary.ids
    assert {"ilka", "bo", "kind", "praise"} & known.keys() == {"kind", "praise"}


def test_markup_is_not_read():
    source = CODEC.read(["So it is<br />the <b>best</b> firm."])
    assert source.decode(source.tokens(()).tolist()) == "So it is the best firm."
    assert len(prepared(PointerGenerator()).segment(["<br>", "So it is."])) == 2


def test_a_word_spelled_like_an_aspect_is_another_row():
    model = prepared(PointerGenerator())
    assert model.example_encoder.codec.read(["price"]).tokens(())[0] < model.network.words
    assert model.network.embedding.num_embeddings == model.network.words + len(model.aspects)


def test_the_unknown_token_is_never_written():
    model = prepared(PointerGenerator(), [Example("x y", {"a": "x y"})])
    model.network.generator.bias.data[UNKNOWN] = 30
    assert set(model.summarize("y Zed", "a").text.lower().split()) <= {"x", "y", "zed"}


@given(st.text(st.characters(codec="ascii")))
def test_the_fast_word_pattern_agrees_with_the_general_one(text):
    assert split_words(text) == _ANY_WORD.findall(text)


@given(st.text(min_size=1).filter(str.strip))
def test_any_text_is_copied_sign_for_sign(text):
    [text] = Example(text).documents
    assert rewritten(text, text).upper().lower().split() == text.upper().lower().split()
