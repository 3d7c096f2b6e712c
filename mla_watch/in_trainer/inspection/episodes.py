"""What every episode earned, and how it ended. It is cheap, so it runs on all of them."""

from __future__ import annotations

import math
from collections import deque
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, Sequence

import numpy as np

from .endings.ledger import Account, Ledger, kind_of
from .sample import SAME_REWARD
from .sensors import rounded

if TYPE_CHECKING:
    from .sample import Table

KEPT_EPISODES = 1000
MOST_AGENTS = 20_000
# A fall is judged on the means of this many episodes.
BLOCK = 50
# In decisions.
INSTANT = 1


class EndedEpisode(NamedTuple):
    """What is kept of an episode."""

    reward: float
    length: int
    # The rewards of its best decision, and of its last.
    best: float
    last: float
    by_max_step: bool
    # Its entry in the ledger, which has the label of its ending once it has been sorted.
    account: Account


class Episodes:
    """Enters one behavior's episodes in a ledger, keeps the latest, and notices when their reward falls."""

    def __init__(self) -> None:
        self.ledger = Ledger()
        self.ended: deque[EndedEpisode] = deque(maxlen=KEPT_EPISODES)
        # Of single decisions, since the launch.
        self.low = math.inf
        self.high = -math.inf
        self.has_fallen = False
        # By agent: the reward, the length and the best decision's reward so far.
        self._running: dict[str, tuple[float, int, float]] = {}
        self._block: list[float] = []
        self._worst = math.inf
        self._best = -math.inf
        self._error = 0.0

    def add(self, agent: str, rewards: Sequence[float], is_done: bool, by_max_step: bool) -> EndedEpisode | None:
        """Add some decisions of one agent. Returns the episode if these decisions end it."""
        account = self.ledger.add(agent, rewards, is_done, by_max_step)
        total, length, best = self._running.pop(agent, (0.0, 0, -math.inf))
        total += sum(rewards)
        length += len(rewards)
        best = max(best, max(rewards))
        self.low = min(self.low, min(rewards))
        self.high = max(self.high, best)
        if not is_done:
            if len(self._running) >= MOST_AGENTS:
                self.abandon()
            self._running[agent] = total, length, best
            return None
        episode = EndedEpisode(total, length, best, rewards[-1], by_max_step, account)
        self.ended.append(episode)
        self._watch_for_a_fall(total)
        return episode

    def length_so_far(self, agent: str) -> int:
        return self._running[agent][1]

    def ages(self) -> dict[str, int]:
        """By agent, the decisions so far of its episode under way."""
        return {agent: length for agent, (_, length, _) in self._running.items()}

    def forget(self, keep: int) -> None:
        """Drop all but the newest `keep` episodes."""
        while len(self.ended) > keep:
            self.ended.popleft()

    def abandon(self) -> None:
        """Drop the episodes under way, which will never end after a reset of the game."""
        self._running.clear()
        self.ledger.abandon()

    def _watch_for_a_fall(self, reward: float) -> None:
        """Take an episode's reward, and set `has_fallen` when the mean of a block is far below the best block's."""
        self._block.append(reward)
        if len(self._block) < BLOCK:
            return
        mean = sum(self._block) / BLOCK
        error = math.sqrt(sum((total - mean) ** 2 for total in self._block)) / BLOCK
        # With rare rewards, a block that has none has no spread either.
        self._error = max(error, 0.9 * self._error)
        if self._best - mean > max((self._best - self._worst) / 2, 5 * self._error):
            self.has_fallen = True
            self._best = mean
        self._worst = min(self._worst, mean)
        self._best = max(self._best, mean)
        self._block = []


def describe_episodes(episodes: Episodes, table: Table) -> dict[str, Any]:
    """The parts of a record that tell of rewards and endings."""
    on_the_way = table.rewards[:-1][table.stretch[:-1] == table.stretch[1:]]
    usual = float(np.median(on_the_way if len(on_the_way) else table.rewards))
    return {
        "rewards": _describe_rewards(episodes, table, usual),
        "endings": _describe_endings(episodes),
        "instant": _describe_instant(episodes),
    }


def _describe_rewards(episodes: Episodes, table: Table, usual: float) -> dict[str, Any]:
    """The lowest, highest and usual reward of a decision, and how often other rewards come.

    `found` is the share of episodes with more than a usual reward, and `varied` that of unusual decisions.
    """
    whole = table.whole_rewards
    median = np.median(whole)
    # Up to 0, a last reward may only be part of the cost of a step.
    bar = max(usual, 0) if (whole == median).mean() >= 1 / 2 else usual
    found = [episode.best > bar + SAME_REWARD * abs(usual) for episode in episodes.ended]
    return {
        "low": rounded(min(episodes.low, table.rewards.min())),
        "high": rounded(max(episodes.high, table.rewards.max())),
        "usual": rounded(usual),
        "found": rounded(np.mean(found)) if found else None,
        "varied": rounded((whole != median).mean()),
    }


def _describe_endings(episodes: Episodes) -> list[dict[str, Any]]:
    """The means of the episodes of each kind of ending, by the ledger's labels. The commonest kind is first."""
    episodes.ledger.sort()
    groups: dict[str, list[EndedEpisode]] = {}
    for episode in episodes.ended:
        if episode.account.ending:
            groups.setdefault(kind_of(episode.account.ending), []).append(episode)
    return [
        {
            "kind": kind,
            "count": len(group),
            "reward": rounded(fmean(episode.reward for episode in group)),
            "length": rounded(fmean(episode.length for episode in group)),
            "last_reward": rounded(fmean(episode.last for episode in group)),
        }
        for kind, group in sorted(groups.items(), key=lambda pair: -len(pair[1]))
    ]


def _describe_instant(episodes: Episodes) -> dict[str, Any] | None:
    """The count and the range of rewards of the episodes that ended as soon as they began, or None."""
    rewards = [episode.reward for episode in episodes.ended if episode.length <= INSTANT and not episode.by_max_step]
    if not rewards:
        return None
    return {"count": len(rewards), "low": rounded(min(rewards)), "high": rounded(max(rewards))}
