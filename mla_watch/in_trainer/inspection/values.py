"""Finds the constants behind the rewards that a game sends. What is computed is left unexplained.

A decision's reward is the cost of its physics steps, plus whatever happened in them. An episode ends between two
decisions, so its last reward holds anything from none to all of that cost.
"""

from __future__ import annotations

import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from typing import Iterable, Iterator, Mapping, NamedTuple

# Sums of 32-bit floats that differ by this share are the same.
ROUNDING = 2e-5
# A value that comes this often, to the last digit, was not computed from positions or speeds.
REPEATS = 3
# The cost of a step is the commonest reward, if at least this share of decisions have it.
LEAST_USUAL = 0.2
# It stays that while this share have it. Labels are measured from it, and would change their meaning.
STILL_USUAL = 0.05
# Where more than this share of decisions have a value of their own, a computed reward comes on the way.
MOST_SINGLES = 0.1
# More constants of one sign than this are the steps of something computed, such as a bonus for the time left.
MOST_OF_A_SIGN, LEAST_OF_ITS_SIGN = 6, 0.2
# Noise reaches this many times as far from its middle as the bulk of it does.
NOISE_REACH = 2.5
# The longest Decision Period that the Inspector offers.
MOST_PERIOD = 20


class Steps(NamedTuple):
    """What a decision earns when nothing happens: `usual`, and a computed part from `low` to `high`."""

    usual: float = 0
    low: float = 0
    high: float = 0

    def part_of(self, rest: float) -> float:
        """How much of it the cost of a step can be."""
        return min(max(rest, min(0, self.usual)), max(0, self.usual))

    def plain(self) -> tuple[float, float]:
        """The least and the most that a whole decision earns so."""
        slack = 3 * ROUNDING * abs(self.usual)
        return self.usual + self.low - slack, self.usual + self.high + slack

    def bounds(self, reward: float, is_whole: bool) -> tuple[float, float]:
        """Of what came on top of that."""
        least, most = (self.usual, self.usual) if is_whole else (min(0, self.usual), max(0, self.usual))
        slack = ROUNDING * max(abs(reward), 3 * abs(self.usual))
        return reward - most - self.high - slack, reward - least - self.low + slack


def steps_of(on_the_way: Mapping[float, int], before: float | None = None) -> Steps:
    """From the count of each reward, of decisions that end no episode. `before` is what was usual until now."""
    if not (total := sum(on_the_way.values())):
        return Steps()
    usual = max(on_the_way, key=on_the_way.__getitem__)
    usual = usual if on_the_way[usual] >= LEAST_USUAL * total else 0
    if before is not None and tidy(usual) != before:
        slack = 3 * ROUNDING * abs(before)
        if sum(count for each, count in on_the_way.items() if abs(each - before) <= slack) >= STILL_USUAL * total:
            usual = before
    singles = sorted(each - usual for each, count in on_the_way.items() if count < REPEATS and each != usual)
    if len(singles) <= max(MOST_SINGLES * total, 2 * MOST_OF_A_SIGN):
        return Steps(tidy(usual))
    low, middle, high = (singles[int(share * len(singles))] for share in (0.1, 0.5, 0.9))
    low, high = middle + NOISE_REACH * (low - middle), middle + NOISE_REACH * (high - middle)
    return Steps(tidy(usual), min(0, low), max(0, high))


def tidy(value: float) -> float:
    """Without the error of 32-bit sums."""
    return float(f"{value:.5g}")


def is_chance(count: float, expected: float) -> bool:
    """Whether something came no more often than luck allows, of which that many were expected."""
    return count <= 1.5 * expected + 3 * math.sqrt(expected)


def roundest(low: float, high: float) -> float:
    """The number between them with the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    middle = (low + high) / 2
    candidates = (float(f"{middle:.{digits}e}") for digits in range(7))
    return next((each for each in candidates if low <= each <= high), middle)


def constants(
    counts: Mapping[float, int], steps: Steps, is_whole: bool, known: Iterable[float] = ()
) -> dict[float, float]:
    """For each reward that a constant explains, that constant, which may be 0. Those `known` from before come first."""
    bounds = {reward: steps.bounds(reward, is_whole) for reward in counts}
    found: dict[float, float] = {}
    first = [0.0, *known]

    def candidates() -> Iterator[float]:
        yield from first
        votes: Counter[float] = Counter()
        for reward, (low, high) in bounds.items():
            votes[roundest(low, high)] += counts[reward]
        yield from (each for each, _ in votes.most_common(4 * MOST_OF_A_SIGN))

    for value in candidates():
        covered = [reward for reward, (low, high) in bounds.items() if low <= value <= high]
        if value in first or _is_constant(value, {each: counts[each] for each in covered}, steps, is_whole):
            for reward in covered:
                found[reward] = value
                del bounds[reward]
    for sign in (-1, 1):
        sizes: Counter[float] = Counter()
        for reward, value in found.items():
            sizes[value] += counts[reward] * (sign * value > 0)
        left = [reward for reward, (low, _) in bounds.items() if sign * low > 0]
        if len(+sizes) + min(len(left), MOST_OF_A_SIGN) > MOST_OF_A_SIGN:
            least = LEAST_OF_ITS_SIGN * (sum(sizes.values()) + sum(counts[each] for each in left))
            found = {r: v for r, v in found.items() if sign * v <= 0 or v in first or sizes[v] >= least}
    return found


def _is_constant(value: float, counts: Mapping[float, int], steps: Steps, is_whole: bool) -> bool:
    """It stands clear of the noise, and either repeats or is too round for chance."""
    noise = steps.high - steps.low
    if not counts or abs(value) <= noise:
        return False
    width = noise + abs(steps.usual) * (not is_whole) + ROUNDING * abs(value)
    last_digit = 10.0 ** int(Decimal(repr(value)).normalize().as_tuple().exponent)
    if width < 0.02 * last_digit or (sum(counts.values()) if noise else max(counts.values())) >= REPEATS:
        return True
    # The rest of an ending is the cost of a whole number of physics steps.
    shares = [(reward - value) / steps.usual for reward in counts if steps.usual and not (noise or is_whole)]
    return width < last_digit and any(
        abs(each - Fraction(each).limit_denominator(MOST_PERIOD)) < 1e-4 for each in shares
    )
