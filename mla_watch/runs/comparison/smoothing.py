"""Smoothing by steps, which is the same for every run."""

import numpy as np

from mla_watch.measures.curves import Curve


def smooth(curve: Curve, window_steps: int) -> Curve:
    """Each point becomes the mean of the last `window_steps`, so summary frequency does not matter."""
    if not len(curve):
        return curve
    starts = curve.steps.searchsorted(curve.steps - window_steps, side="right")
    ends = curve.steps.searchsorted(curve.steps, side="right")
    # One wild value would take all precision from a running sum, so those are added on their own.
    is_wild = abs(curve.values) > 1e6 * np.median(abs(curve.values))
    totals = np.zeros(len(curve))
    for part in (np.where(is_wild, 0, curve.values), np.where(is_wild, curve.values, 0)):
        sums = np.concatenate([[0], np.cumsum(part)])
        totals += sums[ends] - sums[starts]
    return Curve(curve.steps, totals / (ends - starts))
