"""Arithmetic on noisy curves. Every function takes finite values, and shrugs off a few wild ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

# Turns the trimmed mean of absolute successive differences into a standard deviation, for normal noise.
DIFFERENCE_TO_DEVIATION = 1.08
# A change beyond this many standard errors is not chance.
STANDARD_ERRORS = 3
# A level leaves out one part in this many at each end, and noise its largest tenth, so wild values do not count.
LEVEL_TRIM, NOISE_TRIM = 8, 10
# In a curve shorter than this, three steps the same way are a move that a window would lag behind.
SHORT_CURVE = 30
# The latest window is one part in this many of a run. It stops growing at that many points, until a hundredth is more.
LATEST_PARTS = 30
# A climb needs two points in each of its quarters, and each quarter this many times the one before.
LEAST_CLIMB, QUARTER_RISE = 8, 1.1
# A rise or fall that lasts under one part in this many of a curve is a blip.
BLIP_PARTS = 4
# A turn in a curve is placed to one part in this many.
FINE_PARTS = 20


@dataclass(frozen=True)
class Curve:
    steps: NDArray[np.int64]
    values: Values

    def __len__(self) -> int:
        return len(self.values)

    def since(self, step: float) -> "Curve":
        start = int(self.steps.searchsorted(step))
        return Curve(self.steps[start:], self.values[start:])

    def before(self, step: float) -> "Curve":
        end = int(self.steps.searchsorted(step))
        return Curve(self.steps[:end], self.values[:end])

    @cached_property
    def now(self) -> float:
        """The level of the latest window, or of a shorter one where the curve has clearly moved on."""
        values = self.values
        first, second, third = np.diff(values[-4:]) if 4 <= len(values) < SHORT_CURVE else (0, 0, 0)
        if first * second > 0 and second * third > 0:
            return float(values[-1])
        wide, size = level(values[-window(len(self)) :]), latest_window(len(self))
        latest = level(values[-size:])
        return (
            latest
            if abs(latest - wide) > STANDARD_ERRORS * noise(values[-window(len(self), 4, 8) :]) / size**0.5
            else wide
        )


def window(count: int, parts: int = 10, least: int = 3) -> int:
    """Windows grow with the run, so that ten summaries and ten thousand are judged alike."""
    return max(least, count // parts)


def latest_window(count: int) -> int:
    """Short enough to show a fall at the end of a long run."""
    return min(window(count, LATEST_PARTS), window(count, 100, LATEST_PARTS))


def level(values: Values) -> float:
    """The mean without the highest and lowest eighth. Of three values, the median."""
    count = len(values)
    trim = max(1, count // LEVEL_TRIM) if count > 2 else 0
    return _mean_of_sorted(values, trim, count - trim)


def levels(values: Values, size: int) -> Values:
    """The level of each whole window. The last window ends at the last value."""
    windows = values[len(values) % size :].reshape(-1, size).copy()
    windows.sort()
    trim = max(1, size // LEVEL_TRIM) if size > 2 else 0
    return np.asarray(windows[:, trim : size - trim].sum(axis=1) / (size - 2 * trim))


def noise(values: Values, lag: int = 1) -> float:
    """The scatter of single values around their trend. `lag` steps over values that overlap."""
    if len(values) < lag + 2:
        return 0.0
    differences = values[lag:] - values[:-lag]
    deviations, count = abs(differences - level(differences)), len(differences)
    return DIFFERENCE_TO_DEVIATION * _mean_of_sorted(deviations, 0, count - max(1, count // NOISE_TRIM))


def _mean_of_sorted(values: Values, start: int, end: int) -> float:
    # Not np.sort and np.mean: on a few values, their overhead would be most of the work.
    ordered = values.copy()
    ordered.sort()
    return float(np.add.reduce(ordered[start:end])) / (end - start)


@dataclass(frozen=True)
class Climb:
    step: int
    low: float
    high: float

    @property
    def factor(self) -> float:
        return self.high / self.low


def steady_climb(curve: Curve, least_rise: float = QUARTER_RISE) -> Climb | None:
    """A rise of a positive curve, from its lowest window on, in which each quarter tops the one before."""
    if len(curve) < LEAST_CLIMB:
        return None
    size = window(len(curve), FINE_PARTS, 2)
    lowest = len(curve) % size + size * int(levels(curve.values, size).argmin())
    if (count := len(curve) - lowest) < max(LEAST_CLIMB, len(curve) // BLIP_PARTS):
        return None
    quarters = levels(curve.values[len(curve) - count // 4 * 4 :], count // 4)
    if quarters[0] <= 0 or not (quarters[1:] > least_rise * quarters[:-1]).all():
        return None
    return Climb(int(curve.steps[lowest]), float(quarters[0]), float(quarters[-1]))
