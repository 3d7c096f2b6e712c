"""Which way a curve has been going lately: its last quarter against the one before."""

import math
from typing import Literal

import numpy as np

from .curves import Values, level, levels, noise

Direction = Literal["rising", "falling", "steady"]
LEAST_POINTS = 4
# With fewer, a quarter is too short to average anything, and the last three points speak.
QUARTERS_FROM = 12
STANDARD_ERRORS = 3


def direction_of(values: Values, least: float, large: float) -> Direction | None:
    """A change under `least` never counts. One under `large` must also stand out from the curve's slow swings."""
    if len(values) < LEAST_POINTS:
        return None
    if len(values) < QUARTERS_FROM:
        return _of_last_points(values, least, large)
    size = len(values) // 4
    last, single = values[-size:], noise(values[-2 * size :])
    change = level(last) - level(values[-2 * size : -size])
    within = level(last[size // 2 :]) - level(last[: size // 2])
    chance = STANDARD_ERRORS * single * math.sqrt(2 / size)
    # A sharp turn inside the last quarter is the later news.
    if size >= 6 and abs(within) > max(2 * chance, 2 * large):
        return _named(within)
    if abs(change) <= max(chance, least) or within * change <= 0:
        return "steady"
    if abs(change) > large:
        return _named(change)
    swings = 2 * noise(levels(values[-2 * size :], size // 4)) if size >= 12 else 0
    return _named(change) if abs(change) > swings and abs(within) > abs(change) / 10 else "steady"


def _of_last_points(values: Values, least: float, large: float) -> Direction:
    first, second, third = np.diff(values[-4:])
    change = second + third
    if second * third <= 0 or abs(third) <= least / 2 or abs(change) <= least:
        return "steady"
    # Two steps the same way are chance one time in three, so it takes a third, or steps larger than the others.
    earlier = float(np.median(abs(np.diff(values[:-2]))))
    return _named(change) if first * change > 0 or abs(change) > max(1.25 * earlier, 2 * large) else "steady"


def _named(change: float) -> Direction:
    return "rising" if change > 0 else "falling"
