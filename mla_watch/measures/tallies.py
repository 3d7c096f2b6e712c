"""The tally of any stretch of a run, from the curves that the trainer logged."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from mla_watch.in_trainer.inspection import tally_tags as tags
from mla_watch.model.logs.tally import Tally

from .curves import Curve, Steps, Values, window
from .pooling import MOST_POOLED

# "Now" and "at first" each take at least this many episodes, where the run has twice as many.
LEAST_EPISODES = 100
# "Now" takes at least one part in this many of the run.
NOW_PARTS = 20
# Summaries stand for their play once their episodes hold this share of their steps. Long episodes end last.
FAIR = 0.8
# "Now" gives its steps when its middle is before this share of the run. That of the last half is at three quarters.
LONG_AGO = 0.6


class Tallies:
    """A run's tallies, one for each summary in which episodes ended. `curves` are its `Watch/` curves, by tag."""

    def __init__(self, curves: Mapping[str, Curve]) -> None:
        self._curves = curves
        self._columns: dict[str, Values] = {}
        self.steps = curves[tags.EPISODES].steps
        self.episodes = curves[tags.EPISODES].values

    def until(self, step: int) -> "Tallies":
        """The tallies as they stood at this step."""
        return Tallies({tag: curve.before(step + 1) for tag, curve in self._curves.items()})

    @cached_property
    def shares(self) -> dict[str, Values]:
        """By the label of an ending, its share in each summary."""
        return self._columns_by_label(tags.ENDING)

    def between(self, start: int, end: int) -> Tally:
        """The tally of the summaries from index `start` up to `end`, each weighed by its episodes."""
        episodes = self.episodes[start:end]

        def means_by_label(columns: dict[str, Values]) -> dict[str, float]:
            means = {label: _mean(column[start:end], episodes) for label, column in columns.items()}
            return {label: mean for label, mean in means.items() if mean}

        shares = means_by_label(self.shares)
        returns = {}
        for label in shares:
            if tags.RETURN + label in self._curves:
                ended_so = episodes * self.shares[label][start:end]
                returns[label] = _mean(self._column(tags.RETURN + label)[start:end], ended_so)
        step_reward = self._column(tags.STEP_REWARD)[end - 1]
        return Tally(
            episodes=float(episodes.sum()),
            decisions=_mean(self._column(tags.DECISIONS)[start:end], episodes),
            shares=shares,
            returns=returns,
            parts=means_by_label(self._columns_by_label(tags.PART)),
            step_reward=float(f"{step_reward:.5g}"),
            noise=float(self._column(tags.STEP_NOISE)[start:end].max()),
        )

    def latest(self) -> tuple[Tally, Tally | None]:
        """The tallies of now and of the start. There is none of the start while the run is too short for both."""
        first_end, start, end = self._bounds
        first = self.between(0, first_end) if first_end else None
        return self.between(start, end), first

    def steps_long_ago(self) -> tuple[int, int] | None:
        """The first and last step of the latest tally, if it lies long before the end of the run. Else None.

        That happens where episodes grew so long that few have ended lately.
        """
        _, start, end = self._bounds
        if start == 0 and end == len(self.steps):
            return None
        first_step = int(self.steps[start - 1]) if start else 0
        last_step = int(self.steps[end - 1])
        if (first_step + last_step) / 2 < LONG_AGO * self.steps[-1]:
            return first_step, last_step
        return None

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Index ranges of summaries, each joined until it holds the long episodes of its play as well as the short."""
        played = self.episodes * self._column(tags.DECISIONS)
        interval = np.diff(self.steps).min() if len(self.steps) > 1 else self.steps[0]
        # A longer gap at the start is a resume of a run that had no tally.
        is_whole = self.steps[0] <= MOST_POOLED * interval
        lengths = np.diff(self.steps, prepend=0 if is_whole else self.steps[0] - interval)
        spans = []
        start = 0
        span_play = span_length = 0.0
        for index, (play, length) in enumerate(zip(played.tolist(), lengths.tolist(), strict=True)):
            span_play += play
            span_length += length
            if span_play >= FAIR * span_length or index - start >= MOST_POOLED:
                spans.append((start, index + 1))
                start = index + 1
                span_play = span_length = 0.0
        return spans or [(0, len(self.steps))]

    @property
    def span_episodes(self) -> Values:
        """How many episodes each span holds."""
        return self._sum_by_span(self.episodes)

    @property
    def span_first_steps(self) -> Steps:
        """The step of the first summary of each span."""
        return self.steps[[start for start, _ in self.spans]]

    def share_curve(self, labels: Sequence[str]) -> Curve:
        """The share of these endings together, with a point for each span."""
        shares = np.zeros(len(self.steps))
        for label in labels:
            if label in self.shares:
                shares += self.shares[label]
        last_steps = self.steps[[end - 1 for _, end in self.spans]]
        return Curve(last_steps, self._sum_by_span(shares * self.episodes) / self.span_episodes.clip(1))

    @cached_property
    def _bounds(self) -> tuple[int, int, int]:
        """The indices of the summaries at which "at first" ends, and "now" starts and ends."""
        least = min(LEAST_EPISODES, self.episodes.sum() / 2)
        episodes_before = np.concatenate([[0], self.episodes.cumsum()])
        now_end = self.spans[-1][1]
        least_spans = window(len(self.spans), NOW_PARTS, least=1)
        starts = [start for start, _ in self.spans[: len(self.spans) - least_spans + 1]]
        enough_from = (
            start for start in reversed(starts) if episodes_before[now_end] - episodes_before[start] >= least
        )
        now_start = next(enough_from, 0)
        first_end = next((end for _, end in self.spans if episodes_before[end] >= least), now_start)
        return min(first_end, now_start), now_start, now_end

    def _sum_by_span(self, column: Values) -> Values:
        starts = [start for start, _ in self.spans]
        return np.add.reduceat(column[: self.spans[-1][1]], starts)

    def _column(self, tag: str) -> Values:
        """A tag's value in each summary: 0 where it has none."""
        if tag not in self._columns:
            column = np.zeros(len(self.steps))
            curve = self._curves.get(tag)
            if curve:
                places = np.minimum(self.steps.searchsorted(curve.steps), len(self.steps) - 1)
                is_there = self.steps[places] == curve.steps
                column[places[is_there]] = curve.values[is_there]
            self._columns[tag] = column
        return self._columns[tag]

    def _columns_by_label(self, prefix: str) -> dict[str, Values]:
        """For each tag with this prefix, its value in each summary, keyed by the rest of the tag."""
        return {tag.removeprefix(prefix): self._column(tag) for tag in self._curves if tag.startswith(prefix)}


def _mean(values: Values, weights: Values) -> float:
    total = weights.sum()
    return float(values @ weights / total) if total else 0
