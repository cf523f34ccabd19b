"""Each aspect's score along the source, as SVG paths (Frermann and Klementiev, figure 1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aspectsum.data.scored import ScoredText

_MOST_POINTS = 300


@dataclass
class Chart:
    """One curve for each aspect, on a common scale. x counts words, and y runs from 100 at a score of 0 up to 0.

    Attributes:
        offsets: The words before each sentence, and last the number of all.
        top: The score at y = 0.
    """

    curves: dict[str, str]
    offsets: list[int]
    top: float

    @classmethod
    def of(cls, text: ScoredText) -> Self:
        """In a long text, a point is the mean of a stretch of words."""
        scores = np.concatenate(text.scores)  # (words, aspects)
        edges = np.linspace(0, len(scores), min(len(scores), _MOST_POINTS) + 1).round().astype(int)
        means = np.add.reduceat(scores, edges[:-1]) / np.diff(edges)[:, None]
        top = float(means.max())
        xs = [0, *(edges[:-1] + edges[1:]) / 2, len(scores)]
        ys = np.pad(100 - 100 * means / (top or 1), ((1, 1), (0, 0)), mode="edge")
        curves = {
            aspect: " ".join(f"{x:.1f},{y:.0f}" for x, y in zip(xs, curve, strict=True))
            for aspect, curve in zip(text.aspects, ys.T.tolist(), strict=True)
        }
        return cls(curves, np.cumsum([0, *map(len, text.scores)]).tolist(), top)
