"""Finds the constants behind the rewards that a game sends. What is computed is left unexplained.

A decision's reward is the cost of its physics steps, plus whatever happened in them. An episode ends between two
decisions, so its last reward holds anything from none to all of that cost.
"""

from __future__ import annotations

import itertools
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
MOST_OF_A_SIGN = 6
LEAST_OF_ITS_SIGN = 0.2
# So are this many that are evenly spaced.
LEAST_RUNGS = 4
# Noise reaches this many times as far from its middle as the bulk of it does.
NOISE_REACH = 2.5
# This many computed rewards show their range, to within this share of it.
ENOUGH_FOR_RANGE = 150
RANGE_MARGIN = 0.05
# For a normal distribution, the reach of noise is this many standard deviations.
NOISE_SIGMAS = 3.2
# The longest Decision Period that the Inspector offers.
MOST_PERIOD = 20


class Steps(NamedTuple):
    """What a decision earns when nothing happens: `usual`, and a computed part from `low` to `high`."""

    usual: float = 0
    low: float = 0
    high: float = 0

    @property
    def has_noise(self) -> bool:
        """Whether a computed reward comes with most decisions."""
        return bool(self.low or self.high)

    def part_of(self, rest: float) -> float:
        """How much of `rest` can be the cost of a step: `rest`, held between 0 and `usual`."""
        return min(max(rest, min(0, self.usual)), max(0, self.usual))

    def plain(self) -> tuple[float, float]:
        """The least and the most that a whole decision earns when nothing happens."""
        slack = 3 * ROUNDING * abs(self.usual)
        return self.usual + self.low - slack, self.usual + self.high + slack

    def bounds(self, reward: float, is_whole: bool) -> tuple[float, float]:
        """The least and the most that events can have added to a reward, on top of what a plain step earns.

        One that is not whole may hold only part of `usual`.
        """
        least = self.usual if is_whole else min(0, self.usual)
        most = self.usual if is_whole else max(0, self.usual)
        slack = ROUNDING * max(abs(reward), 3 * abs(self.usual))
        return reward - most - self.high - slack, reward - least - self.low + slack


def steps_of(on_the_way: Mapping[float, int], before: float | None = None) -> Steps:
    """Estimate what a decision earns when nothing happens, from the count of each mid-episode reward.

    `before` is what was usual until now.
    """
    total = sum(on_the_way.values())
    if not total:
        return Steps()
    usual = max(on_the_way, key=on_the_way.__getitem__)
    if on_the_way[usual] < LEAST_USUAL * total:
        usual = 0
    if before is not None and tidy(usual) != before:
        slack = 3 * ROUNDING * abs(before)
        as_before = sum(count for reward, count in on_the_way.items() if abs(reward - before) <= slack)
        if as_before >= STILL_USUAL * total:
            usual = before
    singles = sorted(reward - usual for reward, count in on_the_way.items() if count < REPEATS and reward != usual)
    if len(singles) <= max(MOST_SINGLES * total, 2 * MOST_OF_A_SIGN):
        return Steps(tidy(usual))
    low, middle, high = (singles[int(share * len(singles))] for share in (0.1, 0.5, 0.9))
    low = middle + NOISE_REACH * (low - middle)
    high = middle + NOISE_REACH * (high - middle)
    if len(singles) >= ENOUGH_FOR_RANGE:
        # Shaping is often bounded, as by the agent's speed, and then reaches no farther than it was seen to.
        margin = RANGE_MARGIN * (singles[-1] - singles[0])
        low = max(low, singles[0] - margin)
        high = min(high, singles[-1] + margin)
    return Steps(usual=tidy(usual), low=min(0, low), high=max(0, high))


def tidy(value: float) -> float:
    """The value without the error of 32-bit sums."""
    return float(f"{value:.5g}")


def is_round(value: float) -> bool:
    """Whether a value has one digit, or two of which the last is 5, as most that people choose do."""
    return f"{abs(value):.4e}"[2:6] in ("0000", "5000")


def last_digit_of(value: float) -> float:
    """The place of a value's last digit, such as 0.01 for 0.25."""
    return 10.0 ** int(Decimal(repr(value)).normalize().as_tuple().exponent)


def rungs(values: Iterable[float]) -> set[float]:
    """Those of the values that are evenly spaced with enough others to be a count times an amount."""
    present = set(values)
    found: set[float] = set()
    for first, second in itertools.combinations(sorted(present), 2):
        ladder = {tidy(first + (second - first) * rung) for rung in range(LEAST_RUNGS)}
        if ladder <= present and min(ladder) * max(ladder) > 0:
            found |= ladder
    return found


def is_chance(count: float, expected: float) -> bool:
    """Whether `count` is no higher than luck allows when `expected` were expected."""
    return count <= 1.5 * expected + 3 * math.sqrt(expected)


def roundest(low: float, high: float) -> float:
    """The number between them with the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    middle = (low + high) / 2
    candidates = (float(f"{middle:.{digits}e}") for digits in range(7))
    return next((candidate for candidate in candidates if low <= candidate <= high), middle)


def constants(
    counts: Mapping[float, int], steps: Steps, is_whole: bool, known: Iterable[float] = ()
) -> dict[float, float]:
    """Find the fixed amounts that a game gives, and map each reward that one explains to that constant.

    The constant may be 0. Those `known` from before are tried first.
    """
    unexplained = {reward: steps.bounds(reward, is_whole) for reward in counts}
    found: dict[float, float] = {}
    trusted = [0.0, *known]

    def coverage(value: float) -> int:
        return sum(counts[reward] for reward, (low, high) in unexplained.items() if low <= value <= high)

    def candidates() -> Iterator[float]:
        yield from trusted
        # Only the rewards that those have left get a vote.
        votes: Counter[float] = Counter()
        for reward, (low, high) in unexplained.items():
            votes[roundest(low, high)] += counts[reward]
        voted = [value for value, _ in votes.most_common(4 * MOST_OF_A_SIGN)]
        # Where a step pays much, one ending's rewards vote for several values, and only the true one covers them all.
        yield from voted if is_whole else sorted(voted, key=coverage, reverse=True)

    for value in candidates():
        covered = {reward: counts[reward] for reward, (low, high) in unexplained.items() if low <= value <= high}
        if value in trusted or _is_constant(value, covered, steps, is_whole):
            for reward in covered:
                found[reward] = value
                del unexplained[reward]
    for sign in (-1, 1):
        left = [reward for reward, (low, _) in unexplained.items() if sign * low > 0]
        doubtful = _steps_of_computed(found, counts, sign, left).difference(trusted)
        found = {reward: value for reward, value in found.items() if value not in doubtful}
    return found


def _steps_of_computed(
    found: Mapping[float, float], counts: Mapping[float, int], sign: int, left: list[float]
) -> set[float]:
    """The supposed constants of one sign that are more likely values of a computed reward.

    They are the rarer ones of a sign that has too many values. `left` are its rewards that no constant explains.
    """
    sizes: Counter[float] = Counter()
    for reward, value in found.items():
        if sign * value > 0:
            sizes[value] += counts[reward]
    if len(sizes) + min(len(left), MOST_OF_A_SIGN) <= MOST_OF_A_SIGN:
        return set()
    least = LEAST_OF_ITS_SIGN * (sum(sizes.values()) + sum(counts[reward] for reward in left))
    return {value for value, size in sizes.items() if size < least}


def _is_constant(value: float, counts: Mapping[float, int], steps: Steps, is_whole: bool) -> bool:
    """Whether a value stands clear of the noise, and either repeats or is too round for chance."""
    noise = steps.high - steps.low
    if not counts or abs(value) <= noise:
        return False
    unknown_cost = 0 if is_whole else abs(steps.usual)
    width = noise + unknown_cost + ROUNDING * abs(value)
    last_digit = last_digit_of(value)
    repeats = sum(counts.values()) if noise else max(counts.values())
    if width < 0.02 * last_digit or repeats >= REPEATS:
        return True
    if noise and not is_whole:
        # An ending keeps its first label, so it cannot wait to repeat.
        return width < 0.3 * last_digit
    if width >= last_digit or noise or not unknown_cost:
        return False
    # The rest of an ending is the cost of a whole number of physics steps.
    shares = [(reward - value) / steps.usual for reward in counts]
    return any(abs(share - Fraction(share).limit_denominator(MOST_PERIOD)) < 1e-4 for share in shares)
