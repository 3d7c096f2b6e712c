"""What every episode earned, and how it ended. It is cheap, so it runs on all of them."""

from __future__ import annotations

import functools
import math
from collections import deque
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np

from .endings import ending_kind, step_rewards
from .sample import SAME_REWARD
from .sensors import rounded

if TYPE_CHECKING:
    from .sample import Table

KEPT_EPISODES, MOST_AGENTS = 1000, 20_000
# A fall is judged on the means of this many episodes.
BLOCK = 50
# In decisions.
INSTANT = 1


class EndedEpisode(NamedTuple):
    reward: float
    length: int
    best: float
    last: float
    by_max_step: bool


class Episodes:
    def __init__(self) -> None:
        self.ended: deque[EndedEpisode] = deque(maxlen=KEPT_EPISODES)
        # Of single decisions, since the launch.
        self.low, self.high = math.inf, -math.inf
        self.has_fallen = False
        self._running: dict[str, tuple[float, int, float]] = {}
        self._block: list[float] = []
        self._worst, self._best, self._error = math.inf, -math.inf, 0.0

    def add(self, agent: str, rewards: Sequence[float], is_done: bool, by_max_step: bool) -> EndedEpisode | None:
        """Returns the episode if these decisions end it."""
        total, length, best = self._running.pop(agent, (0.0, 0, -math.inf))
        total, length, best = total + sum(rewards), length + len(rewards), max(best, max(rewards))
        self.low, self.high = min(self.low, min(rewards)), max(self.high, best)
        if not is_done:
            if len(self._running) >= MOST_AGENTS:
                self.abandon()
            self._running[agent] = total, length, best
            return None
        self.ended.append(episode := EndedEpisode(total, length, best, rewards[-1], by_max_step))
        self._watch_for_a_fall(total)
        return episode

    def length_so_far(self, agent: str) -> int:
        return self._running[agent][1]

    def forget(self, keep: int) -> None:
        while len(self.ended) > keep:
            self.ended.popleft()

    def abandon(self) -> None:
        """The game was reset, so what is running will never end."""
        self._running.clear()

    def _watch_for_a_fall(self, reward: float) -> None:
        self._block.append(reward)
        if len(self._block) == BLOCK:
            mean = sum(self._block) / BLOCK
            error = math.sqrt(sum((each - mean) ** 2 for each in self._block)) / BLOCK
            # With rare rewards, a block that has none has no spread either.
            self._error = max(error, 0.9 * self._error)
            if self._best - mean > max((self._best - self._worst) / 2, 5 * self._error):
                self.has_fallen, self._best = True, mean
            self._worst, self._best, self._block = min(self._worst, mean), max(self._best, mean), []


def describe_episodes(episodes: Episodes, table: Table) -> dict[str, Any]:
    on_the_way = table.rewards[:-1][table.stretch[:-1] == table.stretch[1:]]
    usual = step_rewards(on_the_way if len(on_the_way) else table.rewards).usual
    # A `time_horizon` of 1 cuts longer episodes into single decisions too.
    is_cut_up = not len(on_the_way) and any(episode.length > 1 for episode in episodes.ended)
    steps = step_rewards(table.rewards if is_cut_up else on_the_way)
    groups: dict[str, list[EndedEpisode]] = {}
    kind_of = functools.lru_cache(None)(functools.partial(ending_kind, steps=steps))
    for episode in episodes.ended:
        groups.setdefault(kind_of(episode.last, episode.by_max_step), []).append(episode)
    endings = []
    for kind, group in sorted(groups.items(), key=lambda pair: -len(pair[1])):
        reward, length, _, last, _ = (rounded(sum(column) / len(group)) for column in zip(*group))
        endings.append({"kind": kind, "count": len(group), "reward": reward, "length": length, "last_reward": last})
    whole = table.whole_rewards
    # Up to 0, a last reward may only be part of the cost of a step.
    bar = max(usual, 0) if (whole == np.median(whole)).mean() >= 1 / 2 else usual
    found = [episode.best > bar + SAME_REWARD * abs(usual) for episode in episodes.ended]
    rewards = {
        "low": rounded(min(episodes.low, table.rewards.min())),
        "high": rounded(max(episodes.high, table.rewards.max())),
        "usual": rounded(usual),
        "found": rounded(np.mean(found)) if found else None,
        "varied": rounded((whole != np.median(whole)).mean()),
    }
    brief = [episode.reward for episode in episodes.ended if episode.length <= INSTANT and not episode.by_max_step]
    instant = {"count": len(brief), "low": rounded(min(brief)), "high": rounded(max(brief))} if brief else None
    return {"rewards": rewards, "endings": endings, "instant": instant}
