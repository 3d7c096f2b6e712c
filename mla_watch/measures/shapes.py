"""The one description of value loss, and of entropy, that rules, panel and verdict all read."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .curves import LATEST_PARTS, STANDARD_ERRORS, Curve, levels, noise, window
from .direction import LEAST_FOR_A_DIRECTION, QUARTERS_FROM, Direction, direction_of

Phase = Literal["rising", "rising again", "peaked", "falling", "settled", "flat"]
# As ratios: the least change of a loss that counts, one that always does, and a rise worth naming.
LEAST_RATIO, LARGE_RATIO, RISE = 1.15, 1.3, 2
# It has come down from its peak once it is this many times lower.
SETTLED_RATIO = 1.6
# In nats. Below this, a discrete policy all but always does the same thing.
NO_ENTROPY = 0.02
# Entropy has changed when it has moved by this share of its start, and by this many times its noise.
ENTROPY_CHANGE, OVER_NOISE = 0.01, 2
# Its first point is its start, and four more give a direction.
LEAST_ENTROPIES = 5
# The trainer's rounding logs none at all as a hair below 0.
ROUNDING = 1e-4
# The least change of entropy that has a direction, and one that always has: as a share of its span, and in nats.
LEAST_SHARE, LEAST_NATS, LARGE_SHARE, LARGE_NATS = 0.05, 0.003, 0.15, 0.05
# Under this share of fully random it has decayed, wherever the log began.
DECAYED_SHARE = 0.5
# It is back up when it has won back this share of its fall, and this many times the least change.
BACK_SHARE, BACK_CHANGES = 0.5, 3


@dataclass(frozen=True)
class LossShape:
    """`low` is its lowest level, and `peak` its highest since then, or before if it has not risen since."""

    phase: Phase
    direction: Direction
    now: float
    low: float
    low_step: int
    peak: float

    @property
    def is_up(self) -> bool:
        return self.phase in ("rising", "rising again", "peaked")


def loss_shape(loss: Curve) -> LossShape | None:
    """Judged by ratios, as a loss spans orders of magnitude. None with too few points."""
    if len(loss) < LEAST_FOR_A_DIRECTION:
        return None
    logs = np.log(abs(loss.values).clip(1e-30))
    direction = direction_of(logs, math.log(LEAST_RATIO), math.log(LARGE_RATIO)) or "steady"
    size = window(len(loss)) if len(loss) >= QUARTERS_FROM else 1
    held = levels(logs, size)
    chance = STANDARD_ERRORS * noise(logs) * math.sqrt(2 / size) if size > 1 else 0
    rise, fall = max(math.log(RISE), chance), max(math.log(LARGE_RATIO), chance)
    # A textbook loss ends below where it began, so its low before the peak is the one that tells.
    highest = int((held - np.minimum.accumulate(held)).argmax())
    lowest = int(held[: highest + 1].argmin())
    has_risen = held[highest] - held[lowest] > rise
    phase: Phase
    if direction == "rising":
        dip = int((np.maximum.accumulate(held) - held).argmax())
        again = held[: dip + 1].max() - held[dip] > rise
        phase, lowest = ("rising again", dip + int(held[dip:].argmin())) if again else ("rising", int(held.argmin()))
    elif direction == "falling":
        phase = "falling"
    elif has_risen and held[-1] > max(held[highest] - max(fall, math.log(SETTLED_RATIO)), held[lowest] + rise):
        phase = "peaked"
    else:
        phase = "settled" if held[-1] < held.max() - max(fall, rise * (not has_risen)) else "flat"
    peak = held[highest] if has_risen and held[highest] > held[-1] else held.max()
    now = math.exp(logs[-1] if size == 1 and direction != "steady" else Curve(loss.steps, logs).now)
    low_step = int(loss.steps[len(loss) % size + lowest * size])
    return LossShape(phase, direction, now, min(now, math.exp(held[lowest])), low_step, max(now, math.exp(peak)))


@dataclass(frozen=True)
class EntropyShape:
    direction: Direction
    start: float
    low: float
    now: float
    # The least change that counts.
    least: float
    # That of wholly random choices, where it is known.
    maximum: float | None = None

    @property
    def was_never_random(self) -> bool:
        return 0 <= self.start <= 2 * NO_ENTROPY and self.low >= 0

    @property
    def has_decayed(self) -> bool:
        if self.maximum and NO_ENTROPY < self.now < DECAYED_SHARE * self.maximum:
            return True
        return self.start - self.now > (self.least / 2 if self.direction == "falling" else self.least)

    @property
    def has_risen(self) -> bool:
        """Above its start, on its way up, or back over half of what it fell."""
        rebound = self.now - self.low
        is_back = rebound > BACK_CHANGES * self.least and rebound > BACK_SHARE * (self.start - self.low)
        return self.now - self.start > self.least or is_back or (self.direction == "rising" and rebound > self.least)

    def __str__(self) -> str:  # OLD -> rules.descriptions.curves.describe_entropy
        dipped = min(self.start, self.now) - self.low > self.least and self.has_risen
        way = f"down to {self.low:.3f} and back up " if dipped else ""
        return f"went from {self.start:.3f} {way}to {self.now:.3f}" + (
            f" (fully random is {self.maximum:.3f})" if self.maximum else ""
        )


def entropy_shape(entropy: Curve, share: float = ENTROPY_CHANGE) -> EntropyShape | None:
    """None while it is too early."""
    if len(entropy) < LEAST_ENTROPIES:
        return None
    entropy = Curve(entropy.steps, np.where(abs(entropy.values) < ROUNDING, 0, entropy.values))
    values, start, span = entropy.values, float(entropy.values[0]), float(np.ptp(entropy.values))
    direction = (
        direction_of(values, max(LEAST_SHARE * span, LEAST_NATS), max(LARGE_SHARE * span, LARGE_NATS)) or "steady"
    )
    low = min(
        float(levels(values, window(len(values), LATEST_PARTS, 1 if len(values) < QUARTERS_FROM else 2)).min()),
        entropy.now,
    )
    # Continuous entropy can be near 0 or negative, where a share of it means nothing.
    scale = max(1.0, abs(start))
    # A fall too small to count as decay is not called one.
    if direction == "falling" and values.max() - entropy.now <= ENTROPY_CHANGE * scale / 2:
        direction = "steady"
    return EntropyShape(direction, start, low, entropy.now, max(share * scale, OVER_NOISE * noise(values)))
