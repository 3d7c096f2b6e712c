"""Arithmetic on noisy curves. Every function takes finite values, and shrugs off a few wild ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Steps = NDArray[np.int64]
Values = NDArray[np.float64]

# Turns the trimmed mean of absolute successive differences into a standard deviation, for normal noise.
DIFFERENCE_TO_DEVIATION = 1.08
# A change beyond this many standard errors is not chance.
STANDARD_ERRORS = 3
# So that wild values do not count, a level leaves out one part in this many at each end.
LEVEL_TRIM = 8
# Noise leaves out the largest one part in this many of its deviations.
NOISE_TRIM = 10
# In a curve shorter than this, three steps the same way are a move that a window would lag behind.
SHORT_CURVE = 30
# The latest window is one part in this many of a run. It stops growing at that many points, until a hundredth is more.
LATEST_PARTS = 30
# A climb needs two points in each of its quarters.
LEAST_CLIMB = 8
# Each quarter of a climb is this many times the one before.
QUARTER_RISE = 1.1
# A rise or fall that lasts under one part in this many of a curve is a blip.
BLIP_PARTS = 4
# A turn in a curve is placed to one part in this many.
FINE_PARTS = 20


@dataclass(frozen=True)
class Curve:
    """Finite values, and the steps at which they were logged, in order."""

    steps: Steps
    values: Values

    def __len__(self) -> int:
        return len(self.values)

    def since(self, step: float) -> "Curve":
        """The points at this step and after."""
        start = self.steps.searchsorted(step)
        if start == 0:
            return self
        return Curve(self.steps[start:], self.values[start:])

    def before(self, step: float) -> "Curve":
        """The points before this step."""
        end = self.steps.searchsorted(step)
        return Curve(self.steps[:end], self.values[:end])

    @cached_property
    def now(self) -> float:
        """The curve's present level: that of the latest window, or of a shorter one where it has clearly moved on."""
        values = self.values
        count = len(values)
        if 4 <= count < SHORT_CURVE:
            first, second, third = differences(values[-4:])
            if first * second > 0 and second * third > 0:
                return float(values[-1])
        size = latest_window(count)
        latest = level(values[-size:])
        if size == window(count):
            return latest
        wide = level(values[-window(count) :])
        chance = STANDARD_ERRORS * noise(values[-window(count, parts=4, least=8) :]) / size**0.5
        return latest if abs(latest - wide) > chance else wide


NO_CURVE = Curve(np.empty(0, np.int64), np.empty(0))


def finite_curve(steps: Steps, values: Values) -> Curve:
    """The curve of these points, without those that are NaN or infinite."""
    is_finite = np.isfinite(values)
    if np.count_nonzero(is_finite) == len(values):
        return Curve(steps, values)
    return Curve(steps[is_finite], values[is_finite])


def window(count: int, parts: int = 10, least: int = 3) -> int:
    """The size of a window in a curve of `count` points. It grows with the run, so all lengths are judged alike."""
    size = count // parts
    return size if size > least else least


def latest_window(count: int) -> int:
    """The size of a window that is short enough to show a fall at the end of a long run."""
    return min(window(count, LATEST_PARTS), window(count, parts=100, least=LATEST_PARTS))


# A replay calls what follows many thousands of times, on few values. The overhead of np.sort, np.mean and np.diff
# would be most of the work, so they are not used.


def differences(values: Values, lag: int = 1) -> Values:
    """How far each value is from the one `lag` before it."""
    return values[lag:] - values[:-lag]


def level(values: Values) -> float:
    """The mean without the highest and lowest eighth. Of three values, the median."""
    count = len(values)
    if count == 1:
        # As in a sum, adding 0.0 turns -0.0 into 0.0.
        return float(values[0]) + 0.0
    ordered = values.copy()
    ordered.sort()
    if count == 3:
        return float(ordered[1]) + 0.0
    trim = _trim(count)
    return float(np.add.reduce(ordered[trim : count - trim])) / (count - 2 * trim)


def levels(values: Values, size: int) -> Values:
    """The level of each whole window. The last window ends at the last value."""
    windows = values[len(values) % size :].reshape(-1, size).copy()
    windows.sort()
    trim = _trim(size)
    totals: Values = np.add.reduce(windows[:, trim : size - trim], axis=1)
    return totals / (size - 2 * trim)


def noise(values: Values, lag: int = 1) -> float:
    """The scatter of single values around their trend. `lag` steps over values that overlap."""
    if len(values) < lag + 2:
        return 0.0
    changes = differences(values, lag)
    deviations = abs(changes - level(changes))
    deviations.sort()
    kept = len(changes) - window(len(changes), NOISE_TRIM, least=1)
    return DIFFERENCE_TO_DEVIATION * (float(np.add.reduce(deviations[:kept])) / kept)


def _trim(count: int) -> int:
    """How many values a level leaves out at each end."""
    if count <= 2:
        return 0
    return count // LEVEL_TRIM or 1


@dataclass(frozen=True)
class Climb:
    """A steady rise that began at `step`. `low` and `high` are the levels of its first and last quarter."""

    step: int
    low: float
    high: float

    @property
    def factor(self) -> float:
        """How many times as high the climb ends as it began."""
        return self.high / self.low


def steady_climb(curve: Curve, least_rise: float = QUARTER_RISE) -> Climb | None:
    """A rise of a positive curve, from its lowest window on, in which each quarter tops the one before."""
    count = len(curve)
    if count < LEAST_CLIMB:
        return None
    size = window(count, FINE_PARTS, least=2)
    lowest = count % size + size * int(levels(curve.values, size).argmin())
    if count - lowest < max(LEAST_CLIMB, count // BLIP_PARTS):
        return None
    quarter = (count - lowest) // 4
    quarters = levels(curve.values[-4 * quarter :], quarter)
    if quarters[0] <= 0 or not (quarters[1:] > least_rise * quarters[:-1]).all():
        return None
    return Climb(step=int(curve.steps[lowest]), low=float(quarters[0]), high=float(quarters[-1]))
