"""How much of a curve's movement is chance, and so how large a gain must be to count."""

import math

from .curves import FINE_PARTS, STANDARD_ERRORS, Values, levels, noise, window

# A change shows to the eye at this many times the noise of single points.
VISIBLE_NOISE = 1.5
# It also shows at this share of the reward itself.
VISIBLE_SHARE = 0.25
# However long and quiet the curve, no gain is under this share of the noise.
LEAST_OF_NOISE = 0.5
# Nor is it under this share of the reward.
LEAST_OF_REWARD = 0.01
# Blocks of fewer points show no more wander than neighbours do.
LEAST_BLOCK = 3
# Keeps a curve that is all zeros from dividing by zero.
TINY = 1e-300


class Scatter:
    """How far the level of a window may be off by chance.

    `floor` is a change that is never real, however quiet the curve. `overlapping` points share episodes.
    """

    def __init__(self, values: Values, floor: float, overlapping: bool) -> None:
        self.floor = floor
        self.lag = window(len(values), FINE_PARTS, least=1) if overlapping else 1
        # The noise of single points.
        self.single = noise(values, self.lag)
        # Slow wander shows between windows and not between neighbours, and averages away more slowly.
        block = len(values) // FINE_PARTS
        wander = noise(levels(values, block)) if block >= LEAST_BLOCK else 0
        self._block = max(block, self.lag)
        self._block_error = max(wander, self.single / math.sqrt(self._block / self.lag))
        self._errors: dict[int, float] = {}

    def error(self, size: int) -> float:
        """The standard error of the level of a window of this many points."""
        if size not in self._errors:
            averaged = self._block_error / math.sqrt(max(1, size / self._block))
            self._errors[size] = max(self.single / math.sqrt(size), averaged)
        return self._errors[size]

    def gain(self, start: float, start_size: int, reached: float, size: int) -> float:
        """The gain from one window's level to another's, as a multiple of the least that counts.

        A gain counts when it is beyond chance, and large enough to see.
        """
        magnitude = max(abs(start), abs(reached))
        chance = STANDARD_ERRORS * math.hypot(self.error(size), self.error(start_size))
        visible = min(VISIBLE_NOISE * self.single, VISIBLE_SHARE * magnitude)
        least = max(chance, visible, LEAST_OF_NOISE * self.single, LEAST_OF_REWARD * magnitude, self.floor, TINY)
        return (reached - start) / least
