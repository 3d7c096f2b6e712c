"""Joins summaries until each point stands for all the play of its steps, weighing them by their episodes.

A summary holds the episodes that ended in it. Areas that start together reach Max Step together, so some summaries
hold a few short episodes, and then one holds all the long ones. Neither kind tells how well the agent plays.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mla_watch.sources.logs.history import History

from .curves import STANDARD_ERRORS, Curve, Values

# The decisions in a point's episodes, over the steps that it spans: under the first it waits for the long episodes,
# and over the second it holds play from earlier summaries.
LIGHT, HEAVY = 0.6, 1.4
# Episodes that have not come in this many summaries may never end, so the wait is over.
MOST_POOLED = 30


@dataclass(frozen=True)
class Pools:
    """The steps of the summaries that count, their episodes, and the index at which each point begins."""

    steps: NDArray[np.int64]
    episodes: Values
    starts: NDArray[np.intp]

    def apply(self, curve: Curve) -> Curve:
        if not len(self.starts):
            return Curve(curve.steps[:0], curve.values[:0])
        totals = np.add.reduceat(_latest(curve, self.steps) * self.episodes, self.starts)
        ends = np.append(self.starts[1:], len(self.steps)) - 1
        return Curve(self.steps[ends], totals / np.add.reduceat(self.episodes, self.starts))


def pools_of(history: History, counts: Curve, rewards: Curve, lengths: Curve, first_step: int) -> Pools | None:
    """None where each summary can stand alone, or the log does not tell. `first_step` is where the log's play began."""
    if not (len(counts) and len(rewards) and len(lengths)):
        return None
    spans = np.diff(_steps_played(history, rewards.steps, first_step), prepend=0)
    # The trainer logs a length less one.
    decisions = _latest(lengths, rewards.steps).clip(0) + 1
    is_counted = _latest(Curve(counts.steps, counts.steps.astype(float)), rewards.steps) == rewards.steps
    episodes = np.where(is_counted, _latest(counts, rewards.steps), spans / decisions).clip(1)
    played = episodes * decisions
    if len(spans) > MOST_POOLED and not LIGHT < played.sum() / spans.sum() < HEAVY:
        return None
    is_odd = (played < LIGHT * spans) | (played > HEAVY * spans)
    if not (is_odd & (abs(played - spans) > STANDARD_ERRORS * np.sqrt(episodes) * decisions)).any():
        return None
    starts, end = _join(episodes.tolist(), played.tolist(), spans.tolist())
    return Pools(rewards.steps[:end], episodes[:end], np.array(starts, np.intp))


def _join(episodes: list[float], played: list[float], spans: list[float]) -> tuple[list[int], int]:
    """Where each point begins, and where the last ends. Summaries that still wait for long episodes are left out."""
    points: list[tuple[int, float, float, float]] = []
    is_waiting = False
    for index, (count, play, span) in enumerate(zip(episodes, played, spans, strict=True)):
        start = index
        while points and index - points[-1][0] < MOST_POOLED:
            if not is_waiting and play <= max(HEAVY * span, span + _by_chance(count, play)):
                break
            start, more_count, more_play, more_span = points.pop()
            count, play, span, is_waiting = count + more_count, play + more_play, span + more_span, False
        points.append((start, count, play, span))
        is_waiting = play < min(LIGHT * span, span - _by_chance(count, play))
    starts = [point[0] for point in points]
    return (starts[:-1], starts[-1]) if is_waiting else (starts, len(spans))


def _by_chance(count: float, play: float) -> float:
    """The gap between play and steps that is only where these episodes happened to end."""
    return STANDARD_ERRORS * play / math.sqrt(count)


def _steps_played(history: History, steps: NDArray[np.int64], first_step: int) -> Values:
    """Up to each of these steps, less any hole that a missing file leaves."""
    summaries = np.array(history.steps)
    intervals = np.diff(summaries, prepend=first_step).astype(float)
    for start in history.launch_starts[1:]:
        if start < len(intervals):
            intervals[start] = min(intervals[start], intervals[max(0, start - 1)])
    return np.asarray(intervals.cumsum()[summaries.searchsorted(steps).clip(max=len(summaries) - 1)])


def _latest(curve: Curve, steps: NDArray[np.int64]) -> Values:
    """Its value at or before each step. A length is logged as an episode ends, and its reward may come later."""
    return np.asarray(curve.values[(curve.steps.searchsorted(steps, "right") - 1).clip(0)])
