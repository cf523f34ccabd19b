import numpy as np
import pytest
import scipy.stats

from aspectsum.metrics.statistics import Sample, interval, paired_p

NOISE = np.random.default_rng(7).normal(size=(2, 200))


def sample(*seeds):
    return Sample(np.array(seeds, dtype=float), np.ones(len(seeds[0])))


def test_one_seed_gives_the_interval_of_the_examples_and_always_the_same():
    expected = scipy.stats.ttest_1samp(NOISE[0], 0).confidence_interval()
    assert interval(sample(NOISE[0])) == pytest.approx(expected, abs=0.015)
    assert interval(sample(NOISE[0])) == interval(sample(NOISE[0]))


def test_a_score_of_the_whole_split_gets_students_interval_over_the_seeds():
    half = 4.303 / 3**0.5
    assert interval(sample([1], [2], [3])) == pytest.approx((2 - half, 2 + half), abs=0.03)
    assert interval(sample([1])) is None


def test_an_example_counts_once_for_each_of_its_aspects():
    weighted = Sample(np.array([[30.0, 0.0, 50.0]]), np.array([3, 0, 1]))
    assert (weighted.mean, interval(weighted)) == (20, (10, 50))


def test_pairing_finds_a_gain_that_is_far_smaller_than_the_spread():
    baseline, better = sample(10 * NOISE[0]), sample(10 * NOISE[0] + 0.1 * NOISE[1] + 0.1)
    assert paired_p(better, baseline, same_seeds=True) == paired_p(baseline, better, same_seeds=True) == 0.001
    assert paired_p(baseline, baseline, same_seeds=True) == 1


def test_the_p_value_agrees_with_a_paired_t_test():
    gain = NOISE[1] - NOISE[1].mean() + 0.12
    expected = scipy.stats.ttest_1samp(gain, 0).pvalue
    assert paired_p(sample(NOISE[0] + gain), sample(NOISE[0]), same_seeds=True) == pytest.approx(expected, abs=0.02)


def test_a_gain_that_one_lucky_seed_makes_is_not_significant():
    baseline = sample(NOISE[0])
    assert paired_p(sample(*(NOISE[0] + gain for gain in (0, 0, 3))), baseline, same_seeds=False) > 0.3
    assert paired_p(sample(*(NOISE[0] + gain for gain in (0.9, 1, 1.1))), baseline, same_seeds=False) < 0.01
