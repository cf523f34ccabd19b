import math

import pytest

from aspectsum.report import plots

POINTS = [(3, 2, 5), (1, 0.5, 1.5), (2, math.nan, math.nan)]


@pytest.mark.parametrize(("least", "scale"), [(0.1, "log"), (0, "symlog")])
def test_a_sweep_is_sorted_and_a_row_without_the_setting_is_level(least, scale):
    [axes] = plots.sweep("weight", [10, least, math.nan], ["a", "b", "_plain"], {"ROUGE-1": POINTS}).axes
    line, _, [errors] = axes.containers[0]
    assert (axes.get_xscale(), line.get_xydata().tolist()) == (scale, [[least, 1], [10, 3]])
    assert errors.get_segments()[1].tolist() == [[10, 2], [10, 5]]
    assert list(axes.lines[-1].get_ydata()) == [2, 2]
    assert [text.get_text() for text in axes.get_legend().texts] == ["_plain"]


def test_bars_are_grouped_by_system():
    [axes] = plots.bars(["a", "b", "c"], {"short": POINTS, "long": POINTS[::-1]}).axes
    assert [bar.get_height() for bar in sorted(axes.patches, key=lambda bar: bar.get_x())] == [3, 2, 1, 1, 2, 3]
