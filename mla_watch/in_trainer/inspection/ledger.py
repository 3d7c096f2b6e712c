"""Sorts the rewards of every episode by value: how it ended, and what each constant added. It knows no names."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from typing import Any, Sequence

from .sorter import Sorter
from .values import Steps, tidy

# A label is one of these, or a value with its sign. That of a part that ends an episode has a suffix.
MAX_STEP, NO_REWARD, OTHER_REWARD, OTHER_PENALTY = "Max Step", "no reward", "other reward", "other penalty"
EACH_STEP, NOT_TRACED, AT_END = "each step", "not traced", " at the end"
MOST_AGENTS = 20_000
# Rewards are sorted in batches of at most this many.
MOST_WAITING = 6000


class _Episode:
    def __init__(self) -> None:
        self.total = self.last = self.step_costs = 0.0
        self.length, self.by_max_step = 0, False
        # Rewards on the way that are not sorted yet, and what each constant has added of those that are.
        self.waiting: list[float] = []
        self.events: dict[float, float] = defaultdict(float)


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
        self._unsorted: list[_Episode] = []
        self._waiting = 0
        self._sorter = Sorter()
        self._tallies: dict[str, Tally] = {"summary": Tally(), "look": Tally()}

    def add(self, agent: Any, rewards: Sequence[float], is_done: bool, by_max_step: bool) -> None:
        """The first of an episode is whole, as the trainer drops what comes before its first decision."""
        episode = self._running.pop(agent, None) or _Episode()
        total = sum(rewards)
        episode.total, episode.length = episode.total + total, episode.length + len(rewards)
        if math.isfinite(total) and len(rewards) > is_done:
            if not episode.waiting:
                self._unsorted.append(episode)
            episode.waiting += rewards[: len(rewards) - is_done]
        if not is_done:
            if len(self._running) >= MOST_AGENTS:
                self.abandon()
            self._running[agent] = episode
        elif math.isfinite(episode.total):
            episode.last, episode.by_max_step = rewards[-1], by_max_step
            self._ended.append(episode)
        self._waiting += len(rewards)
        if self._waiting > MOST_WAITING:
            self._sort()

    def abandon(self) -> None:
        """The game was reset, so what is running will never end."""
        self._running.clear()

    def tally(self, since: str, forget: bool = True) -> dict[str, Any] | None:
        """Of the episodes since the last `summary`, or the last `look`. None if there were none."""
        self._sort()
        data = self._tallies[since].as_data(self._sorter.steps)
        if forget:
            self._tallies[since] = Tally()
        return data

    def _sort(self) -> None:
        ended, unsorted, self._ended, self._unsorted, self._waiting = self._ended, self._unsorted, [], [], 0
        if unsorted:
            found = self._sorter.on_the_way(Counter(itertools.chain.from_iterable(each.waiting for each in unsorted)))
            for episode in unsorted:
                for reward in filter(found.__contains__, episode.waiting):
                    for value in found[reward]:
                        episode.events[value] += value
                episode.step_costs += self._sorter.steps.usual * len(episode.waiting)
                episode.waiting = []
        lasts = [each.last for each in ended if not each.by_max_step]
        splits = self._sorter.at_the_end(lasts) if lasts else {}
        for episode in ended:
            self._enter(episode, splits)

    def _enter(self, episode: _Episode, splits: dict[float, tuple[float, float]]) -> None:
        steps, last, parts = self._sorter.steps, episode.last, {EACH_STEP: episode.step_costs}
        beside: float | None = None
        if episode.by_max_step:
            ending, beside = MAX_STEP, self._sorter.at_max_step(last)
        elif last in splits:
            value, beside = splits[last]
            ending = label_of(value) if value else NO_REWARD
            parts[ending + AT_END], last = value, last - value
        else:
            ending = _computed_ending(last, steps)
        if beside is not None:
            # The last decision holds only part of the cost of a step.
            parts[EACH_STEP] += steps.part_of(last - beside)
        if beside:
            episode.events[beside] += beside
        for value, total in episode.events.items():
            parts[label_of(value)] = parts.get(label_of(value), 0) + total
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
