"""Whether a run is getting better: the one measure that every other judgement leans on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from .curves import FINE_PARTS, STANDARD_ERRORS, Curve, Values, latest_window, level, levels, noise, window
from .direction import LEAST_FOR_A_DIRECTION, Direction, direction_of, drift_of, has_flattened, is_creeping_up
from .scatter import VISIBLE_NOISE, Scatter

# With fewer, a curve has no noise to measure a change against.
LEAST_POINTS = 5
# A fall must give up this share of what was gained.
DROP = 0.5
# A smaller loss than this is not mentioned.
SLIP = 0.2
# A run that never rose has declined when it is this share lower.
LEAST_DECLINE = 0.25
# It has sagged when it has drifted this share lower.
LEAST_SAG = 0.1
# However small the gain, this share of the reward itself is at stake.
LEAST_STAKE = 0.4
# A run has levelled off once it has held for this share of its length.
PLATEAU_SHARE = 0.3
# A plateau may vary by this many least changes, or standard errors.
PLATEAU_BAND = 2
# As a multiple of the least gain that counts: a peak this high was learned, and was not the luckiest of many windows.
SURE_GAIN = 1.5
# A single point may only be lucky, so it must be this many times as far out.
SINGLE_POINT = 2
# The least change that has a direction is this share of the reward, kept within the next two shares of the span.
TURN_SHARE = 0.05
LEAST_TURN_SPAN = 0.02
MOST_TURN_SPAN = 0.03
# A change under this share of the reward never has a direction.
NO_TURN = 0.005
# A change of this share of the span always has one.
LARGE_TURN = 0.15
# Up to this many points, an opening and a latest window of three would all but meet.
VERY_SHORT = 7
# From this many points on, a curve has had time to swing.
SWINGS_FROM = 20
# An opening level was held if one part in HELD_PARTS of the curve stayed within this share of the later fall.
HELD_WITHIN = 0.05
HELD_PARTS = 8
# Some runs learn in their first hundredth and others creep, so the opening is taken at several scales.
OPENING_SIZES = tuple(3**power for power in range(12))
# ELO wanders like a random walk, so its successive differences understate its noise.
ELO_FLOOR = 20.0
# By chance, such a walk stays within this many of its standard deviations.
ELO_WANDER = 2
# Entropy that has moved less than this belongs to a policy that has not changed.
SAME_ENTROPY = 1e-3


class Trend(Enum):
    """A curve's history. The first three have improved, and differ in their recent direction."""

    RISING = "rising"
    LEVEL = "level"
    SLIPPING = "slipping"
    EARLY = "too early"
    FLAT = "flat"
    # It fell from a level that it had held.
    FALLEN = "fallen"
    # It has gone down from the start.
    DECLINING = "declining"


@dataclass(frozen=True)
class Progress:
    """How a curve that should go up has done: its trend, and its levels at the start, at its peak and now."""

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
    # It never improved, and has surely gone down, though by too little for a collapse.
    has_sagged: bool = False

    @property
    def improved(self) -> bool:
        return self.trend in (Trend.RISING, Trend.LEVEL, Trend.SLIPPING)

    @property
    def ever_improved(self) -> bool:
        """Whether the curve is, or at its peak was, clearly above its start."""
        return max(self.gain, self.peak_gain) > 1

    @property
    def is_taking_off(self) -> bool:
        """Whether its last points are well above any level that it has held, and too few to count as a gain."""
        return self.trend is Trend.FLAT and self.now - max(self.peak, self.start) > SINGLE_POINT * self.noise > 0

    @property
    def is_worse(self) -> bool:
        """Whether the curve has fallen from a level that it held, or has declined from the start."""
        return self.trend in (Trend.FALLEN, Trend.DECLINING)


class _Window(NamedTuple):
    """Some neighbouring points: how many, and their level."""

    size: int
    level: float


class _Gain(NamedTuple):
    """A gain over the opening level `start`. `times` is its multiple of the least gain that counts."""

    times: float
    start: float


class _Peak(NamedTuple):
    """The best level that a curve held, over the `size` points before the index `end`."""

    level: float
    size: int
    end: int
    # As a multiple of the least gain that counts.
    gain: float
    # What the run stood to lose from there.
    stake: float

    @property
    def was_learned(self) -> bool:
        """Whether the peak is too far above the start to be merely the luckiest window."""
        return self.gain > SURE_GAIN


def measure(
    curve: Curve, floor: float = 0.0, overlapping: bool = False, drop: float = DROP, learns_at_once: bool = True
) -> Progress:
    """Describes a curve that should go up: what it gained, the best that it held, and what it has lost since.

    `floor` is a change that is never real, however quiet the curve. `overlapping` points share episodes.
    `drop` is the share of its gain that a curve must give up to have fallen. `learns_at_once` says that all
    of a real gain may lie between two points.
    """
    values = curve.values
    count = len(values)
    if count < LEAST_POINTS:
        return Progress(Trend.EARLY)
    scatter = Scatter(values, floor, overlapping)
    now = curve.now

    # What has it gained since the start?
    openings = _openings(values)
    recent = _recent(values)
    gains = _gains(openings, recent, scatter)
    if _is_first_point_a_fluke(values, recent, gains[0], scatter, learns_at_once):
        openings[0] = _Window(1, float(values[1]))
        gains = _gains(openings, recent, scatter)
    gain, start = _gain_since_start(values, openings, recent, gains, scatter)

    # What is the best that it held?
    held_size = min(count - 2, max(LEAST_POINTS, recent.size))
    held = _held_levels(values, held_size)
    peak = _peak(count, held, held_size, openings, scatter)
    if _is_gain_a_fluke(values, _Gain(gain, start), scatter):
        gain = 1.0
        peak = peak._replace(gain=min(peak.gain, 1.0))

    # Which way does it go now?
    first = openings[0].level
    span = max(float(held.max()), now, first) - min(float(held.min()), now, first)
    least_turn = _least_turn(now, span, floor)
    direction = direction_of(values, least_turn, large=max(LARGE_TURN * span, floor))
    if direction == "rising" and has_flattened(values):
        direction = "steady"

    # What has it lost, since its peak and since its start?
    latest = level(values[-latest_window(count) :])
    has_slipped = _has_slipped(values, peak, latest, direction, scatter)
    has_dropped = has_slipped and peak.level - latest > drop * peak.stake
    lost_opening = _lost_opening(gains)
    is_below_start = gain <= 1 and lost_opening - now > max(LEAST_DECLINE * abs(lost_opening), floor)
    has_declined = is_below_start and peak.gain <= SURE_GAIN

    level_since = None
    has_sagged = False
    if has_declined and not _held_then_fell(values, lost_opening, now, scatter):
        trend = Trend.DECLINING
        start = lost_opening
    elif has_dropped or (has_declined and peak.level > now):
        trend = Trend.FALLEN
        now = min(now, latest)
    elif gain <= 1:
        trend = Trend.FLAT
        # Noise has a direction too, now and then.
        if direction != "steady" and direction != direction_of(values, LARGE_TURN * span, LARGE_TURN * span):
            direction = "steady"
        has_sagged = start - now > max(LEAST_SAG * abs(start), floor) and drift_of(values) == "falling"
    elif direction == "steady" and is_creeping_up(values, LARGE_TURN * span):
        trend = Trend.RISING
        direction = "rising"
    elif direction == "steady":
        trend = Trend.LEVEL
        level_since = _level_since(curve, recent.level, PLATEAU_BAND * least_turn, scatter)
    elif direction == "rising":
        trend = Trend.RISING
    else:
        trend = Trend.SLIPPING
    return Progress(
        trend=trend,
        direction=direction,
        start=start,
        now=now,
        peak=peak.level,
        peak_step=int(curve.steps[peak.end - 1 - peak.size // 2]),
        noise=scatter.single,
        gain=gain,
        peak_gain=peak.gain,
        level_since=level_since,
        has_sagged=has_sagged,
        is_below_peak=has_slipped and peak.was_learned and peak.level - now > SLIP * peak.stake,
    )


def measure_elo(elo: Curve, entropy: Curve, overlapping: bool, drop: float) -> Progress:
    """Describes the trend of ELO, a rating that wanders by chance and can rise while the policy stays the same."""
    # From 0, since 1200 is only where the scale begins. By chance alone it wanders further the longer it goes.
    first = float(elo.values[0]) if len(elo) else 0
    floor = max(ELO_FLOOR, ELO_WANDER * noise(elo.values) * math.sqrt(2 * len(elo)))
    from_zero = measure(Curve(elo.steps, elo.values - first), floor, overlapping, drop)
    progress = replace(from_zero, start=from_zero.start + first, now=from_zero.now + first, peak=from_zero.peak + first)
    # A policy that has not changed has not improved, though one side may win more often.
    if progress.improved and len(entropy) and np.ptp(entropy.values) < SAME_ENTROPY:
        # Nor is it taking off.
        peak = max(progress.peak, progress.now)
        return replace(progress, trend=Trend.FLAT, direction="steady", gain=0, peak_gain=0, level_since=None, peak=peak)
    return progress


def may_have_fallen(curve: Curve, drop: float) -> bool:
    """Whether the curve may have fallen or declined. It is a quick test: where it says no, so would `measure`."""
    values = curve.values
    size = window(len(values))
    if size <= LEAST_POINTS:
        return True
    peak = max(float(levels(values, size).max()), float(values[:size].max()))
    latest = min(level(values[-latest_window(len(values)) :]), level(values[-size:]))
    return peak - latest > min(drop * LEAST_STAKE, LEAST_DECLINE) * abs(peak)


def _openings(values: Values) -> list[_Window]:
    """Windows at the start, from the first point alone up to the first third."""
    third = max(2, len(values) // 3)
    sizes = [size for size in OPENING_SIZES if size < third]
    return [_Window(size, level(values[:size])) for size in [*sizes, third]]


def _recent(values: Values) -> _Window:
    """The window at the end that is held against the openings."""
    size = window(len(values), least=3 if len(values) > VERY_SHORT else 2)
    return _Window(size, level(values[-size:]))


def _gains(openings: Sequence[_Window], reached: _Window, scatter: Scatter) -> list[_Gain]:
    """The gain from each opening window to the window `reached`."""
    return [_Gain(scatter.gain(start, size, reached.level, reached.size), start) for size, start in openings]


def _is_first_point_a_fluke(
    values: Values, recent: _Window, gain: _Gain, scatter: Scatter, learns_at_once: bool
) -> bool:
    """Whether the first point alone is low, which is no proof of learning. `gain` is that over the first point."""
    is_alone = gain.times > 1 and recent.level - values[1] <= scatter.single
    return bool(is_alone and not (learns_at_once and gain.times > SURE_GAIN))


def _is_gain_a_fluke(values: Values, gain: _Gain, scatter: Scatter) -> bool:
    """Whether a short curve's gain is gone again at its last point. So few points often understate their noise."""
    is_doubtful = len(values) < SWINGS_FROM and 1 < gain.times <= SINGLE_POINT
    return bool(is_doubtful and values[-1] - gain.start <= scatter.single)


def _clearest(gains: Sequence[_Gain]) -> _Gain:
    """The largest gain. Where none is clear, its start is the level of the first several points."""
    largest = max(gains)
    if largest.times > 1:
        return largest
    return _Gain(largest.times, gains[min(2, len(gains) - 1)].start)


def _gain_since_start(
    values: Values, openings: Sequence[_Window], recent: _Window, gains: Sequence[_Gain], scatter: Scatter
) -> _Gain:
    """The clearest gain of the recent window, or of the last third, where a slow rise shows better."""
    best = _clearest(gains)
    third = openings[-1].size
    if third > recent.size and recent.level > best.start:
        lasting = _clearest(_gains(openings, _Window(third, level(values[-third:])), scatter))
        # A level that it has reached and lost before is only a swing, until it lasts.
        may_be_swing = lasting.times <= 1 and len(values) >= SWINGS_FROM
        is_swing = may_be_swing and recent.level < levels(values[:-third], recent.size).max()
        best = lasting if is_swing else max(best, lasting)
    # For people, the start is the lowest opening level that it clearly rose from.
    risen_from = [gain.start for gain in gains if min(gain.times, best.times) > 1]
    return _Gain(best.times, min([best.start, *risen_from]))


def _held_levels(values: Values, size: int) -> Values:
    """The levels of windows of this size. A short curve has few, so there each starts one point after the last."""
    if size > LEAST_POINTS:
        return levels(values, size)
    starts = np.arange(len(values) - size + 1)
    return levels(values[np.add.outer(starts, np.arange(size)).ravel()], size)


def _peak(count: int, held: Values, held_size: int, openings: Sequence[_Window], scatter: Scatter) -> _Peak:
    """The best of the `held` levels, in a curve of `count` points."""
    index = int(held.argmax())
    stride = held_size if held_size > LEAST_POINTS else 1
    end = count - (len(held) - 1 - index) * stride
    best = _Window(held_size, float(held[index]))
    for opening in openings[1:]:
        # A good start may be too short to fill a window.
        if opening.size >= LEAST_POINTS and opening.level - best.level > STANDARD_ERRORS * scatter.error(opening.size):
            best = opening
            end = opening.size
    # An opening that reaches past the peak is nothing that it rose from.
    before_peak = [opening for opening in openings if opening.size <= end]
    gain = _clearest(_gains(before_peak, best, scatter))
    return _Peak(
        level=best.level, size=best.size, end=end, gain=gain.times, stake=_stake(best.level, gain, before_peak)
    )


def _stake(peak: float, gain: _Gain, openings: Sequence[_Window]) -> float:
    """What a run stood to lose at its peak: a clear gain, or else the size of the reward itself."""
    stake = abs(peak)
    if gain.times > SURE_GAIN:
        stake = max(peak - gain.start, LEAST_STAKE * abs(peak))
    if len(openings) > 1:
        # What it gained over its first point alone counts for less.
        stake = min(stake, max(peak - openings[1].level, abs(peak), stake / SINGLE_POINT))
    return stake


def _least_turn(now: float, span: float, floor: float) -> float:
    """The least change that has a direction, in a curve that ranges over `span`."""
    of_reward = min(max(TURN_SHARE * abs(now), LEAST_TURN_SPAN * span), MOST_TURN_SPAN * span)
    return max(of_reward, NO_TURN * abs(now), floor / 2)


def _has_slipped(values: Values, peak: _Peak, latest: float, direction: Direction | None, scatter: Scatter) -> bool:
    """Whether the curve has lost enough since its peak to mention, and not by chance."""
    fall = peak.level - latest
    is_worth_mention = fall > SLIP * peak.stake
    if not is_worth_mention:
        return False
    if not peak.was_learned:
        # The best window of a curve that never rose is only its luckiest, so such a fall counts for less.
        return _is_beyond_noise(fall / SURE_GAIN, values, peak, scatter)
    is_sliding = direction == "falling" and len(values) >= SWINGS_FROM
    return is_sliding or _is_beyond_noise(fall, values, peak, scatter)


def _is_beyond_noise(fall: float, values: Values, peak: _Peak, scatter: Scatter) -> bool:
    """Whether a fall exceeds the noise at the peak and since, as a run gets noisier when it gets better."""
    since_peak = values[max(0, peak.end - 2 * peak.size) :]
    lately = values[-2 * peak.size :]
    single = max(noise(since_peak, scatter.lag), noise(lately, scatter.lag))
    chance = STANDARD_ERRORS * single * math.sqrt(1 / peak.size + 1 / latest_window(len(values)))
    return fall > max(chance, VISIBLE_NOISE * single, scatter.floor)


def _lost_opening(gains: Sequence[_Gain]) -> float:
    """The highest opening level that the curve is now clearly below. Minus infinity if there is none."""
    lost = [gain.start for gain in gains[1:] if gain.times < -1]
    if gains[0].times < -SINGLE_POINT:
        lost.append(gains[0].start)
    return max(lost, default=-math.inf)


def _held_then_fell(values: Values, opening: float, now: float, scatter: Scatter) -> bool:
    """Whether the curve held its opening level for a while before it fell, rather than sliding from the start."""
    held = values[: window(len(values), HELD_PARTS, least=LEAST_POINTS)]
    return abs(level(held[len(held) // 2 :]) - opening) < max(HELD_WITHIN * abs(opening - now), scatter.single)


def _level_since(curve: Curve, now: float, band: float, scatter: Scatter) -> int | None:
    """The step from which the curve has been about where it is now, if that is long enough ago."""
    size = window(len(curve), FINE_PARTS, least=1)
    reached = levels(curve.values, size) >= now - max(band, scatter.error(size))
    first = len(curve) % size + size * int(reached.argmax())
    rest = curve.values[first:]
    if len(rest) < max(LEAST_FOR_A_DIRECTION, PLATEAU_SHARE * len(curve)):
        return None
    half = len(rest) // 2
    rise = level(rest[half:]) - level(rest[:half])
    if rise > max(band, PLATEAU_BAND * scatter.error(half)):
        return None
    return int(curve.steps[first])
