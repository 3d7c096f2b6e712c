"""Whether a success rate has risen beyond chance, by the episodes that it rests on."""

import math
from dataclasses import dataclass

import numpy as np

from .curves import STANDARD_ERRORS, Curve, Values, noise, window
from .progress import LEAST_POINTS

# Several stretches are tried at every summary, so a rise takes more standard errors than a single test would.
SURE_RISE = 3.5
# A rate that has gained this many in its second half may still be rising, so it is not called level.
MAY_RISE = 2
# A smaller change is not worth a word, however many episodes show it.
LEAST_CHANGE = 0.02
# The first and the latest stretch are each tried as one part in this many. A fall shows soonest in the shortest.
PARTS = (4, 10, 30)
# With fewer episodes, the normal approximation does not hold.
LEAST_EPISODES = 20
# A steady rise gains this share of its whole in its second half.
STEADY_SHARE = 0.5


@dataclass(frozen=True)
class SuccessTrend:
    """Whether a rate has risen, and has not fallen since. It may be neither clearly rising nor clearly level."""

    has_risen: bool = False
    start: float = math.nan
    is_rising: bool = False
    has_levelled: bool = False

    @property
    def is_progress(self) -> bool:
        """Whether the success rate has risen and has not levelled off."""
        return self.has_risen and not self.has_levelled


@dataclass(frozen=True)
class _Stretch:
    """Some neighbouring points: their rate, and how many independent episodes it rests on."""

    rate: float
    episodes: float


def success_trend(rates: Curve, episodes: Values) -> SuccessTrend:
    """Describes a curve of success rates. `episodes` has how many each point rests on."""
    count = len(rates)
    if count < LEAST_POINTS:
        return SuccessTrend()
    weights = episodes / _dispersion(rates.values, episodes)

    def stretch(start: int, size: int) -> _Stretch:
        """The weighted success rate of `size` points from the index `start`, and the episodes behind it."""
        own_weights = weights[start : start + size]
        total = own_weights.sum()
        return _Stretch(rate=float(rates.values[start : start + size] @ own_weights / total), episodes=float(total))

    sizes = [window(count, parts, least=1) for parts in PARTS]
    firsts = [stretch(0, size) for size in sizes]
    lasts = [stretch(count - size, size) for size in sizes]
    risen_from = [first for first in firsts if any(_exceeds(last, first, SURE_RISE) for last in lasts[:2])]
    if not risen_from:
        return SuccessTrend()
    earlier = [stretch(count - place * size, size) for size in sizes[:2] for place in range(2, count // size + 1)]
    has_fallen = any(_exceeds(then, last, SURE_RISE) for then in earlier for last in lasts)
    if has_fallen:
        return SuccessTrend()

    start = min(first.rate for first in risen_from)
    quarter = window(count, parts=4, least=1)
    middle = stretch((count - quarter) // 2, quarter)
    now = stretch(count - quarter, quarter)
    is_rising = _exceeds(now, stretch(count - 2 * quarter, quarter))
    has_slowed = now.rate - middle.rate + STANDARD_ERRORS * _error(now, middle) < STEADY_SHARE * (now.rate - start)
    may_be_rising = is_rising or _exceeds(now, middle, MAY_RISE)
    return SuccessTrend(has_risen=True, start=start, is_rising=is_rising, has_levelled=has_slowed and not may_be_rising)


def _dispersion(rates: Values, episodes: Values) -> float:
    """How many episodes count as one independent trial, since teammates share their luck and a policy wanders."""
    by_chance = float(np.mean(rates * (1 - rates) / episodes))
    return max(1, noise(rates) ** 2 / by_chance) if by_chance > 0 else 1


def _error(one: _Stretch, other: _Stretch) -> float:
    """The standard error of the difference between two rates."""
    return math.sqrt(_variance(one) + _variance(other))


def _variance(stretch: _Stretch) -> float:
    """The sampling variance of a stretch's success rate."""
    # Agresti and Caffo's: one success and one failure are added, so that a rate of 0 has an error too.
    episodes = stretch.episodes + 2
    rate = (stretch.rate * stretch.episodes + 1) / episodes
    return rate * (1 - rate) / episodes


def _exceeds(one: _Stretch, other: _Stretch, errors: float = STANDARD_ERRORS) -> bool:
    """Whether one rate is above the other by this many standard errors, and by enough to mention."""
    is_enough = min(one.episodes, other.episodes) >= LEAST_EPISODES
    return is_enough and one.rate - other.rate > max(LEAST_CHANGE, errors * _error(one, other))
