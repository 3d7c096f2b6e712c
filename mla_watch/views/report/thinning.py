"""Long curves in few points, with every spike still there."""

import numpy as np
from numpy.typing import NDArray

from mla_watch.measures.curves import Curve


def _starts(count: int, parts: int) -> NDArray[np.intp]:
    """The index at which each part begins, when `count` points are cut into nearly equal parts."""
    return np.unique(np.arange(parts) * count // parts)


def with_spikes(curve: Curve, parts: int) -> Curve:
    """Thins a curve to the lowest and the highest point of each part, and both ends."""
    if len(curve) <= 2 * parts:
        return curve
    starts = _starts(len(curve), parts)
    kept = {0, len(curve) - 1}
    for start, values in zip(starts, np.split(curve.values, starts[1:]), strict=True):
        kept |= {int(start + values.argmin()), int(start + values.argmax())}
    return Curve(curve.steps[sorted(kept)], curve.values[sorted(kept)])


def reduced(curve: Curve, parts: int, how: np.ufunc = np.add) -> Curve:
    """Thins a curve to one point for each part, at the part's last step.

    The point is the part's mean, or with `np.minimum` or `np.maximum` its extreme.
    """
    if len(curve) <= parts:
        return curve
    starts = _starts(len(curve), parts)
    ends = np.append(starts[1:], len(curve))
    values = how.reduceat(curve.values, starts)
    return Curve(curve.steps[ends - 1], values / (ends - starts) if how is np.add else values)
