"""Seeded 95% intervals and paired tests, over examples and over training seeds. This module does not import torch.

A draw is a bootstrap resample of the examples, scored with the mean over the seeds, plus the error of that mean.
Resampling three seeds would understate that error by far, so it is drawn from Student's t.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

_DRAWS = 2000

#: For each score and example, the values that go into the score's mean: one, or one for each aspect.
Values = dict[str, list[list[float]]]


@dataclass
class Sample:
    """One score of one system.

    Attributes:
        values: (seeds, examples), each example's summed scores. A score of a whole split is one such example.
        counts: (examples,), how many scores each sum holds: one, or one for each aspect.
    """

    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, values: Sequence[Sequence[float]]) -> "Sample":
        """From one seed's values for each example."""
        return cls(np.array([list(map(sum, values))], dtype=float), np.array(list(map(len, values))))

    @property
    def by_seed(self) -> np.ndarray:
        return self.values.sum(axis=1) / self.counts.sum()

    @property
    def mean(self) -> float:
        return float(self.by_seed.mean())


def interval(sample: Sample) -> tuple[float, float] | None:
    """None for a single number, which has no spread."""
    if sample.values.size < 2:
        return None
    draws = _resampled(sample.values.mean(axis=0), sample.counts) + _seed_errors(sample.by_seed, stream=1)
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def margin(sample: Sample) -> float:
    """Half of the 95% interval over two or more examples, by Student's t. With few, a bootstrap's is too narrow."""
    residuals = (sample.values.mean(axis=0) - sample.mean * sample.counts)[sample.counts > 0]
    error = residuals.std(ddof=1) * np.sqrt(len(residuals)) / sample.counts.sum()
    return float(stdtrit(len(residuals) - 1, 0.975) * error)


def paired_p(sample: Sample, baseline: Sample, same_seeds: bool) -> float:
    """The two-sided p-value of the difference between two systems on the same examples. It is at least 0.001."""
    draws = _resampled(sample.values.mean(axis=0) - baseline.values.mean(axis=0), sample.counts)
    if same_seeds:
        draws += _seed_errors(sample.by_seed - baseline.by_seed, stream=1)
    else:
        draws += _seed_errors(sample.by_seed, stream=1) - _seed_errors(baseline.by_seed, stream=2)
    beyond = min(np.sum(draws <= 0), np.sum(draws >= 0))
    return min(1.0, float(2 * (beyond + 1) / _DRAWS))


def _resampled(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    values, counts = values[counts > 0], counts[counts > 0]
    generator = np.random.default_rng(0)
    picks = (generator.integers(len(values), size=len(values)) for _ in range(_DRAWS))
    return np.array([values[picked].sum() / counts[picked].sum() for picked in picks])


def _seed_errors(means: np.ndarray, stream: int) -> np.ndarray:
    if len(means) < 2:
        return np.zeros(_DRAWS)
    quantiles = stdtrit(len(means) - 1, np.linspace(0, 1, _DRAWS + 2)[1:-1])  # evenly spaced, so the tails are exact
    return np.random.default_rng(stream).permutation(quantiles) * means.std(ddof=1) / np.sqrt(len(means))
