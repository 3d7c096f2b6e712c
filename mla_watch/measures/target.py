"""The level that runs are timed to, and when each got there."""

import statistics
from collections.abc import Sequence

import numpy as np

from .curves import Curve

# The default target is this share of the best gain.
TARGET_SHARE = 0.9


def default_target(curves: Sequence[Curve], sign: int) -> float | None:
    """A round level near the best that any run reached. `sign` is -1 where lower is better."""
    runs = [sign * curve.values for curve in curves if len(curve)]
    if not runs:
        return None
    # From the usual start: one run far below the rest would put the target where all the others begin.
    start = statistics.median_high(values[0] for values in runs)
    best = max(values.max() for values in runs)
    exact = float(start + TARGET_SHARE * (best - start))
    rounded = float(f"{exact:.3g}")
    return sign * (rounded if start < rounded <= best else exact)


def steps_to(target: float, logged: Curve, best: float, window: int, sign: int) -> int | None:
    """The step at which a run reached the target and stayed there for most of a window. None if it never did.

    `window` is in steps, and `best` is the run's best mean over such a window.
    """
    steps = logged.steps
    is_there = sign * logged.values >= sign * target
    starts = np.arange(len(steps))
    ends = steps.searchsorted(steps + window)
    there_before = np.concatenate([[0], np.cumsum(is_there)])
    shares = (there_before[ends] - there_before[starts]) / (ends - starts)
    stays = is_there & (shares > 0.5)
    if sign * best < sign * target:
        # The last few points fill no window, and may be luck.
        stays &= ends < len(steps)
    elif not stays.any() and is_there.any():
        # A few high points carry its mean there.
        return int(steps[np.where(is_there, shares, 0).argmax()])
    return int(steps[stays.argmax()]) if stays.any() else None
