"""Which way a curve has been going lately: its last quarter against the one before."""

import math
from typing import Literal

import numpy as np

from .curves import STANDARD_ERRORS, Values, level, levels, noise

Direction = Literal["rising", "falling", "steady"]
# Three steps are the fewest that show a way.
LEAST_FOR_A_DIRECTION = 4
# With fewer, a quarter is too short to average anything, and the last three points speak.
QUARTERS_FROM = 12
# A quarter needs this many points to show a turn inside it, and this many to show slow swings.
TURNS_FROM, SWINGS_FROM = 6, 12
# Half a quarter, or two steps, say less than a quarter, so their change must be this many times as clear.
SHARP = 2
# A small change must be this many times the slow swings, and this share of it must come in the last quarter.
OVER_SWINGS, STILL_GOING = 2, 0.1
# A large step is this many times the usual one.
OVER_USUAL_STEP = 1.25


def direction_of(values: Values, least: float, large: float) -> Direction | None:
    """A change under `least` never counts. One under `large` must also stand out from the curve's slow swings."""
    if len(values) < LEAST_FOR_A_DIRECTION:
        return None
    if len(values) < QUARTERS_FROM:
        return _of_last_points(values, least, large)
    size = len(values) // 4
    last, single = values[-size:], noise(values[-2 * size :])
    change = level(last) - level(values[-2 * size : -size])
    within = level(last[size // 2 :]) - level(last[: size // 2])
    chance = STANDARD_ERRORS * single * math.sqrt(2 / size)
    # A sharp turn inside the last quarter is the later news.
    if size >= TURNS_FROM and abs(within) > SHARP * max(chance, large):
        return _named(within)
    if abs(change) <= max(chance, least) or within * change <= 0:
        return "steady"
    if abs(change) > large:
        return _named(change)
    swings = OVER_SWINGS * noise(levels(values[-2 * size :], size // 4)) if size >= SWINGS_FROM else 0
    return _named(change) if abs(change) > swings and abs(within) > STILL_GOING * abs(change) else "steady"


def _of_last_points(values: Values, least: float, large: float) -> Direction:
    first, second, third = np.diff(values[-4:])
    change = second + third
    if second * third <= 0 or abs(third) <= least / 2 or abs(change) <= least:
        return "steady"
    # Two steps the same way are chance one time in three, so it takes a third, or steps larger than the others.
    earlier = float(np.median(abs(np.diff(values[:-2]))))
    return (
        _named(change)
        if first * change > 0 or abs(change) > max(OVER_USUAL_STEP * earlier, SHARP * large)
        else "steady"
    )


def _named(change: float) -> Direction:
    return "rising" if change > 0 else "falling"
