from aspectsum import Part, Summary
from aspectsum.cli.printing import score_table, summary_lines


def test_scores_from_0_to_1_get_three_decimals():
    scores = {f"own_plan/{name}": 2 / 3 for name in ("rouge1", "structure", "reference_structure", "on_aspect")}
    assert score_table(scores).split()[-4:] == ["0.67", "0.667", "0.667", "0.667"]


def test_a_parts_line_shows_what_is_unsupported():
    summary = Summary([Part("price", "It costs 30.", unsupported=("30",))], ["screen"])
    assert summary_lines(summary) == "price: It costs 30. [not in the source: 30]\nNot in the documents: screen"
