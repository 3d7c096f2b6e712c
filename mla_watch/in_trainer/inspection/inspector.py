"""Decides when to look at one behavior: early, then at growing intervals, and after a new lesson or a fall."""

from __future__ import annotations

import itertools
import time
from typing import Any, Callable, Sequence

import numpy as np

from .changes import Changes
from .episodes import Episodes, describe_episodes
from .ledger import Ledger
from .record import describe
from .sample import Sample

# A first look, a second, and then the full sample.
EARLY_LOOKS = (2000, 4000)
# A slow game gets its first look by the clock.
FIRST_SECONDS, LEAST_DECISIONS = 40, 200
# The next sample begins at this many times the steps of this launch. News brings it forward, but not without end.
GROWTH, LEAST_GROWTH = 2, 1.1
SECOND_SAMPLE = 12_000
# Short trajectories wait until they have this many decisions, as numpy's cost is mostly in the number of calls.
BATCH = 128
# So that the last word has enough episodes, however soon it comes.
KEPT_FOR_NEXT = 20


class Inspector:
    def __init__(self, new_sample: Callable[[], Sample], action_limit: float, counts_group_reward: bool) -> None:
        """`action_limit` is the size of the trainer's continuous action that the game gets as 1."""
        self.teams: dict[str, list[int]] = {}
        self.ledger = Ledger()
        self._new_sample, self._action_limit, self._counts_group_reward = new_sample, action_limit, counts_group_reward
        self._episodes, self._sample, self._looks = Episodes(), new_sample(), list(EARLY_LOOKS)
        self._seen = self._looked_at = self._news_at = self._sampled = 0
        self._waiting: list[tuple[Any, list[float]]] = []
        self._next_sample: float | None = None
        self._began, self._lesson = time.monotonic(), None
        self._changes, self._latest_lesson = Changes(self._sample.sensors), None
        self._has_group_reward = self._has_changed = False
        self._last: dict[str, Any] | None = None

    def reset(self) -> None:
        self._episodes.abandon()
        self.ledger.abandon()

    def take(self, trajectory: Any, step: int, lesson: Any) -> dict[str, Any] | None:
        """Returns a record when one is due."""
        steps, last = trajectory.steps, trajectory.steps[-1]
        rewards = [float(each.reward) for each in steps]
        if any(group := [each.group_reward for each in steps]):
            self._has_group_reward = True
            if self._counts_group_reward:
                rewards = [own + float(shared) for own, shared in zip(rewards, group)]
        self._seen += len(steps)
        self._begin_sample_if_due(lesson)
        ended = self._episodes.add(trajectory.agent_id, rewards, last.done, last.interrupted)
        self.ledger.add(trajectory.agent_id, rewards, last.done, last.interrupted)
        if ended and self.teams:
            self._count_game(trajectory.behavior_id, 0 if last.interrupted else last.reward + last.group_reward)
        if lesson != self._latest_lesson:
            self._latest_lesson = lesson
            self._changes.begin_lesson()
        length = ended.length if ended else self._episodes.length_so_far(trajectory.agent_id)
        if self._changes.add(last, rewards, group if self._counts_group_reward else [], length, step):
            self._has_changed = True
        if self._next_sample is not None:
            return None
        self._waiting.append((trajectory, rewards))
        count = self._sampled = self._sampled + len(steps)
        if count >= min(self._sample.decisions + BATCH, self._sample.capacity):
            self._add_waiting()
        is_late = not self._last and count >= LEAST_DECISIONS and time.monotonic() - self._began > FIRST_SECONDS
        if self._sample.is_full:
            self._looks, self._next_sample = [], GROWTH * self._seen if self._seen > SECOND_SAMPLE else SECOND_SAMPLE
        elif self._looks and count >= self._looks[0]:
            del self._looks[0]
        elif not is_late:
            return None
        record = self._describe(step)
        if self._next_sample is not None:
            self._episodes.forget(KEPT_FOR_NEXT)
        return record

    def finish(self, step: int) -> dict[str, Any] | None:
        """The last word. With no new sample, it is the last record with the latest episodes."""
        if self._seen == self._looked_at:
            return None
        self._add_waiting()
        if self._next_sample is None and self._sample.decisions >= (EARLY_LOOKS[0] if self._last else LEAST_DECISIONS):
            return self._describe(step)
        if not self._last or not self._sample.decisions or not self._episodes.ended:
            return None
        return self._stamped({**self._last, **describe_episodes(self._episodes, self._sample.table()), "step": step})

    def _begin_sample_if_due(self, lesson: Any) -> None:
        self._lesson = lesson if self._lesson is None else self._lesson
        has_news = self._has_changed or self._episodes.has_fallen or lesson != self._lesson
        # Only a change in the game cannot wait, as the user may be watching it.
        least = max(1 if self._has_changed else LEAST_GROWTH * self._news_at, self._news_at + EARLY_LOOKS[1])
        if has_news and self._last and self._seen > least:
            self._news_at, self._lesson, self._looks = self._seen, lesson, [EARLY_LOOKS[0]]
            self._has_changed = self._episodes.has_fallen = False
            self._episodes.ended.clear()
        elif self._next_sample is None or self._seen < self._next_sample:
            return
        self._sample, self._next_sample, self._waiting, self._sampled = self._new_sample(), None, [], 0

    def _add_waiting(self) -> None:
        for has_mask, batch in itertools.groupby(self._waiting, lambda pair: pair[0].steps[0].action_mask is not None):
            self._add(*zip(*batch), has_mask=has_mask)
        self._waiting = []

    def _add(self, trajectories: Sequence[Any], rewards: Sequence[list[float]], *, has_mask: bool) -> None:
        steps, free = [step for each in trajectories for step in each.steps], None
        if has_mask and self._sample.branches:
            # True is a forbidden choice.
            masks = (np.array(branch, bool) for branch in zip(*(each.action_mask for each in steps)))
            free = np.stack([(~mask).sum(axis=1) > 1 for mask in masks], axis=1)
        self._sample.add(
            [seen for each in trajectories for seen in (*(step.obs for step in each.steps), each.next_obs)],
            (np.array([each.action.continuous for each in steps]) / self._action_limit).clip(-1, 1),
            np.array([each.action.discrete for each in steps]),
            [reward for each in rewards for reward in each],
            free,
            [len(each) for each in rewards],
        )

    def _count_game(self, behavior_id: str, result: float) -> None:
        if (games := self.teams.get(behavior_id.rpartition("team=")[2])) is not None:
            games[0 if result > 0 else 1 if result < 0 else 2] += 1

    def _describe(self, step: int) -> dict[str, Any]:
        self._add_waiting()
        return self._stamped(describe(self._sample, step, True, self._episodes))

    def _stamped(self, record: dict[str, Any]) -> dict[str, Any]:
        record["rewards"]["has_group_reward"], record["teams"] = self._has_group_reward, self.teams
        record["changes"] = self._changes.found()
        record["tally"] = self.ledger.tally("look", forget=self._next_sample is not None)
        self._last, self._looked_at = record, self._seen
        return record
