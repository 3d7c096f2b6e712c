"""Joins summaries until each point stands for all the play of its steps, weighing them by their episodes.

A summary holds the episodes that ended in it. Areas that start together reach Max Step together, so some summaries
hold a few short episodes, and then one holds all the long ones. Neither kind tells how well the agent plays.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mla_watch.sources.logs.history import History

from .curves import STANDARD_ERRORS, Curve, Steps, Values

# A point's play is the decisions in its episodes. Under this share of its steps, it waits for the long episodes.
LIGHT = 0.6
# Over this share, it holds play from earlier summaries.
HEAVY = 1.4
# Episodes that have not come in this many summaries may never end, so the wait is over.
MOST_POOLED = 30


@dataclass(frozen=True)
class Pools:
    """Which summaries are joined: the steps of those that count, their episodes, and where each point begins."""

    steps: Steps
    episodes: Values
    starts: NDArray[np.intp]

    def apply(self, curve: Curve) -> Curve:
        """Merges a curve of means over episodes into one point for each pool, weighing summaries by their episodes."""
        if not len(self.starts):
            return Curve(curve.steps[:0], curve.values[:0])
        totals = np.add.reduceat(curve.values[_latest(curve.steps, self.steps)] * self.episodes, self.starts)
        ends = np.append(self.starts[1:], len(self.steps)) - 1
        return Curve(self.steps[ends], totals / np.add.reduceat(self.episodes, self.starts))


def pools_of(history: History, counts: Curve, rewards: Curve, lengths: Curve, first_step: int) -> Pools | None:
    """How to join the points of `rewards`. None where each can stand alone, or the log does not tell.

    `counts` has the episodes of each summary, and `first_step` is where the log's play began.
    """
    if not (len(counts) and len(rewards) and len(lengths)):
        return None
    steps = rewards.steps
    spans = _spans(history, steps, first_step)
    # The trainer logs a length less one.
    decisions = np.maximum(lengths.values[_latest(lengths.steps, steps)], 0) + 1
    counted = _latest(counts.steps, steps)
    episodes = np.maximum(np.where(counts.steps[counted] == steps, counts.values[counted], spans / decisions), 1)
    played = episodes * decisions
    is_odd = (played < LIGHT * spans) | (played > HEAVY * spans)
    if not np.count_nonzero(is_odd):
        return None
    # Where the play does not add up to the steps, the log does not count what we take it to.
    if len(spans) > MOST_POOLED and not LIGHT < played.sum() / spans.sum() < HEAVY:
        return None
    is_beyond_chance = abs(played - spans) > STANDARD_ERRORS * np.sqrt(episodes) * decisions
    if not np.count_nonzero(is_odd & is_beyond_chance):
        return None
    starts, end = _join(episodes.tolist(), played.tolist(), spans.tolist())
    return Pools(steps=steps[:end], episodes=episodes[:end], starts=np.array(starts, np.intp))


def _join(episodes: list[float], played: list[float], spans: list[float]) -> tuple[list[int], int]:
    """Groups summaries into pools. Returns the index at which each pool begins, and that at which the last ends.

    Summaries that still wait for long episodes are left out.
    """
    # For each point: its first summary, and its episodes, play and steps.
    points: list[tuple[int, float, float, float]] = []
    is_waiting = False
    for index, (count, play, span) in enumerate(zip(episodes, played, spans, strict=True)):
        start = index
        while points and index - points[-1][0] < MOST_POOLED:
            is_heavy = play > HEAVY * span and play > span + _by_chance(count, play)
            if not (is_waiting or is_heavy):
                break
            start, earlier_count, earlier_play, earlier_span = points.pop()
            count += earlier_count
            play += earlier_play
            span += earlier_span
            is_waiting = False
        points.append((start, count, play, span))
        is_waiting = play < LIGHT * span and play < span - _by_chance(count, play)
    starts = [point[0] for point in points]
    if is_waiting:
        return starts[:-1], starts[-1]
    return starts, len(spans)


def _by_chance(count: float, play: float) -> float:
    """How far the decisions in `count` episodes may differ from the steps, just by where they happened to end."""
    return STANDARD_ERRORS * play / math.sqrt(count)


def _spans(history: History, steps: Steps, first_step: int) -> Values:
    """How many steps were played up to each of these since the one before, less any hole that a missing file leaves."""
    summaries = np.array(history.steps)
    intervals = np.empty(len(summaries))
    intervals[0] = summaries[0] - first_step
    intervals[1:] = summaries[1:] - summaries[:-1]
    for start in history.launch_starts[1:]:
        if start < len(intervals):
            intervals[start] = min(intervals[start], intervals[max(0, start - 1)])
    if _begins_with(summaries, steps):
        return intervals[: len(steps)]
    played = intervals.cumsum()[np.minimum(summaries.searchsorted(steps), len(summaries) - 1)]
    played[1:] -= played[:-1].copy()
    return played


def _latest(logged: Steps, steps: Steps) -> slice | NDArray[np.intp]:
    """An index into `logged` that picks its last entry at or before each of `steps`.

    An episode's reward may be logged later than its length.
    """
    if _begins_with(logged, steps) and not np.count_nonzero(logged[1:] == logged[:-1]):
        return slice(len(steps))
    return np.maximum(logged.searchsorted(steps, "right") - 1, 0)


def _begins_with(logged: Steps, steps: Steps) -> bool:
    """Whether the first entries of `logged` are exactly `steps`.

    Most logs have every tag in every summary. Seeing that is much quicker than searching for each step.
    """
    return logged[: len(steps)].tobytes() == steps.tobytes()
