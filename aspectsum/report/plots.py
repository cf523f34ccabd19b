"""Scores with their intervals, as pictures. This module needs the `plots` extra."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aspectsum.data.tables.writing import staged

#: A mean and the two ends of its interval. What is not known is NaN.
Point = tuple[float, float, float]


def sweep(setting: str, values: Sequence[float], names: Sequence[str], series: Mapping[str, Sequence[Point]]) -> Figure:
    """A panel for each score, against `setting` on a logarithmic axis, which has a place for 0.

    Args:
        values: Each system's value of the setting. One with NaN is a level line, labelled from `names`.
        series: For each score, each system's point.
    """
    figure = Figure(figsize=(4.5 * len(series), 3.5), layout="constrained")
    swept = sorted((index for index, value in enumerate(values) if not math.isnan(value)), key=values.__getitem__)
    levels = [index for index in range(len(values)) if index not in swept]
    for axes, (score, points) in zip(figure.subplots(1, len(series), squeeze=False)[0], series.items(), strict=True):
        if all(values[index] > 0 for index in swept):
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=min((abs(values[i]) for i in swept if values[i]), default=1))
        means, errors = _means_and_errors([points[index] for index in swept])
        axes.errorbar([values[index] for index in swept], means, errors, marker="o", capsize=3)
        lines = []
        for color, index in enumerate(levels, start=1):
            lines.append(axes.axhline(points[index][0], color=f"C{color}", linestyle="--"))
            axes.axhspan(*points[index][1:], color=f"C{color}", alpha=0.12, linewidth=0)
        axes.set(xlabel=_literal(setting), ylabel=_literal(score))
        _finish(axes, lines, [names[index] for index in levels])
    return figure


def bars(names: Sequence[str], series: Mapping[str, Sequence[Point]]) -> Figure:
    """A group for each system in `names`, with a bar from each of `series`."""
    figure = Figure(figsize=(max(5, 1 + len(names) * (0.6 + 0.25 * len(series))), 3.5), layout="constrained")
    axes = figure.subplots()
    centres, width, drawn = np.arange(len(names)), 0.8 / len(series), []
    for number, points in enumerate(series.values()):
        means, errors = _means_and_errors(points)
        drawn.append(axes.bar(centres - 0.4 + (number + 0.5) * width, means, width, yerr=errors, capsize=2))
    axes.set_xticks(centres, map(_literal, names))
    _finish(axes, drawn, list(series))
    return figure


def save(figure: Figure, path: Path) -> None:
    with staged(path) as draft:
        figure.savefig(draft, format=path.suffix[1:], dpi=150)


def _means_and_errors(points: Sequence[Point]) -> tuple[np.ndarray, np.ndarray]:
    means, lows, highs = np.reshape(points, (-1, 3)).T
    return means, np.abs([means - lows, highs - means])


def _finish(axes: Axes, drawn: Sequence[Any], labels: Sequence[str]) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    if labels:
        axes.legend(drawn, map(_literal, labels), loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False)


def _literal(text: str) -> str:
    """matplotlib reads what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")
