"""Learns a game's constants as its rewards come, and says which of them each reward holds."""

from __future__ import annotations

import itertools
from collections import Counter, deque
from typing import Mapping, Sequence

from .values import Steps, constants, is_chance, steps_of, tidy

# Each becomes a curve.
MOST_KNOWN = 24
# Fewer decisions do not change what is known of the cost of a step.
LEAST_DECISIONS = 50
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


class Sorter:
    """Remembers the cost of a step, the constants on the way, and those that end episodes."""

    def __init__(self) -> None:
        self.steps = Steps()
        self._has_steps = False
        # Recent decisions on the way, by their constant. None is for those with none.
        self._way: Counter[float | None] = Counter()
        self._known: list[float] = []
        self._endings: Counter[float] = Counter()
        self._unexplained: deque[float] = deque(maxlen=REMEMBERED)
        self._lasts: deque[float] = deque(maxlen=REMEMBERED)

    def on_the_way(self, counts: Mapping[float, int]) -> dict[float, tuple[float, ...]]:
        """Learn from a batch of mid-episode rewards, and return the constants in each reward that has any.

        `counts` says how often each reward came. The cost of a step is not among the constants.
        """
        total = sum(counts.values())
        if total >= LEAST_DECISIONS or not self._has_steps:
            self.steps = steps_of(counts, self.steps.usual if self._has_steps else None)
            self._has_steps = total >= LEAST_DECISIONS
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
        if self.steps.low or self.steps.high:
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

    def at_the_end(self, lasts: Sequence[float]) -> dict[float, tuple[float, float]]:
        """Learn from episodes' last rewards, and split each into its ending's constant and a mid-episode one.

        Either may be 0. A reward that cannot be split is left out.
        """
        counts = Counter([*self._lasts, *lasts])
        known = [value for value, _ in self._endings.most_common()]
        self._lasts.extend(lasts)
        found = constants(counts, self.steps, is_whole=False, known=known)
        joined = self._joined(counts, found)
        if joined:
            # Those may have passed for the many values of something computed, and hidden a rare constant.
            others = {reward: count for reward, count in counts.items() if reward not in joined}
            found = constants(others, self.steps, is_whole=False, known=known)
        splits = {reward: (value, 0.0) for reward, value in found.items()}
        splits.update(joined)
        for value in (splits[reward][0] for reward in lasts if reward in splits):
            if value and (value in self._endings or len(self._endings) < MOST_KNOWN):
                self._endings[value] += 1
        return {reward: pair for reward, pair in splits.items() if not pair[0] or pair[0] in self._endings}

    def _joined(self, counts: Counter[float], found: dict[float, float]) -> dict[float, tuple[float, float]]:
        """The last rewards that are best explained as a commoner ending plus a mid-episode reward, with both parts.

        They must be no more frequent than that coincidence would be.
        """
        sizes: Counter[float] = Counter()
        for reward, value in found.items():
            sizes[value] += counts[reward]
        steps = self.steps
        decisions = sum(self._way.values()) or 1
        # How far the computed rewards on the way reach, and how far anything on the way does.
        strays = [0, *(reward - steps.usual for reward in self._unexplained)]
        least_stray = min(strays)
        most_stray = max(strays)
        least = min(least_stray, 2 * steps.low, 2 * steps.high, *self._known)
        most = max(most_stray, 2 * steps.low, 2 * steps.high, *self._known)
        # The shares of decisions on the way in which anything happens, and something computed.
        eventful_share = 1 if steps.low or steps.high else 1 - self._way[0] / decisions
        stray_share = self._way[None] / decisions
        # Computed rewards on the way explain last rewards with no constant only if they explain about all of them.
        explained = sum(sizes.values())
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
                if min(abs(below), abs(above)) <= NEAR * abs(ending) and below <= most and above >= least:
                    share = eventful_share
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
