"""Groups the endings that no constant explains: by their last reward against the shaping, and by their length."""

from __future__ import annotations

import bisect
import math
from collections import Counter, defaultdict, deque
from typing import Iterable, Mapping, Sequence

from .values import NOISE_SIGMAS, REPEATS, ROUNDING, Steps, is_chance, is_round, last_digit_of, rungs

# Last rewards within this share of each other may be two values of one computed reward.
NEARBY = 0.25
# A constant comes at least this many times as often as all that is computed nearby.
STANDS_OUT = 6
# It stays one while it comes this many times as often.
STILL_STANDS_OUT = 2
# Under shaping, a constant is named only if it is known to within this share of itself.
MOST_ERROR = 0.15
# Nor if its last rewards have more than this many times the variance of the shaping.
MOST_VARIANCE = 2
ENOUGH_FOR_VARIANCE = 30
KEPT_COMPUTED = 120
# Where rewards begin, in half widths of the shaping from its middle: at the nearest, and with no cluster beyond it.
NEAREST_CUT = 0.3
FARTHEST_CUT = 1.25
# The gap before a cluster is looked for at steps of this many half widths, by the last rewards within three of them.
CUT_STEP = 0.05
MOST_PLACES = 40
# Shaping may pass for an ending's reward in this share of episodes.
FALSE_ENDINGS = 0.002
# A shorter episode is over too soon to have been timed.
LEAST_TIME_LIMIT = 20
# Episodes pile up at a time limit: in its last two lengths, this many times as many end as in the four before.
PILE = 2


class ComputedEndings:
    """Remembers the last rewards that were computed, so that none of their values is taken for a constant."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=KEPT_COMPUTED)

    def remember(self, last: float) -> None:
        self._recent.append(last)

    def false_constants(
        self, found: Mapping[float, float], counts: Mapping[float, int], steps: Steps, known: Iterable[float]
    ) -> set[float]:
        """Those of the supposed constants that are more likely values of a computed reward.

        `found` has the constant of some of the last rewards in `counts`. Those `known` have named endings before.
        """
        members: dict[float, dict[float, int]] = defaultdict(dict)
        for reward, value in found.items():
            if value:
                members[value][reward] = counts[reward]
        false = rungs(members)
        for value, own in members.items():
            rivals = (reward for reward in counts if _may_be_one(value, found.get(reward), steps))
            nearby = sum(counts[reward] for reward in rivals if _is_near(reward, value, steps))
            episodes = sum(own.values())
            if value in known:
                is_false = nearby > 1 and episodes < STILL_STANDS_OUT * nearby
            else:
                is_crowded = episodes < STANDS_OUT * nearby
                is_false = is_crowded or not _is_sharp(value, own, steps) or self._was_computed(value, steps)
            if is_false:
                false.add(value)
        return false

    def _was_computed(self, value: float, steps: Steps) -> bool:
        """Whether an ending near this value has been labelled as computed. A new label would split it."""
        return any(_is_near(last, value, steps) for last in self._recent)


def _may_be_one(value: float, other: float | None, steps: Steps) -> bool:
    """Whether a supposed constant and another, or a reward with none, may be two values of one computed reward."""
    if other is None:
        return True
    if other in (0, value):
        return False
    # Two round values may well be two constants, however near they are. Under shaping, any value looks round.
    return steps.has_noise or not (is_round(value) and is_round(other))


def _is_near(last: float, value: float, steps: Steps) -> bool:
    low, high = steps.bounds(last, is_whole=False)
    reach = NEARBY * abs(value)
    return low - reach <= value <= high + reach


def _is_sharp(value: float, counts: Mapping[float, int], steps: Steps) -> bool:
    """Whether these last rewards settle their constant, so that it can be their name for the rest of the run."""
    episodes = sum(counts.values())
    is_exact = all(math.isclose(reward, value, rel_tol=ROUNDING) for reward in counts)
    if is_exact or not steps.has_noise:
        # Digits that part of a step's cost may have given are no part of a constant.
        is_resolved = is_exact or last_digit_of(value) > abs(steps.usual)
        return is_round(value) or (is_resolved and episodes >= REPEATS)
    mean = sum(reward * count for reward, count in counts.items()) / episodes
    # The last decision holds anything from none to all of what a decision earns on average.
    half_drift = (steps.usual + (steps.low + steps.high) / 2) / 2
    deviation = (steps.high - steps.low) / 2 / NOISE_SIGMAS
    error = abs(half_drift) + deviation * (3 / math.sqrt(episodes) + 0.25)
    variance = sum((reward - mean) ** 2 * count for reward, count in counts.items()) / episodes
    if variance > MOST_VARIANCE * (deviation**2 + half_drift**2):
        return False
    # With few episodes, the many values of a computed reward cannot be told from wide shaping.
    if episodes < ENOUGH_FOR_VARIANCE and NOISE_SIGMAS * deviation > NEARBY * abs(value):
        return False
    return is_round(value) and abs(mean - half_drift - value) <= error <= MOST_ERROR * abs(value)


def cut(sign: int, lasts: Sequence[float], steps: Steps, strays: Sequence[float], stray_share: float) -> float:
    """The last reward beyond which an episode has ended with a reward of this sign, and not with shaping alone.

    It lies in the gap before the cluster of `lasts` on that side, if there is one. `strays` are rewards on the way
    that lay beyond the bulk of the shaping, which `stray_share` of all decisions do.
    """
    middle = (steps.low + steps.high) / 2 + max(0, sign * steps.usual) * sign
    half_width = (steps.high - steps.low) / 2
    own_strays = sorted(sign * (stray - middle) for stray in strays if sign * (stray - middle) > 0)
    tail_share = stray_share * len(own_strays) / max(1, len(strays))
    farthest = FARTHEST_CUT * half_width
    if tail_share > FALSE_ENDINGS:
        farthest = max(farthest, own_strays[int((1 - FALSE_ENDINGS / tail_share) * len(own_strays))])

    distances = sorted(sign * (last - middle) for last in lasts)
    beyond = [distance for distance in distances if distance > half_width]
    if is_chance(len(beyond), max(tail_share, FALSE_ENDINGS) * len(lasts)):
        return middle + sign * farthest
    nearest = NEAREST_CUT * half_width
    cluster = beyond[len(beyond) // 2]
    return middle + sign * _gap(distances, nearest, farthest, cluster, step=CUT_STEP * half_width)


def _gap(distances: Sequence[float], nearest: float, farthest: float, cluster: float, step: float) -> float:
    """The place before a cluster with the fewest of the sorted `distances` around it."""
    farthest = min(farthest, cluster - nearest)
    step = max(step, (farthest - nearest) / MOST_PLACES)
    places = [nearest + step * index for index in range(int((farthest - nearest) / step) + 1)]
    # With no episode that ends on shaping alone, all of the cluster's near tail is its own.
    is_alone = bisect.bisect(distances, nearest) == bisect.bisect(distances, -nearest)
    has_gap_inside = bisect.bisect(distances, cluster / 2) == bisect.bisect(distances, nearest)
    ideal = nearest if is_alone and has_gap_inside else cluster / 2

    def crowding(place: float) -> tuple[int, float]:
        around = bisect.bisect(distances, place + 3 * step) - bisect.bisect(distances, place - 3 * step)
        return around, abs(place - ideal)

    return min(places, key=crowding)


class TimeLimit:
    """Finds the length at which a game's own clock calls `EndEpisode`. The trainer is not told that time ran out."""

    def __init__(self) -> None:
        self._longest = 0
        # How many episodes had each of the longest lengths, of those that Max Step did not end.
        self._counts: Counter[int] = Counter()
        self._is_found = False

    def learn(self, lengths: Sequence[int], longest: int) -> None:
        """Take the lengths of some episodes that the game ended, and the longest of those and any others."""
        self._longest = max(self._longest, longest)
        self._counts.update(lengths)
        self._counts = Counter({length: count for length, count in self._counts.items() if length > self._longest - 6})
        at_limit = self._counts[self._longest] + self._counts[self._longest - 1]
        just_before = sum(self._counts.values()) - at_limit
        self._is_found = self._longest >= LEAST_TIME_LIMIT and at_limit >= max(REPEATS, PILE * just_before)

    def is_reached_by(self, length: int) -> bool:
        # An episode begins between two decisions, so the same time may hold one decision fewer.
        return self._is_found and length >= self._longest - 1
