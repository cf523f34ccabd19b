from aspectsum.cli.score import score_table


def test_scores_from_0_to_1_get_three_decimals():
    scores = {f"own_plan/{name}": 2 / 3 for name in ("rouge1", "structure", "reference_structure", "on_aspect")}
    assert score_table(scores).split()[-4:] == ["0.67", "0.667", "0.667", "0.667"]
