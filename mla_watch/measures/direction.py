"""Which way a curve has been going: lately, by its last quarter against the one before, or slowly over a long way."""

import math
from statistics import median
from typing import Literal

import numpy as np

from .curves import STANDARD_ERRORS, Values, differences, level, levels, noise

Direction = Literal["rising", "falling", "steady"]

# Three steps are the fewest that show a way.
LEAST_FOR_A_DIRECTION = 4
# With fewer, a quarter is too short to average anything, and the last three points speak.
QUARTERS_FROM = 12
# A quarter needs this many points to show a turn inside it.
TURNS_FROM = 6
# A quarter needs this many points to show slow swings.
SWINGS_FROM = 12
# Half a quarter, or two steps, say less than a quarter, so their change must be this many times as clear.
SHARP = 2
# A small change must be this many times the slow swings.
OVER_SWINGS = 2
# This share of a small change must come in the last quarter.
STILL_GOING = 0.1
# A large step is this many times the usual one.
OVER_USUAL_STEP = 1.25
# A slow climb is still going if its last quarter gained this share of what its last half did.
KEPT_PACE = 0.25


def direction_of(values: Values, least: float, large: float) -> Direction | None:
    """The way that these values have gone lately. None with too few.

    A change under `least` never counts. One under `large` must also stand out from the curve's slow swings.
    """
    if len(values) < LEAST_FOR_A_DIRECTION:
        return None
    if len(values) < QUARTERS_FROM:
        return _of_last_points(values, least, large)
    return _of_last_quarters(values, least, large)


def drift_of(values: Values) -> Direction:
    """The way that these values go as a whole, by their rank correlation with time, which wild values do not sway."""
    count = len(values)
    if count < QUARTERS_FROM or np.ptp(values) == 0:
        return "steady"
    ordered = np.sort(values)
    # Equal values share a rank.
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    correlation = float(np.corrcoef(ranks, np.arange(count))[0, 1])
    t_squared = correlation**2 * (count - 2) / max(1 - correlation**2, 1e-12)
    return _named(correlation) if t_squared > STANDARD_ERRORS**2 else "steady"


def is_creeping_up(values: Values, large: float) -> bool:
    """Whether a climb goes on that noise hides between two quarters: the last half has gained a `large` amount."""
    size = len(values) // 4
    if size < TURNS_FROM:
        return False
    second, third, last = levels(values[-3 * size :], size)
    gained = last - second
    if gained <= large or last - third <= KEPT_PACE * gained:
        return False
    # Its very end must not be falling back, beyond what noise does.
    latest = values[-(size // 2) :]
    if level(latest) < last - noise(values[-size:]) / math.sqrt(len(latest)):
        return False
    return drift_of(values[-3 * size :]) == "rising" and not has_flattened(values)


def has_flattened(values: Values) -> bool:
    """Whether a rise is over: the last quarter, though above the one before, has surely lost nearly all its pace."""
    size = len(values) // 4
    if size < LEAST_FOR_A_DIRECTION:
        return False
    last_quarter = values[-size:]
    change = level(last_quarter) - level(values[-2 * size : -size])
    change_within = level(last_quarter[size // 2 :]) - level(last_quarter[: size // 2])
    error = 2 * noise(last_quarter) / math.sqrt(size)
    return change_within + error < STILL_GOING * change


def _of_last_quarters(values: Values, least: float, large: float) -> Direction:
    """The direction of a long curve: its last quarter against the one before, or a sharp turn within the last."""
    size = len(values) // 4
    last_half = values[-2 * size :]
    last_quarter = values[-size:]
    change = level(last_quarter) - level(last_half[:size])
    change_within = level(last_quarter[size // 2 :]) - level(last_quarter[: size // 2])
    is_turn = size >= TURNS_FROM and abs(change_within) > SHARP * large
    # Noise is the dearest part, and can only make a change count for less.
    if not is_turn and (abs(change) <= least or change_within * change <= 0):
        return "steady"
    chance = STANDARD_ERRORS * noise(last_half) * math.sqrt(2 / size)
    # A sharp turn inside the last quarter is the later news.
    if is_turn and abs(change_within) > SHARP * chance:
        return _named(change_within)
    if abs(change) <= max(chance, least) or change_within * change <= 0:
        return "steady"
    if abs(change) > large:
        return _named(change)
    swings = OVER_SWINGS * noise(levels(last_half, size // 4)) if size >= SWINGS_FROM else 0
    if abs(change) > swings and abs(change_within) > STILL_GOING * abs(change):
        return _named(change)
    return "steady"


def _of_last_points(values: Values, least: float, large: float) -> Direction:
    """The direction of a curve that is too short for quarters, from its last four points."""
    first, second, third = differences(values[-4:])
    change = second + third
    if second * third <= 0 or abs(third) <= least / 2 or abs(change) <= least:
        return "steady"
    # Two steps the same way are chance one time in three, so it takes a third, or steps larger than the others.
    usual_step = median(abs(differences(values[:-2])).tolist())
    if first * change > 0 or abs(change) > max(OVER_USUAL_STEP * usual_step, SHARP * large):
        return _named(change)
    return "steady"


def _named(change: float) -> Direction:
    """The direction that a change of this sign stands for."""
    return "rising" if change > 0 else "falling"
