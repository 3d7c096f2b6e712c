"""Whether a run is getting better: the one measure that every other judgement leans on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from numpy.lib.stride_tricks import sliding_window_view

from mla_watch.model.wording import number

from .curves import FINE_PARTS, STANDARD_ERRORS, Curve, Values, latest_window, level, levels, noise, window
from .direction import LEAST_FOR_A_DIRECTION, Direction, direction_of

# With fewer, a curve has no noise to measure a change against.
LEAST_POINTS = 5
# A fall must give up this share of what was gained.
DROP = 0.5
# A smaller loss than this is not mentioned. A run that never rose has declined when it is this share lower.
SLIP, LEAST_DECLINE = 0.2, 0.25
# However small the gain, this share of the reward itself is at stake.
LEAST_STAKE = 0.4
# A run has levelled off once it has held for this share of its length.
PLATEAU_SHARE = 0.3
# As a multiple of the least gain that counts: a peak this high was learned, and was not the luckiest of many windows.
SURE_GAIN = 1.5
# A change shows to the eye at this many times the noise of single points, or at this share of the reward itself.
VISIBLE_NOISE, VISIBLE_SHARE = 1.5, 0.25
# No gain is under this share of the noise, or of the reward, however long and quiet the curve.
LEAST_OF_NOISE, LEAST_OF_REWARD = 0.5, 0.01
# A single point may only be lucky, so it must be this many times as far out.
SINGLE_POINT = 2
# The least change that has a direction is a share of the reward, kept within these shares of the curve's span.
TURN_SHARE, TURN_SPANS = 0.05, (0.01, 0.03)
# A change under this share of the reward never has one, and a change of this share of the span always has.
NO_TURN, LARGE_TURN = 0.005, 0.15
# Up to this many points, an opening and a latest window of three would all but meet.
VERY_SHORT = 7
# From this many points on, a curve has had time to swing.
SWINGS_FROM = 20
# An opening level was held if one part in this many of the curve stayed within this share of the later fall.
HELD_PARTS, HELD_WITHIN = 8, 0.05
# A plateau may vary by this many least changes, or standard errors.
PLATEAU_BAND = 2

# The size of an opening window, and its level.
Opening = tuple[int, float]


class Trend(Enum):
    """A curve's history. The first three have improved, and differ in their recent direction."""

    RISING = "rising"
    LEVEL = "level"
    SLIPPING = "slipping"
    EARLY = "too early"
    FLAT = "flat"
    # It fell from a level that it had held; it has gone down from the start.
    FALLEN = "fallen"
    DECLINING = "declining"


@dataclass(frozen=True)
class Progress:
    """The one description of a curve that should go up."""

    trend: Trend
    direction: Direction | None = None
    start: float = math.nan
    now: float = math.nan
    # The best level held, and the step at which it was.
    peak: float = math.nan
    peak_step: int = 0
    noise: float = 0.0
    # The gain since the start, and the gain at the peak, as multiples of the least gain that counts.
    gain: float = 0.0
    peak_gain: float = 0.0
    level_since: int | None = None
    # It improved, and has since lost enough of that to mention.
    is_below_peak: bool = False

    @property
    def improved(self) -> bool:
        return self.trend in (Trend.RISING, Trend.LEVEL, Trend.SLIPPING)

    @property
    def ever_improved(self) -> bool:
        return max(self.gain, self.peak_gain) > 1

    @property
    def is_taking_off(self) -> bool:
        """Its last points are well above any level that it has held, and too few to count as a gain."""
        return self.trend is Trend.FLAT and self.now - max(self.peak, self.start) > SINGLE_POINT * self.noise > 0

    @property
    def is_worse(self) -> bool:
        return self.trend in (Trend.FALLEN, Trend.DECLINING)

    @property
    def fall(self) -> str:  # OLD -> rules.descriptions.curves.describe_fall
        """As the alert and the verdict both say it."""
        if self.trend is Trend.DECLINING:
            return f"has gone down from {number(self.start)} at the start to {number(self.now)}"
        return f"fell from {number(self.peak)}, which it held around step {self.peak_step:,}, to {number(self.now)}"


class Scatter:
    """How far the level of a window may be off by chance."""

    def __init__(self, values: Values, floor: float, overlapping: bool) -> None:
        self.floor = floor
        self._errors: dict[int, float] = {}
        self.lag = window(len(values), FINE_PARTS, 1) if overlapping else 1
        self.single = noise(values, self.lag)
        # Slow wander shows between windows and not between neighbours, and averages away more slowly.
        block = len(values) // FINE_PARTS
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
            chance = STANDARD_ERRORS * math.hypot(error, self.error(start_size))
            visible = min(VISIBLE_NOISE * single, VISIBLE_SHARE * magnitude)
            least = max(chance, visible, LEAST_OF_NOISE * single, LEAST_OF_REWARD * magnitude, self.floor, 1e-300)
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
    size = window(count, least=3 if count > VERY_SHORT else 2)
    recent, now = level(values[-size:]), curve.now
    gains = scatter.gains(starts, recent, size)
    gain, start = _clearest(gains)
    if third > size and recent > start:
        lasting = _clearest(scatter.gains(starts, level(values[-third:]), third))
        # A level that it has reached and lost before is only a swing, until it lasts.
        is_swing = count >= SWINGS_FROM and recent < levels(values[:-third], size).max()
        gain, start = lasting if is_swing and lasting[0] <= 1 else max((gain, start), lasting)
    # For people, the start is the lowest opening level that it clearly rose from.
    start = min([start, *(opening for each, opening in gains if min(each, gain) > 1)])

    held_size = min(count - 2, max(LEAST_POINTS, size))
    held = levels(values, held_size) if held_size > LEAST_POINTS else _sliding_levels(values, held_size)
    best = int(held.argmax())
    peak, peak_end = float(held[best]), count - (len(held) - 1 - best) * (held_size if held_size > LEAST_POINTS else 1)
    for opening_size, opening in starts[1:]:
        # A good start may be too short to fill a window.
        if opening_size >= LEAST_POINTS and opening - peak > STANDARD_ERRORS * scatter.error(opening_size):
            peak, peak_end, held_size = opening, opening_size, opening_size
    # An opening that reaches past the peak is nothing that it rose from.
    before_peak = [start for start in starts if start[0] <= peak_end]
    peak_gain, peak_start = _clearest(scatter.gains(before_peak, peak, held_size))
    latest = level(values[-latest_window(count) :])
    # What it stood to lose: a clear gain, or else the size of the reward itself.
    stake = max(peak - peak_start, LEAST_STAKE * abs(peak)) if peak_gain > SURE_GAIN else abs(peak)
    if len(before_peak) > 1:
        # What it gained over its first point alone counts for less.
        stake = min(stake, max(peak - starts[1][1], abs(peak), stake / SINGLE_POINT))
    # The best window of a curve that never rose is only its luckiest, so such a fall counts for less.
    fall = (peak - latest) / (1 if peak_gain > SURE_GAIN else SURE_GAIN)
    span = max(float(held.max()), now, starts[0][1]) - min(float(held.min()), now, starts[0][1])
    least = max(
        min(max(TURN_SHARE * abs(now), TURN_SPANS[0] * span), TURN_SPANS[1] * span), NO_TURN * abs(now), floor / 2
    )
    direction = direction_of(values, least, max(LARGE_TURN * span, floor))
    is_sliding = direction == "falling" and count >= SWINGS_FROM and peak_gain > SURE_GAIN
    is_real = peak - latest > SLIP * stake and (
        is_sliding or _is_beyond_noise(fall, values, peak_end, held_size, scatter)
    )
    opening = max(
        (each for at, (lost, each) in enumerate(gains) if lost < (-1 if at else -SINGLE_POINT)), default=-math.inf
    )
    has_declined = gain <= 1 and opening - now > max(LEAST_DECLINE * abs(opening), scatter.floor)

    level_since = None
    if has_declined and peak_gain <= SURE_GAIN and not _held_then_fell(values, opening, now, scatter.single):
        trend, start = Trend.DECLINING, opening
    elif (is_real and peak - latest > drop * stake) or (has_declined and peak_gain <= SURE_GAIN and peak > now):
        trend, now = Trend.FALLEN, min(now, latest)
    elif gain <= 1:
        trend = Trend.FLAT
        # Noise has a direction too, now and then.
        direction = direction if direction_of(values, LARGE_TURN * span, LARGE_TURN * span) == direction else "steady"
    elif direction == "steady":
        trend, level_since = Trend.LEVEL, _level_since(curve, recent, PLATEAU_BAND * least, scatter)
    else:
        trend = Trend.RISING if direction == "rising" else Trend.SLIPPING
    is_below_peak = is_real and peak_gain > SURE_GAIN and peak - now > SLIP * stake
    peak_step = int(curve.steps[peak_end - 1 - held_size // 2])
    return Progress(
        trend, direction, start, now, peak, peak_step, scatter.single, gain, peak_gain, level_since, is_below_peak
    )


def may_have_fallen(curve: Curve, drop: float) -> bool:
    """A quick test: where it says no, `measure` finds no fall and no decline."""
    if (size := window(len(curve))) <= LEAST_POINTS:
        return True
    peak = max(float(levels(curve.values, size).max()), float(curve.values[:size].max()))
    latest = min(level(curve.values[-latest_window(len(curve)) :]), level(curve.values[-size:]))
    return peak - latest > min(drop * LEAST_STAKE, LEAST_DECLINE) * abs(peak)


def _held_then_fell(values: Values, opening: float, now: float, single: float) -> bool:
    """Whether the opening level lasted, where a slide leaves it at once."""
    held = values[: max(LEAST_POINTS, len(values) // HELD_PARTS)]
    return abs(level(held[len(held) // 2 :]) - opening) < max(HELD_WITHIN * abs(opening - now), single)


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
    chance = STANDARD_ERRORS * single * math.sqrt(1 / held_size + 1 / latest_window(len(values)))
    return fall > max(chance, VISIBLE_NOISE * single, scatter.floor)


def _level_since(curve: Curve, now: float, band: float, scatter: Scatter) -> int | None:
    """The step from which the curve has been about where it is now, if that is long enough ago."""
    size = window(len(curve), FINE_PARTS, 1)
    reached = levels(curve.values, size) >= now - max(band, scatter.error(size))
    first = len(curve) % size + size * int(reached.argmax())
    rest = curve.values[first:]
    if len(rest) < max(LEAST_FOR_A_DIRECTION, PLATEAU_SHARE * len(curve)):
        return None
    half = len(rest) // 2
    rise = level(rest[half:]) - level(rest[:half])
    return None if rise > max(band, PLATEAU_BAND * scatter.error(half)) else int(curve.steps[first])
