import itertools
import re
import textwrap
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aspectsum.text.sentences import sentence_spans, sentences
from aspectsum.text.words import count_words
from tests.test_docs import ROOT, run

# A bar stands where a sentence ends.
MARKED = [
    "Check-in opens at 3 p.m. every day.| We came at 11 a.m. Monday.| We left at 6 a.m.| Breakfast was over.",
    "Towels, soap, etc. were missing.| They had tea, juice, etc.| Coffee cost extra.",
    "Sgt. Pepper and Mrs. J. R. Hill met Prof. Wu on Mt. Hood.| It is on Main St.| The U.S. Army is near.",
    "Room no. 12 has 300 sq. ft. and 2 dbl. beds.| I said no.| Nobody came on Sept. 3 or Mar. 4.",
    "Wu et al. (2019) use Eq. 3, i.e. Bayes' rule.| We took plan B.| It failed.| So did I.| Luck ran out.",
    "Nice pool.|Rude staff!|Never again?|I doubt it.|the end",
    "See www.Example.Com or Booking.com, write to a.Smith@example.org, or open run.py in v1.2.3 of Node.js.",
    "the bed was soft.| the shower was cold!| would i return?| no.| we had tea etc.| it was fine",
    "It was... fine, I guess...| The bar was shut all week...|we went out.",
    'We had cake (yum!) and tea.| "Why?" he asked.| She said "Go."| We went. :)',
    "Faults: 1. The lift is slow| 2. The bar is loud.| 3. No pool",
    "1) Slow lift|\n2) Loud bar|\n- no pool|\n- no gym",
    "Cons: * slow lift| * loud bar",
    "- The view - when it cleared - was fine| - The bar was not",
    "a) The max. load is low| b) The orig. box is gone",
    "Rating: 4.| We had room 2.| It was fine.",
    "Close to the beach and the old town|\nFriendly people at the front desk|\nRooms could be cleaner",
    "close to the beach and the old town|\nfriendly people at the front desk|\nrooms could be cleaner",
    "A fine place for a weekend away|\nThe rooms are large and quiet.",
    "The model is trained end to end .|\nResults improve by 2 points .|\nwe thank them .",
    "Hi Ana,|\r\nThanks for the note.|\r\n\r\nBest|\r\nJo",
    "房间很好。|早餐很差！|「真的？」|是的",
    "कमरा साफ़ था।| खाना ठंडा था।",
    "هل الغرفة نظيفة؟| نعم.| شكرا",
    "Wir kamen am 3. Mai an, z.B. mit dem Zug.| Es war gut.",
    "the staff was kind.|would come again, see hotels.no or notes.pdf",
    "Nice room .|Bad food.| It runs on .Net and opens .txt files.",
    "部屋は３．５畳です．|朝食は普通です．",
    "So good‼| Really⁉| Yes",
    "Verdict: ✓ quiet| ✔ cheap| ✗ no lift",
    "If a<b and c>d, the <unk> token wins.",
]
LAID_OUT = {
    "<p>Good <b>bed</b>.</p><ul><li>Slow lift</li><li>Tea &amp; cake</li></ul>": "Good bed.|Slow lift|Tea & cake",
    'Quiet<BR>Cheap.<br/><br />See <a href="http://a.org/B.Html">this</a> too.': "Quiet|Cheap.|See this too.",
    "<center>Hi <o:p></o:p>there.</center>▶ Quiet ➢ Cheap": "Hi there.|Quiet|Cheap",
    r"Good.\n\nBad.\r\nSee C:\new": r"Good.|Bad.|See C:\new",
    "The kettle in our room was bro\xad\nken for days.": "The kettle in our room was broken for days.",
    "The fan dies\nafter 4 hours. It\ngets\nhot.\nBad\nslow": "The fan dies after 4 hours.|It gets hot.|Bad|slow",
    "Verdict:\nWe would go again.": "Verdict: We would go again.",
    "Pros: • quiet • cheap ● near the sea": "Pros:|quiet|cheap|near the sea",
    "Sorry\n> The kettle in our room was broken for\n> three days. Nobody came.\n>> Is all well?": (
        "Sorry|The kettle in our room was broken for three days.|Nobody came.|Is all well?"
    ),
    "- The kettle in our room was broken for\n  three days\n- Nobody came": (
        "- The kettle in our room was broken for three days|- Nobody came"
    ),
    "酒店的房间非常干净而且前台的\n服务也很好。早餐一般。": "酒店的房间非常干净而且前台的服务也很好。|早餐一般。",
}
PROSE = [
    "We flew to Lisbon in May with Dr. Costa and stayed at the Grand Palace Hotel for a well-earned rest.",
    "Our room was on floor 4.",
    "The view - when the fog lifted - was lovely, and I would pay 200 euros for it again.",
    "Breakfast was cold.",
]


@pytest.mark.parametrize("marked", MARKED)
def test_sentences_end_at_the_bars(marked):
    assert sentences(marked.replace("|", "")) == [sentence.strip() for sentence in marked.split("|")]


@pytest.mark.parametrize(("text", "expected"), LAID_OUT.items())
def test_markup_and_layout_stay_out_of_sentences(text, expected):
    assert sentences(text) == expected.split("|")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n> "])
def test_text_gives_the_same_sentences_at_any_width(newline):
    for width in range(30, 121):
        text = newline + newline.join(textwrap.wrap(" ".join(PROSE), width))
        assert sentences(text) == PROSE, width


def test_a_transcript_is_cut_into_pieces_that_open_with_a_clause():
    text = "so we got to the hotel quite late at night and nobody was at the desk to let us in " * 9
    pieces = sentences(text)
    assert " ".join(pieces) == text.strip()
    assert all(8 <= count_words(piece) <= 25 and piece.startswith(("so ", "and ")) for piece in pieces)
    assert max(map(count_words, sentences("房间很好早餐很差" * 40))) == 50


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*'.!?。"( \n\r\x1c:-', "\n\n", "1. ", "2) ", "The", "dr", "x " * 30, "好"])).map("".join)
)
def test_spans_are_in_order_and_trimmed_and_lose_nothing(text):
    spans = list(sentence_spans(text))
    assert all(one[1] <= other[0] for one, other in itertools.pairwise(spans))
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


def test_markup_alone_is_still_one_sentence():
    assert sentences(" <br> ") == ["<br>"]


@pytest.mark.parametrize(
    "unit", [".", ". ", " ", "a.", "a", "\n", "a\n", "> ", "<a b=", "<!--", "1. ", "e.g. ", '."', "好", "&", "! ", "-"]
)
def test_time_is_linear_on_degenerate_text(unit):
    def seconds(count):
        start = time.process_time()
        sentences(f"It is the\nend {unit * count} x")
        return time.process_time() - start

    assert seconds(20_000) < 30 * seconds(2_000) + 0.05


def boundary_f1(folder, split, splitter=sentences):
    """Each meta-review is joined again, with a line break where it had one. A boundary is a count of letters."""

    def boundaries(pieces):
        *ends, last = itertools.accumulate(len(re.sub(r"[\W_]", "", piece)) for piece in pieces)
        return set(ends) - {0, last}

    rows = (folder / f"mred/classification/data/{split}.txt").read_text("utf-8").splitlines()
    right = total = 0
    for _, paper in itertools.groupby((row.split("\t") for row in rows if row), key=lambda row: row[0]):
        labelled = [row[1].replace("<sep>", "\n") for row in paper]
        wanted, found = boundaries(labelled), boundaries(splitter(" ".join(labelled)))
        right, total = right + len(wanted & found), total + len(wanted) + len(found)
    return 200 * right / total


def test_the_boundaries_of_mreds_labelled_sentences_are_found(real_data):
    assert boundary_f1(real_data, "test") >= 97.9


def test_the_manuals_example():
    assert len(run(ROOT / "docs/sentences.md")["found"]) == 3
