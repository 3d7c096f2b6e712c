"""Sorts the rewards of every episode by value: how it ended, and what each constant added. It knows no names."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, Sequence

from .values import Steps, constants, steps_of, tidy

# A label is one of these, or a value with its sign. That of a part that ends an episode has a suffix.
MAX_STEP, NO_REWARD, OTHER_REWARD, OTHER_PENALTY = "Max Step", "no reward", "other reward", "other penalty"
EACH_STEP, NOT_TRACED, AT_END = "each step", "not traced", " at the end"
MOST_AGENTS, MOST_KNOWN, MOST_PAIRED = 20_000, 24, 4
# An episode keeps this many different rewards, and so many wait to be sorted.
MOST_VALUES, MOST_WAITING = 300, 6000
# Fewer decisions do not change what is known of the cost of a step.
LEAST_DECISIONS = 50
# An ending is usual beside one that it outnumbers this many times.
USUAL_ENDING = 4


@dataclass
class _Episode:
    first: float
    last: float = 0
    by_max_step: bool = False
    total: float = 0
    length: int = 0
    # Of the decisions between the first and the last.
    counts: Counter[float] = field(default_factory=Counter)


class Tally:
    """Sums over some episodes."""

    def __init__(self) -> None:
        self.decisions = 0
        self.endings: Counter[str] = Counter()
        self.returns: dict[str, float] = defaultdict(float)
        self.parts: dict[str, float] = defaultdict(float)

    def as_data(self, steps: Steps) -> dict[str, Any] | None:
        """For each episode, as `logs/tally.py` reads it."""
        if not (episodes := sum(self.endings.values())):
            return None
        return {
            "episodes": episodes,
            "decisions": tidy(self.decisions / episodes),
            "shares": {label: count / episodes for label, count in self.endings.items()},
            "returns": {label: tidy(self.returns[label] / count) for label, count in self.endings.items()},
            "parts": {label: tidy(total / episodes) for label, total in self.parts.items()},
            "step_reward": steps.usual,
            "noise": tidy(max(-steps.low, steps.high)),
        }


class Ledger:
    def __init__(self) -> None:
        self._running: dict[Any, _Episode] = {}
        self._ended: list[_Episode] = []
        self._waiting = 0
        self._steps: Steps | None = None
        # The constants found so far, on the way and at the end.
        self._known: dict[bool, Counter[float]] = {False: Counter(), True: Counter()}
        self._tallies: dict[str, Tally] = {"summary": Tally(), "look": Tally()}

    def add(self, agent: Any, rewards: Sequence[float], is_done: bool, by_max_step: bool) -> None:
        is_new = agent not in self._running
        if is_new and len(self._running) >= MOST_AGENTS:
            self.abandon()
        episode = self._running.setdefault(agent, _Episode(rewards[0]))
        episode.total, episode.length = episode.total + sum(rewards), episode.length + len(rewards)
        episode.counts.update(rewards[is_new : len(rewards) - is_done])
        if len(episode.counts) > 2 * MOST_VALUES:
            episode.counts = _thinned(episode.counts)
        if is_done:
            episode.last, episode.by_max_step = rewards[-1], by_max_step
            self._ended.append(self._running.pop(agent))
            self._waiting += len(episode.counts) + 1
            if self._waiting > MOST_WAITING:
                self._sort()

    def abandon(self) -> None:
        """The game was reset, so what is running will never end."""
        self._running.clear()

    def tally(self, since: str, forget: bool = True) -> dict[str, Any] | None:
        """Of the episodes since the last `summary`, or the last `look`. None if there were none."""
        self._sort()
        data = self._tallies[since].as_data(self._steps or Steps())
        if forget:
            self._tallies[since] = Tally()
        return data

    def _sort(self) -> None:
        ended, self._ended, self._waiting = self._ended, [], 0
        if not ended:
            return
        on_the_way: Counter[float] = Counter()
        for episode in ended:
            on_the_way.update(episode.counts)
        # Before any long episode has ended, those still running know more of the way.
        evidence = on_the_way.copy()
        for episode in itertools.islice(self._running.values(), 20):
            evidence.update(episode.counts)
        if self._steps is None or sum(evidence.values()) >= LEAST_DECISIONS:
            self._steps = steps_of(evidence)
        firsts = Counter(each.first for each in ended if each.length > 1)
        lasts = Counter(each.last for each in ended if not each.by_max_step)
        whole = self._constants(on_the_way, is_whole=True, at_end=False)
        cut = self._constants(firsts + Counter(each.last for each in ended if each.by_max_step), False, at_end=False)
        final = self._constants(lasts, is_whole=False, at_end=True)
        for episode in ended:
            self._enter(episode, whole, cut, final)

    def _constants(self, counts: Counter[float], is_whole: bool, at_end: bool) -> dict[float, float]:
        known = self._known[at_end]
        found = constants(counts, self._steps or Steps(), is_whole, [each for each, _ in known.most_common()])
        # Two things may happen in one decision, too seldom for their sum to show as a constant.
        left = {reward: count for reward, count in counts.items() if reward not in found}
        pairs = itertools.product(known.most_common(MOST_PAIRED), self._known[False].most_common(MOST_PAIRED))
        sums = {tidy(first + second) for (first, _), (second, _) in pairs}
        for reward in left if len(left) <= MOST_KNOWN else ():
            low, high = (self._steps or Steps()).bounds(reward, is_whole)
            found.update({reward: each for each in sums if low <= each <= high})
        for reward, value in found.items():
            if value and (value in known or len(known) < MOST_KNOWN):
                known[value] += counts[reward]
        return {reward: value for reward, value in found.items() if not value or value in known}

    def _split(self, value: float) -> tuple[float, float]:
        """A rare last reward may be a usual one, with something from the way in the same decision."""
        endings, on_the_way = self._known[True], self._known[False]
        for usual, count in endings.most_common() if value else ():
            if count >= USUAL_ENDING * endings[value] and tidy(value - usual) in on_the_way:
                return usual, tidy(value - usual)
        return value, 0

    def _enter(
        self, episode: _Episode, whole: dict[float, float], cut: dict[float, float], final: dict[float, float]
    ) -> None:
        steps = self._steps or Steps()
        parts: dict[str, float] = defaultdict(float)
        for reward, count in episode.counts.items():
            if value := whole.get(reward):
                parts[label_of(value)] += value * count
        parts[EACH_STEP] = steps.usual * max(0, episode.length - 2)
        # The first and the last decision hold only part of the cost of a step.
        for reward in [episode.first] * (episode.length > 1) + [episode.last] * episode.by_max_step:
            if reward in cut:
                parts[label_of(cut[reward])] += cut[reward]
                parts[EACH_STEP] += steps.part_of(reward - cut[reward])
        ending = MAX_STEP if episode.by_max_step else _computed_ending(episode.last, steps)
        if not episode.by_max_step and episode.last in final:
            value, beside = self._split(final[episode.last])
            parts[label_of(value) + AT_END] += value
            parts[label_of(beside)] += beside
            parts[EACH_STEP] += steps.part_of(episode.last - value - beside)
            ending = label_of(value) if value else NO_REWARD
        rest = episode.total - sum(parts.values())
        parts[NOT_TRACED] = rest if abs(rest) > 1e-4 * sum(map(abs, parts.values())) else 0
        for tally in self._tallies.values():
            tally.decisions += episode.length
            tally.endings[ending] += 1
            tally.returns[ending] += episode.total
            for label, total in parts.items():
                if total:
                    tally.parts[label] += total


def label_of(value: float) -> str:
    return f"{value:+.5g}"


def value_in(label: str) -> float | None:
    """None for a label that is no value."""
    try:
        return float(label.partition(AT_END)[0]) if label[:1] in "+-" else None
    except ValueError:
        return None


def is_success(label: str, survives: bool) -> bool:
    return label == OTHER_REWARD or (value_in(label) or 0) > 0 or (survives and label == MAX_STEP)


def _computed_ending(last: float, steps: Steps) -> str:
    # Noise has a long tail, and an ending must be well beyond it to count as a reward.
    margin = steps.high - steps.low
    low, high = steps.bounds(last, is_whole=False)
    return OTHER_REWARD if low > margin else OTHER_PENALTY if high < -margin else NO_REWARD


def _thinned(counts: Counter[float]) -> Counter[float]:
    """Those that repeat, the largest, and a spread of the rest. What is dropped stays in the episode's total."""
    singles = sorted((each for each, count in counts.items() if count == 1), key=abs)
    kept = Counter(dict(each for each in counts.most_common(MOST_VALUES // 2) if each[1] > 1))
    kept.update({*singles[-MOST_VALUES // 30 :], *singles[:: 1 + 2 * len(singles) // MOST_VALUES]})
    return kept
