"""Whether a run is getting better: the one measure that every other judgement leans on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from numpy.lib.stride_tricks import sliding_window_view

from .curves import Curve, Values, level, levels, noise, window

LEAST_POINTS = 5
# A change must be this many standard errors of the two windows compared.
SIGNIFICANT = 3.0
# A fall must give up this share of what was gained.
DROP = 0.5
# However small the gain, this share of the reward itself is at stake.
LEAST_STAKE = 0.4
# A level run has stayed within this share of its gain, for at least this share of its length.
PLATEAU_BAND, PLATEAU_SHARE = 0.1, 0.3

# The size of an opening window, and its level.
Opening = tuple[int, float]


class Trend(Enum):
    EARLY = "too early"
    RISING = "rising"
    LEVEL = "level"
    FLAT = "flat"
    FALLEN = "fallen"


@dataclass(frozen=True)
class Progress:
    """`LEVEL` rose and then held. `FLAT` is no better than it began."""

    trend: Trend
    start: float = math.nan
    now: float = math.nan
    # The best level held, the step at which it was, and the level of the very latest points.
    peak: float = math.nan
    peak_step: int = 0
    latest: float = math.nan
    noise: float = 0.0
    # The gain since the start, and the gain at the peak, as multiples of the least gain that counts.
    gain: float = 0.0
    peak_gain: float = 0.0
    level_since: int | None = None
    # How far below the peak a fall begins, noise aside.
    least_fall: float = math.inf

    @property
    def improved(self) -> bool:
        return self.trend in (Trend.RISING, Trend.LEVEL)

    @property
    def ever_improved(self) -> bool:
        return max(self.gain, self.peak_gain) > 1


class Scatter:
    """How far the level of a window may be off by chance."""

    def __init__(self, values: Values, floor: float, overlapping: bool) -> None:
        self.floor = floor
        self._errors: dict[int, float] = {}
        self.lag = window(len(values), 20, 1) if overlapping else 1
        self.single = noise(values, self.lag)
        # Slow wander shows between windows and not between neighbours, and averages away more slowly.
        block = len(values) // 20
        self._block = max(block, self.lag)
        self._block_error = max(
            noise(levels(values, block)) if block >= 3 else 0, self.single / math.sqrt(self._block / self.lag)
        )

    def error(self, size: int) -> float:
        if size not in self._errors:
            averaged = self._block_error / math.sqrt(max(1, size / self._block))
            self._errors[size] = max(self.single / math.sqrt(size), averaged)
        return self._errors[size]

    def gains(self, starts: Sequence[Opening], reached: float, size: int) -> list[tuple[float, float]]:
        """For each opening level: the gain over it as a multiple of the least that counts, and that level.

        A gain counts when it is beyond chance, and large enough to see.
        """
        error, single, gains = self.error(size), self.single, []
        for start_size, start in starts:
            magnitude = max(abs(start), abs(reached))
            chance = SIGNIFICANT * math.hypot(error, self.error(start_size))
            least = max(chance, 0.5 * single, min(1.5 * single, 0.25 * magnitude), 0.01 * magnitude, self.floor, 1e-300)
            gains.append(((reached - start) / least, start))
        return gains


def measure(curve: Curve, floor: float = 0.0, overlapping: bool = False, drop: float = DROP) -> Progress:
    """`floor` is a change that is never real, however quiet the curve."""
    values, count = curve.values, len(curve)
    if count < LEAST_POINTS:
        return Progress(Trend.EARLY)
    scatter = Scatter(values, floor, overlapping)
    # The opening level at several scales: some runs learn in their first hundredth, others creep.
    third = max(2, count // 3)
    starts = [(size, level(values[:size])) for size in (*(3**n for n in range(12) if 3**n < third), third)]
    size = window(count, least=3 if count > 7 else 2)
    now = level(values[-size:])
    gains = scatter.gains(starts, now, size)
    gain, start = _clearest(gains)
    if third > size and now > start:
        gain, start = max((gain, start), _clearest(scatter.gains(starts, level(values[-third:]), third)))

    held_size = min(count - 2, max(5, size))
    held = levels(values, held_size) if held_size > 5 else _sliding_levels(values, held_size)
    best = int(held.argmax())
    peak, peak_end = float(held[best]), count - (len(held) - 1 - best) * (held_size if held_size > 5 else 1)
    peak_gain, peak_start = _clearest(scatter.gains(starts, peak, held_size))
    latest = level(values[-window(count, 30) :])
    # What it stood to lose: a clear gain, or else the size of the reward itself.
    least_fall = drop * (max(peak - peak_start, LEAST_STAKE * abs(peak)) if peak_gain > 1.5 else abs(peak))

    level_since = None
    # The best window of a curve that never rose is only its luckiest, so such a fall counts for less.
    fall = (peak - latest) / (1 if peak_gain > 1.5 else 1.5)
    if peak - latest > least_fall and _is_beyond_noise(fall, values, peak_end, held_size, scatter):
        trend = Trend.FALLEN
    elif gain <= 1:
        trend = Trend.FLAT
    else:
        level_since = _level_since(curve, now, now - start, scatter)
        trend = Trend.RISING if level_since is None else Trend.LEVEL
    # For people, the start is the lowest opening level that it clearly rose from.
    start = min([start, *(opening for each, opening in gains if each > 1)])
    peak_step = int(curve.steps[peak_end - 1])
    return Progress(
        trend, start, now, peak, peak_step, latest, scatter.single, gain, peak_gain, level_since, least_fall
    )


def may_have_fallen(curve: Curve, drop: float) -> bool:
    """A quick test: where it says no, `measure` finds no fall."""
    if (size := window(len(curve))) <= 5:
        return True
    peak = float(levels(curve.values, size).max())
    return peak - level(curve.values[-window(len(curve), 30) :]) > drop * LEAST_STAKE * abs(peak)


def _sliding_levels(values: Values, size: int) -> Values:
    return levels(sliding_window_view(values, size).ravel(), size)


def _clearest(gains: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """With no clear gain, the start is the level of the first several points."""
    gain, start = max(gains)
    return gain, start if gain > 1 else gains[min(2, len(gains) - 1)][1]


def _is_beyond_noise(fall: float, values: Values, peak_end: int, held_size: int, scatter: Scatter) -> bool:
    """Against the noise at the peak and since, as a run gets noisier when it gets better."""
    stretches = values[max(0, peak_end - 2 * held_size) :], values[-2 * held_size :]
    single = max(noise(stretch, scatter.lag) for stretch in stretches)
    chance = SIGNIFICANT * single * math.sqrt(1 / held_size + 1 / window(len(values), 30))
    return fall > max(chance, 1.5 * single, scatter.floor)


def _level_since(curve: Curve, now: float, gained: float, scatter: Scatter) -> int | None:
    """The step from which the curve has been about where it is now, if that is long enough ago."""
    size = window(len(curve), 20, 1)
    reached = levels(curve.values, size) >= now - max(PLATEAU_BAND * gained, scatter.error(size))
    first = len(curve) % size + size * int(reached.argmax())
    rest = curve.values[first:]
    if len(rest) < max(4, PLATEAU_SHARE * len(curve)):
        return None
    half = len(rest) // 2
    rise = level(rest[half:]) - level(rest[:half])
    return None if rise > max(PLATEAU_BAND * gained, 2 * scatter.error(half)) else int(curve.steps[first])
