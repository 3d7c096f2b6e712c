"""The one description of value loss, and of entropy, that rules, panel and verdict all read."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .curves import LATEST_PARTS, STANDARD_ERRORS, Curve, Values, levels, noise, window
from .direction import LEAST_FOR_A_DIRECTION, QUARTERS_FROM, Direction, direction_of

Phase = Literal["rising", "rising again", "peaked", "falling", "settled", "flat"]

# As ratios: the least change of a loss that counts, one that always does, and a rise worth naming.
LEAST_RATIO = 1.15
LARGE_RATIO = 1.3
RISE = 2
# It has come down from its peak once it is this many times lower.
SETTLED_RATIO = 1.6
# A loss of 0 has no logarithm.
LEAST_LOSS = 1e-30

# In nats. Below this, a discrete policy all but always does the same thing.
NO_ENTROPY = 0.02
# Entropy has changed when it has moved by this share of its start, and by OVER_NOISE times its noise.
ENTROPY_CHANGE = 0.01
OVER_NOISE = 2
# Its first point is its start, and four more give a direction.
LEAST_ENTROPIES = 5
# The trainer's rounding logs none at all as a hair below 0.
ROUNDING = 1e-4
# The least change of entropy that has a direction: as a share of its span, and in nats.
LEAST_SHARE = 0.05
LEAST_NATS = 0.003
# A change that always has one.
LARGE_SHARE = 0.15
LARGE_NATS = 0.05
# Under this share of fully random it has decayed, wherever the log began.
DECAYED_SHARE = 0.5
# It is back up when it has won back this share of its fall, and BACK_CHANGES times the least change.
BACK_SHARE = 0.5
BACK_CHANGES = 3


@dataclass(frozen=True)
class LossShape:
    """Where a loss is on its way up and down."""

    phase: Phase
    direction: Direction
    now: float
    # Its lowest level.
    low: float
    low_step: int
    # Its highest level since then, or before if it has not risen since.
    peak: float

    @property
    def is_up(self) -> bool:
        return self.phase in ("rising", "rising again", "peaked")


def loss_shape(loss: Curve) -> LossShape | None:
    """Describes a loss by ratios, as it spans orders of magnitude. None with too few points."""
    count = len(loss)
    if count < LEAST_FOR_A_DIRECTION:
        return None
    logs = np.log(np.maximum(abs(loss.values), LEAST_LOSS))
    direction = direction_of(logs, least=math.log(LEAST_RATIO), large=math.log(LARGE_RATIO)) or "steady"
    size = window(count) if count >= QUARTERS_FROM else 1
    held = levels(logs, size)
    chance = STANDARD_ERRORS * noise(logs) * math.sqrt(2 / size) if size > 1 else 0
    least_rise = max(math.log(RISE), chance)
    least_fall = max(math.log(LARGE_RATIO), chance)

    # A textbook loss ends below where it began, so its low before the peak is the one that tells.
    highest = int((held - np.minimum.accumulate(held)).argmax())
    lowest = int(held[: highest + 1].argmin())
    has_risen = held[highest] - held[lowest] > least_rise
    settled_below = max(held[highest] - max(least_fall, math.log(SETTLED_RATIO)), held[lowest] + least_rise)

    phase: Phase
    if direction == "rising":
        phase, lowest = _rising_phase(held, least_rise)
    elif direction == "falling":
        phase = "falling"
    elif has_risen and held[-1] > settled_below:
        phase = "peaked"
    elif held[-1] < held.max() - (least_fall if has_risen else least_rise):
        phase = "settled"
    else:
        phase = "flat"

    peak = held[highest] if has_risen and held[highest] > held[-1] else held.max()
    is_short_and_moving = size == 1 and direction != "steady"
    now = math.exp(logs[-1] if is_short_and_moving else Curve(loss.steps, logs).now)
    return LossShape(
        phase=phase,
        direction=direction,
        now=now,
        low=min(now, math.exp(held[lowest])),
        low_step=int(loss.steps[count % size + lowest * size]),
        peak=max(now, math.exp(peak)),
    )


def _rising_phase(held: Values, least_rise: float) -> tuple[Phase, int]:
    """Whether a rising loss had clearly come down before, and the index of the level that it rises from."""
    dip = int((np.maximum.accumulate(held) - held).argmax())
    if held[: dip + 1].max() - held[dip] > least_rise:
        return "rising again", dip + int(held[dip:].argmin())
    return "rising", int(held.argmin())


@dataclass(frozen=True)
class EntropyShape:
    """How the randomness of a policy has changed."""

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
        """Whether it is clearly below its start, or far below fully random."""
        if self.maximum and NO_ENTROPY < self.now < DECAYED_SHARE * self.maximum:
            return True
        least = self.least / 2 if self.direction == "falling" else self.least
        return self.start - self.now > least

    @property
    def has_risen(self) -> bool:
        """Whether it is above its start, on its way up, or back over half of what it fell."""
        rebound = self.now - self.low
        is_back = rebound > BACK_CHANGES * self.least and rebound > BACK_SHARE * (self.start - self.low)
        return self.now - self.start > self.least or is_back or (self.direction == "rising" and rebound > self.least)


def entropy_shape(entropy: Curve, share: float = ENTROPY_CHANGE) -> EntropyShape | None:
    """Describes entropy, which has changed once it has moved by `share` of its start. None while it is too early."""
    count = len(entropy)
    if count < LEAST_ENTROPIES:
        return None
    values = np.where(abs(entropy.values) < ROUNDING, 0, entropy.values)
    start = float(values[0])
    now = Curve(entropy.steps, values).now
    highest = float(values.max())
    span = highest - float(values.min())
    least_turn = max(LEAST_SHARE * span, LEAST_NATS)
    direction = direction_of(values, least_turn, large=max(LARGE_SHARE * span, LARGE_NATS)) or "steady"
    size = window(count, LATEST_PARTS, least=1 if count < QUARTERS_FROM else 2)
    # Continuous entropy can be near 0 or negative, where a share of it means nothing.
    scale = max(1.0, abs(start))
    # A fall too small to count as decay is not called one.
    if direction == "falling" and highest - now <= ENTROPY_CHANGE * scale / 2:
        direction = "steady"
    return EntropyShape(
        direction=direction,
        start=start,
        low=min(float(levels(values, size).min()), now),
        now=now,
        least=max(share * scale, OVER_NOISE * noise(values)),
    )
