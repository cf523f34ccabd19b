import pytest

from aspectsum.text.clauses import clause_spans, join_quotations


@pytest.mark.parametrize(
    "marked",
    [
        "[The food was great] but [the service was slow.]",
        "[The food was great] and [the service was slow.]",
        "[The bed was soft], [our shower was cold]; [nobody came.]",
        "[Although the room was tiny], [we slept well.]",
        "[We slept well], even though [it was noisy.]",
        "[Das Essen war gut], aber [der Service war langsam.]",
        "[房间很干净]，但是[服务很慢。]",
        "[The room was small but clean.]",
        "[The staff and the manager were kind.]",
        "[We have nothing but praise for them.]",
        "[It is not only cheap but also good.]",
        "[A fine dinner (a bit dear, but worth it) in a quiet room.]",
        "[But we came back.]",
    ],
)
def test_a_sentence_is_cut_only_where_it_turns(marked):
    sentence = marked.replace("[", "").replace("]", "")
    expected = [piece.partition("]")[0] for piece in marked.split("[")[1:]]
    assert [sentence[start:end] for start, end in clause_spans(sentence)] == expected


@pytest.mark.parametrize("first", ["Fine.", 'They said "no!"', "Loved it! :)", "it broke . ''", "很好。"])
def test_a_closed_sentence_is_followed_by_a_space_alone(first):
    assert join_quotations([first, "Cold soup"]) == f"{first} Cold soup"


@pytest.mark.parametrize("first", ["The food was great", "Rated 4.5", "Great 👍", "很好"])
def test_a_quotation_with_no_stop_is_marked_off_from_the_next(first):
    assert join_quotations([first, "Cold soup"]) == f"{first} … Cold soup"
