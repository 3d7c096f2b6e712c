"""Random play, or doing nothing, as the trainer's inspection would see it."""

from __future__ import annotations

from collections import defaultdict
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from .game import Behavior, Decision, Seat

if TYPE_CHECKING:
    from ..inspection.inspector import Inspector
    from ..inspection.ledger import Ledger
    from ..inspection.sample import Sample
else:
    from inspection.inspector import Inspector
    from inspection.ledger import Ledger
    from inspection.sample import Sample

# Decisions are handed on in stretches of this length. Pictures are large, so theirs are shorter.
STRETCH, PICTURE_STRETCH = 64, 8


class PlainPlay:
    def __init__(self, behavior: Behavior) -> None:
        self._inspector = Inspector(
            lambda: Sample(behavior.sensors, behavior.continuous, behavior.branches), 1, counts_group_reward=True
        )
        self._stretch = PICTURE_STRETCH if any(each.is_picture for each in behavior.sensors) else STRETCH
        self._running: dict[Seat, list[Decision]] = defaultdict(list)
        self._records: list[dict[str, Any] | None] = []
        self.count, self._handed_on, self._reward = 0, 0, 0.0
        # A reset does not reach a controller that owns the episodes, so an agent's first may be the rest of one.
        self._past_first_episode: set[Seat] = set()
        self._whole_episodes, self._later_decisions = Ledger(), 0

    def add(self, decision: Decision) -> None:
        self.count, self._reward = self.count + 1, self._reward + decision.reward + decision.group_reward
        self._running[decision.seat].append(decision)
        if decision.done or len(self._running[decision.seat]) >= self._stretch:
            self._hand_on(decision.seat)

    def _hand_on(self, seat: Seat) -> None:
        decisions = self._running.pop(seat)
        steps = [
            SimpleNamespace(**each._asdict(), obs=each.before.sensors, action=each.choice, action_mask=each.before.mask)
            for each in decisions
        ]
        trajectory = SimpleNamespace(
            steps=steps, next_obs=decisions[-1].after.sensors, agent_id=seat, behavior_id=seat[0]
        )
        self._handed_on += len(steps)
        self._records.append(self._inspector.take(trajectory, self._handed_on, []))
        last = decisions[-1]
        if seat in self._past_first_episode:
            rewards = [each.reward + each.group_reward for each in decisions]
            self._whole_episodes.add(seat, rewards, last.done, last.interrupted)
            self._later_decisions += len(decisions)
        elif last.done:
            self._past_first_episode.add(seat)

    def describe(self) -> dict[str, Any]:
        for seat in list(self._running):
            self._hand_on(seat)
        records = list(filter(None, [*self._records, self._inspector.finish(self._handed_on)]))
        return {
            "decisions": self.count,
            "reward": self._reward,
            "tally": self._inspector.ledger.tally("summary", forget=False),
            "whole_episodes": self._whole_episodes.tally("summary", forget=False),
            "later_decisions": self._later_decisions,
            "inspections": records,
        }
