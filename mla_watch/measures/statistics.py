"""Statistics on one score a run. Pure functions of arrays, with a fixed seed.

SciPy is imported in each function that needs it, as it is slow to load.
"""

import math
from collections.abc import Sequence

import numpy as np

RESAMPLES = 5000
SEED = 0
# Intervals and tests are at 95%.
LEVEL = 0.05
# With fewer runs on either side, no lead is called real.
LEAST_RUNS = 3


def interquartile_mean(scores: Sequence[float]) -> float:
    """The mean of the middle half, which one lucky or broken run cannot move."""
    from scipy import stats

    return float(stats.trim_mean(scores, 0.25))


def bootstrap_interval(scores: Sequence[float]) -> tuple[float, float]:
    """The 95% percentile interval of the interquartile mean, resampling runs."""
    from scipy import stats

    with np.errstate(all="ignore"):
        low, high = stats.bootstrap(
            [sorted(scores)],
            lambda resamples, axis: stats.trim_mean(resamples, 0.25, axis),
            n_resamples=RESAMPLES,
            confidence_level=1 - LEVEL,
            method="percentile",
            random_state=np.random.default_rng(SEED),
        ).confidence_interval
    return float(low), float(high)


def probability_of_improvement(scores: Sequence[float], others: Sequence[float]) -> float:
    """The chance that one of these runs beats one of the others. A tie counts half."""
    return float((np.sign(np.subtract.outer(scores, others)).mean() + 1) / 2)


def beats(scores: Sequence[float], others: Sequence[float]) -> bool:
    """Whether the runs with `scores` lead the `others` by more than seeds explain, by a two-sided test at 5%.

    Bootstrap intervals are too narrow with a handful of runs, so they describe and do not decide.
    """
    from scipy import stats

    chance = probability_of_improvement(scores, others)
    if min(len(scores), len(others)) < LEAST_RUNS or chance <= 0.5:
        return False
    if 2 / math.comb(len(scores) + len(others), len(scores)) <= LEVEL:
        return bool(stats.mannwhitneyu(scores, others).pvalue <= LEVEL)
    # With so few runs no ranking is rare enough, so the size of the gap has to count too.
    if chance != 1:
        return False
    with np.errstate(all="ignore"):
        welch = stats.ttest_ind_from_stats(*_moments(scores), *_moments(others), equal_var=False)
    return bool(welch.pvalue <= LEVEL)


def _moments(scores: Sequence[float]) -> tuple[float, float, int]:
    """The mean, standard deviation and count. The deviation is never quite 0, where the test has no answer."""
    return float(np.mean(scores)), float(np.std(scores, ddof=1)) + 1e-150, len(scores)
