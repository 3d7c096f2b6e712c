"""Learns a game's constants as its rewards come, and says which of them each reward holds."""

from __future__ import annotations

import itertools
import math
from collections import Counter, deque
from typing import Mapping, NamedTuple, Sequence

from .clusters import NEARBY, ComputedEndings, cut
from .values import REPEATS, ROUNDING, Steps, constants, is_chance, is_round, steps_of, tidy

# Each becomes a curve.
MOST_KNOWN = 24
# Fewer decisions do not settle the cost of a step. It is estimated anew whenever enough more have come.
LEAST_DECISIONS = 50
ENOUGH_DECISIONS = 300
# A rare constant shows only over several summaries, so this many rewards are remembered.
REMEMBERED = 120
# How often things happen on the way is known from about this many decisions.
RECENT_DECISIONS = 20_000
# Only the commonest endings are often joined by something from the way.
MOST_JOINED = 4
# Likewise of the constants on the way.
MOST_PAIRED = 8
# A last reward within this share of an ending is that ending, if small things happen on the way often enough.
NEAR = 0.15
# A constant that comes in this share of decisions is shaping.
FREQUENT = 0.1


class Split(NamedTuple):
    """What the last reward of an episode holds."""

    # The sign of the ending's reward, or 0 if it has none.
    sign: int
    # That reward. None if it is computed, or if shaping blurs it.
    constant: float | None = None
    # A constant from the way that came in the same decision.
    beside: float = 0


class Sorter:
    """Remembers the cost of a step, the constants on the way, and those that end episodes."""

    def __init__(self) -> None:
        self.steps = Steps()
        # The rewards that wait for the next estimate of that, and how many the last one had.
        self._pooled: Counter[float] = Counter()
        self._estimated_from = 0
        # Recent decisions on the way, by their constant. None is for those with none.
        self._way: Counter[float | None] = Counter()
        self._known: list[float] = []
        self._endings: Counter[float] = Counter()
        self._unexplained: deque[float] = deque(maxlen=REMEMBERED)
        self._lasts: deque[float] = deque(maxlen=REMEMBERED)
        self._computed = ComputedEndings()
        # Under shaping: the values that repeat on the way, and the endings that `SetReward` gives with none on top.
        self._repeated: set[float] = set()
        self._exact: set[float] = set()

    def on_the_way(self, counts: Mapping[float, int]) -> dict[float, tuple[float, ...]]:
        """Learn from a batch of mid-episode rewards, and return the constants in each reward that has any.

        `counts` says how often each reward came. The cost of a step is not among the constants.
        """
        total = sum(counts.values())
        self._learn_steps(counts)
        low, high = self.steps.plain()
        events = {reward: count for reward, count in counts.items() if not low <= reward <= high}
        found = constants(Counter(self._unexplained) + Counter(events), self.steps, is_whole=True, known=self._known)
        self._known += [value for value in dict.fromkeys(found.values()) if value and value not in self._known]
        del self._known[MOST_KNOWN:]
        found = {reward: value for reward, value in found.items() if not value or value in self._known}
        self._count_on_the_way(total, events, found)
        terms = self._pairs([reward for reward in events if reward not in found])
        terms.update({reward: (value,) for reward, value in found.items()})
        left = [reward for reward in [*self._unexplained, *Counter(events).elements()] if reward not in terms]
        self._unexplained = deque(left, maxlen=REMEMBERED)
        return {reward: values for reward, values in terms.items() if any(values)}

    def _learn_steps(self, counts: Mapping[float, int]) -> None:
        """Keep up what a decision earns when nothing happens. Small batches are pooled, as few rewards mislead."""
        self._pooled.update(counts)
        decisions = sum(self._pooled.values())
        if decisions >= min(ENOUGH_DECISIONS, self._estimated_from):
            before = self.steps.usual if self._estimated_from >= LEAST_DECISIONS else None
            self.steps = steps_of(self._pooled, before)
            self._estimated_from = decisions
            self._repeated = {reward for reward, count in self._pooled.items() if count > 1}
        if decisions >= ENOUGH_DECISIONS:
            self._pooled = Counter()

    def _count_on_the_way(self, decisions: int, events: Mapping[float, int], found: Mapping[float, float]) -> None:
        """Keep up how often each constant comes. Older decisions count for less."""
        if sum(self._way.values()) > RECENT_DECISIONS:
            self._way = Counter({value: (count + 1) // 2 for value, count in self._way.items()})
        self._way[0] += decisions - sum(events.values())
        for reward, count in events.items():
            self._way[found.get(reward)] += count

    def _pairs(self, rewards: Sequence[float]) -> dict[float, tuple[float, ...]]:
        """The rewards that are a step's cost plus two common constants, each with that pair.

        Two things may happen in one decision, too seldom for their sum to show as a constant.
        """
        if self.steps.has_noise:
            return {}
        common = [value for value, _ in self._way.most_common(MOST_PAIRED) if value]
        sums: dict[float, tuple[float, ...]] = {}
        for pair in itertools.combinations_with_replacement(common, 2):
            sums.setdefault(tidy(sum(pair)), pair)
        rests = {reward: tidy(reward - self.steps.usual) for reward in rewards}
        return {reward: sums[rest] for reward, rest in rests.items() if rest in sums}

    def at_max_step(self, last: float) -> float | None:
        """The mid-episode constant in the last reward of an episode that reached Max Step.

        It may be 0, and is None if no known constant fits.
        """
        low, high = self.steps.bounds(last, is_whole=False)
        return next((value for value in (0, *self._known) if low <= value <= high), None)

    def at_the_end(self, lasts: Sequence[float]) -> dict[float, Split]:
        """Learn from episodes' last rewards, and say what each holds: constants first, and then clusters."""
        counts = Counter([*self._lasts, *lasts])
        self._lasts.extend(lasts)
        pairs = self._constants_at_the_end(counts)
        for value in (pairs[reward][0] for reward in lasts if reward in pairs):
            if value and (value in self._endings or len(self._endings) < MOST_KNOWN):
                self._endings[value] += 1

        splits = {}
        for reward, (value, beside) in pairs.items():
            if value in self._endings:
                splits[reward] = Split(sign=1 if value > 0 else -1, constant=value, beside=beside)
            elif not value and (beside or not self.steps.has_noise):
                splits[reward] = Split(sign=0, constant=0, beside=beside)
        low, high = self._cuts([reward for reward in counts.elements() if reward not in splits])
        for reward in lasts:
            if reward in splits:
                continue
            if low <= reward <= high:
                splits[reward] = Split(sign=0, constant=0)
            else:
                splits[reward] = Split(sign=1 if reward > high else -1)
                self._computed.remember(reward)
        return splits

    def _constants_at_the_end(self, all_counts: Counter[float]) -> dict[float, tuple[float, float]]:
        """The last rewards that are an ending's constant plus a mid-episode one, with both. Either may be 0."""
        exact = {reward: tidy(reward) for reward, count in all_counts.items() if self._is_exact(reward, count)}
        self._exact = {*self._exact.intersection(self._endings), *exact.values()}
        counts = Counter({reward: count for reward, count in all_counts.items() if reward not in exact})
        known = [value for value, _ in self._endings.most_common() if value not in self._exact]
        found = constants(counts, self.steps, is_whole=False, known=known)
        joined = self._joined(counts, found)
        others = {reward: count for reward, count in all_counts.items() if reward not in joined}
        if joined:
            # Those may have passed for the many values of something computed, and hidden a rare constant.
            inexact = {reward: count for reward, count in others.items() if reward not in exact}
            found = constants(inexact, self.steps, is_whole=False, known=known)
        found.update(exact)
        # Under shaping, the values of a computed reward pass for a constant's far tail, and must count against it.
        tails = {reward: counts[reward] for reward, (_, beside) in joined.items() if not beside}
        rivals = {**others, **tails} if self.steps.has_noise else others
        false = self._computed.false_constants(found, rivals, self.steps, known=self._endings)
        for value in false:
            del self._endings[value]
        pairs = {reward: (value, 0.0) for reward, value in found.items()}
        pairs.update(joined)
        real = {0, *found.values()} - false
        return {reward: pair for reward, pair in pairs.items() if pair[0] in real}

    def _is_exact(self, last: float, count: int) -> bool:
        """Whether a last reward is a constant with no shaping on top, though other decisions have shaping."""
        if not self.steps.has_noise or not last or last in self._repeated:
            return False
        value = tidy(last)
        if not is_round(value) or not math.isclose(last, value, rel_tol=ROUNDING / 100):
            return False
        low, high = self.steps.bounds(last, is_whole=False)
        return count >= REPEATS or value in self._exact or not low <= 0 <= high

    def _cuts(self, lasts: Sequence[float]) -> tuple[float, float]:
        """The least and the most that the last decision earns in an episode that ends with no reward."""
        if not self.steps.has_noise:
            return min(0, self.steps.usual), max(0, self.steps.usual)
        stray_share = self._way[None] / (sum(self._way.values()) or 1)
        low, high = (cut(sign, lasts, self.steps, list(self._unexplained), stray_share) for sign in (-1, 1))
        return low, high

    def _frequent(self) -> list[float]:
        """The constants that come so often on the way that they are shaping."""
        decisions = sum(self._way.values())
        return [value for value, count in self._way.items() if value and count >= FREQUENT * decisions]

    def _with_frequent_company(self, sizes: Counter[float]) -> Counter[float]:
        """How many episodes each constant would end, with those in which a frequent reward from the way joins it.

        Shaping on a grid joins most endings, and the bare constant need not be the commonest of its sums.
        """
        frequent = self._frequent()
        whole: Counter[float] = Counter()
        for ending, size in sizes.items():
            reach = max((abs(value) for value in frequent if abs(value) <= NEARBY * abs(ending)), default=0)
            company = [other for other in sizes if 0 < tidy(abs(other - ending)) <= reach]
            whole[ending] = size + sum(sizes[other] for other in company)
            if not company:
                continue
            # An ending keeps its label while one of its sums is as common. At first, 1 is likelier than 0.9.
            if self._endings[ending] > max(self._endings[other] for other in company):
                whole[ending] *= 10
            elif f"{abs(ending):e}".startswith(("1.000", "2.000", "5.000")):
                whole[ending] *= 2
        return whole

    def _joined(self, counts: Counter[float], found: dict[float, float]) -> dict[float, tuple[float, float]]:
        """The last rewards that are best explained as a commoner ending plus a mid-episode reward, with both parts.

        They must be no more frequent than that coincidence would be.
        """
        sizes: Counter[float] = Counter()
        for reward, value in found.items():
            sizes[value] += counts[reward]
        steps = self.steps
        decisions = sum(self._way.values()) or 1
        sizes = self._with_frequent_company(sizes)
        # How far the computed rewards on the way reach, and how far anything on the way does.
        strays = [0, *(reward - steps.usual for reward in self._unexplained)]
        least_stray = min(strays)
        most_stray = max(strays)
        # Which value of shaping on a grid is the usual one is chance, so it reaches as far both ways.
        grid = max(map(abs, self._frequent()), default=0)
        least = min(least_stray, 2 * steps.low, 2 * steps.high, -grid, *self._known)
        most = max(most_stray, 2 * steps.low, 2 * steps.high, grid, *self._known)
        # The shares of decisions on the way in which anything happens, and something computed.
        eventful_share = 1 if steps.has_noise else 1 - self._way[0] / decisions
        stray_share = self._way[None] / decisions
        # Computed rewards on the way explain last rewards with no constant only if they explain about all of them.
        explained = sum(counts[reward] for reward in found)
        if not is_chance(sum(counts.values()) - explained, explained * stray_share):
            stray_share = 0
        commonest = sizes.most_common(MOST_JOINED)
        joined = {}
        for reward, count in counts.items():
            own_size = sizes[found[reward]] if reward in found else count
            low, high = steps.bounds(reward, is_whole=False)
            explanations = []
            for ending, size in commonest:
                if size <= own_size:
                    continue
                # What would have come from the way.
                below = low - ending
                above = high - ending
                beside = next((value for value in self._known if below <= value <= above), 0)
                near = (NEARBY if grid else NEAR) * abs(ending)
                if min(abs(below), abs(above)) <= near and below <= most and above >= least:
                    share = 1 if grid and min(abs(below), abs(above)) <= grid <= near else eventful_share
                elif beside:
                    share = self._way[beside] / decisions
                elif reward not in found and below <= most_stray and above >= least_stray:
                    share = stray_share
                else:
                    share = 0
                if is_chance(own_size, size * share):
                    explanations.append((size * share, ending, beside))
            if explanations:
                joined[reward] = max(explanations)[1:]
        return joined
