"""The experiment with held actions, on one behavior."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .effects import LEAST_ROWS, Match, follow_first_use, match, needed_level, softened
from .game import Behavior, Decision, Seat

if TYPE_CHECKING:
    from ..inspection.sample import Array

# An effect is shown when it is this many times the best match of chance. To say that it has stopped takes more.
CLEAR = 1.1
STOPPED = 1.3
# Of larger sensors, the values that change most stand for the rest.
MOST_VALUES = 120
# Another action's level may turn an effect round, as reversing does to steering. So many are tried.
MOST_OTHERS = 3
# An agent's first episodes, beside which the rest must be this many times as long to show that an action has stopped.
FIRST_EPISODES = 2
LATER = 2
# They last at least this many decisions, by when it has tried each action.
FIRST_DECISIONS = 100
# A share of decisions that leaves room for an agent which was late to try the action.
HARDLY = 0.0005
# What matches this share as well as the best is listed with it.
LISTED = 0.6


class _Row(NamedTuple):
    """What is kept of one decision."""

    levels: tuple[int, ...]
    # For each action, whether its mask left a choice.
    free: list[bool]
    moved: Array
    # The reward, whether the game ended the episode, and how many more choices are forbidden than before.
    outcome: tuple[float, bool, int]
    is_first: bool


class HeldActions:
    """Keeps the decisions of the experiment, and works out what each action does."""

    def __init__(self, behavior: Behavior) -> None:
        self._behavior = behavior
        self._rows: dict[Seat, list[_Row]] = defaultdict(list)
        self._episodes: dict[Seat, int] = defaultdict(int)
        self.count = 0

    def add(self, decision: Decision) -> None:
        masks = decision.before.mask or [np.zeros(size, bool) for size in self._behavior.branches]
        free = [True] * self._behavior.continuous + [int(mask.sum()) < len(mask) - 1 for mask in masks]
        # A cooldown may show only in the mask.
        closed = _count_forbidden(decision.after.mask or masks) - _count_forbidden(masks)
        outcome = (decision.reward + decision.group_reward, decision.done and not decision.interrupted, closed)
        moved = decision.after.numbers - decision.before.numbers
        rows = self._rows[decision.seat]
        is_first = self._episodes[decision.seat] < FIRST_EPISODES or len(rows) < FIRST_DECISIONS
        rows.append(_Row(decision.choice.levels, free, moved, outcome, is_first))
        self._episodes[decision.seat] += decision.done
        self.count += 1

    @property
    def has_later(self) -> bool:
        """Whether enough was played after each agent's first episodes to compare the two."""
        first = sum(row.is_first for rows in self._rows.values() for row in rows)
        return LATER * first <= self.count - first

    def describe(self) -> list[dict[str, Any]]:
        """How often each action was tried and what it was found to do, continuous ones first."""
        rows = [row for own_rows in self._rows.values() for row in own_rows]
        if not rows:
            return [{"tries": 0} for _ in self._behavior.sizes]
        levels, free, moved, outcomes, is_first = (np.array(column) for column in zip(*rows))
        signals, names = self._signals(moved, outcomes)
        is_start = np.array([index == 0 for own_rows in self._rows.values() for index in range(len(own_rows))])
        table = _HeldTable(actions=list(levels.T), signals=signals, names=names, is_start=is_start, is_first=is_first)
        return [
            {"tries": int(is_free.sum()), **table.describe(action, is_free)}
            for action, is_free in zip(table.actions, free.T)
        ]

    def _signals(self, moved: Array, outcomes: Array) -> tuple[Array, list[dict[str, Any]]]:
        """A column for each thing that an action might change, and the name of each column.

        They are each value's change and its size, each sensor's whole change, rewards, endings and masks.
        """
        columns: list[Array] = []
        names: list[dict[str, Any]] = []
        moved = softened(moved)
        start = 0
        for sensor in self._behavior.sensors:
            own = moved[:, start : start + sensor.width]
            start += sensor.width
            kept = np.sort(np.argsort(-(own != 0).sum(axis=0), kind="stable")[:MOST_VALUES])
            for index in kept:
                columns += [own[:, index], abs(own[:, index])]
                names += [{"sensor": sensor.name, "index": None if len(sensor.shape) > 1 else int(index)}] * 2
            columns.append(abs(own).mean(axis=1))
            names.append({"sensor": sensor.name, "index": None})
        rewards, ends, closed = outcomes.T
        extra = softened((rewards - np.median(rewards))[:, None])[:, 0]
        # An ending holds only part of the cost of a step, which is no gain.
        is_gain = rewards > max(0, np.median(rewards))
        for column in (extra, abs(extra), extra * is_gain, extra.clip(None, 0)):
            columns.append(column)
            names.append({"other": "reward"})
        columns += [ends, closed]
        names += [{"other": "endings"}, {"other": "mask"}]
        return np.stack(columns, axis=1).astype(np.float32), names


class _HeldTable(NamedTuple):
    """The experiment as arrays, with a row for each decision."""

    # The levels of each action.
    actions: list[Array]
    signals: Array
    names: list[dict[str, Any]]
    is_start: Array
    # Whether a decision is in its agent's first episodes.
    is_first: Array

    def describe(self, levels: Array, free: Array) -> dict[str, Any]:
        """What one action does. Empty if it was not tried enough to tell."""
        if len(levels) < LEAST_ROWS or not free.any() or levels.min() == levels.max():
            return {}
        found = self._best_match(levels, free)
        described: dict[str, Any] = {"p": found.p, "is_clear": _is_clear(found)}
        at_first = self._only_at_first(levels)
        if at_first:
            found = at_first
            described.update(is_clear=True, has_stopped=True, later_tries=int((free & ~self.is_first).sum()))
        if described["is_clear"]:
            scores = found.prompt if found.prompt.max() >= 1 else found.overall
            best = [column for column in np.argsort(-scores) if scores[column] >= max(1, LISTED * scores.max())]
            described["changes"] = [self.names[column] for column in best]
            described["needs"] = needed_level(levels, self.signals[:, best[0]], self.actions)
        return described

    def _best_match(self, levels: Array, free: Array) -> Match:
        """The best evidence that an action has an effect.

        It is the plain match if that is clear. Else it is tried where the action was free, and then as another action
        turns it.
        """
        found = match(levels, self.signals, self.is_start)
        if not _is_clear(found) and not free.all():
            found = _better(found, self._within(levels, free))
        if _is_clear(found):
            return found
        others = [action for action in self.actions if action is not levels]
        for other in others[:MOST_OTHERS]:
            turned_signals = (self.signals - self.signals.mean(axis=0)) * (other - other.mean())[:, None]
            turned = match(levels, turned_signals, self.is_start)
            if _is_clear(turned):
                return turned
        return found

    def _within(self, levels: Array, rows: Array) -> Match:
        """How well the signals match an action's levels, in the marked rows alone."""
        return match(levels, (self.signals - self.signals[rows].mean(axis=0)) * rows[:, None], self.is_start)

    def _only_at_first(self, levels: Array) -> Match | None:
        """An effect that is clear in the first episodes, and does not show in far more play since."""
        later = ~self.is_first
        if later.sum() < LATER * max(LEAST_ROWS, self.is_first.sum()):
            return None
        if _is_clear(match(levels[later], self.signals[later], self.is_start[later])):
            return None
        found = self._within(levels, self.is_first)
        if _is_clear(found, STOPPED):
            return found
        # What has hardly happened since is the likeliest thing that it did.
        low, high = np.quantile(self.signals[later], [HARDLY, 1 - HARDLY], axis=0)
        follows = follow_first_use(levels, (self.signals < low) | (self.signals > high), self.is_start)
        return Match(0, follows, follows) if follows.any() else None


def _count_forbidden(masks: list[Array]) -> int:
    return sum(int(mask.sum()) for mask in masks)


def _is_clear(found: Match, bar: float = CLEAR) -> bool:
    """Whether some signal matches the action at least `bar` times as well as chance ever does."""
    return bool(found.overall.size and found.overall.max() >= bar)


def _better(first: Match, second: Match) -> Match:
    """The better of two matches. Two tests give chance two tries."""
    best = max(first, second, key=lambda found: (-found.p, found.overall.max(initial=0)))
    return best._replace(p=min(1, 2 * best.p))
