"""The tally of any stretch of a run, from the curves that the trainer logged."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from mla_watch.in_trainer.inspection import tally_tags as tags
from mla_watch.model.logs.tally import Tally

from .curves import Curve, Values, window
from .pooling import MOST_POOLED

# "Now" and "at first" each take at least this many episodes, where the run has twice as many.
LEAST_EPISODES = 100
# Summaries stand for their play once their episodes hold this share of their steps. Long episodes end last.
FAIR = 0.8
# "Now" gives its steps when its middle is before this share of the run. That of the last half is at three quarters.
LONG_AGO = 0.6


class Tallies:
    def __init__(self, curves: Mapping[str, Curve]) -> None:
        self._curves = curves
        self.steps, self.episodes = curves[tags.EPISODES].steps, curves[tags.EPISODES].values

    def until(self, step: int) -> "Tallies":
        return Tallies({tag: curve.before(step + 1) for tag, curve in self._curves.items()})

    def _values(self, tag: str) -> Values:
        """One for each summary: 0 where the tag has none."""
        values, curve = np.zeros(len(self.steps)), self._curves.get(tag)
        if curve and len(curve):
            places = self.steps.searchsorted(curve.steps).clip(max=len(self.steps) - 1)
            is_there = self.steps[places] == curve.steps
            values[places[is_there]] = curve.values[is_there]
        return values

    def _by_label(self, prefix: str) -> dict[str, Values]:
        return {tag.removeprefix(prefix): self._values(tag) for tag in self._curves if tag.startswith(prefix)}

    @cached_property
    def shares(self) -> dict[str, Values]:
        return self._by_label(tags.ENDING)

    @cached_property
    def _columns(self) -> tuple[dict[str, Values], dict[str, Values], Values, Values, Values]:
        decisions, step_reward, noise = map(self._values, (tags.DECISIONS, tags.STEP_REWARD, tags.STEP_NOISE))
        return self._by_label(tags.RETURN), self._by_label(tags.PART), decisions, step_reward, noise

    def between(self, start: int, end: int) -> Tally:
        """Of these summaries together, by their episodes."""
        weights, (returns, parts, decisions, step_reward, noise) = self.episodes[start:end], self._columns

        def mean(values: Values, by: Values = weights) -> float:
            return float(values[start:end] @ by / by.sum()) if by.sum() else 0

        shares = {label: share for label, values in self.shares.items() if (share := mean(values))}
        ends = {label: weights * self.shares[label][start:end] for label in shares if label in returns}
        return Tally(
            float(weights.sum()),
            mean(decisions),
            shares,
            {label: mean(returns[label], counts) for label, counts in ends.items()},
            {label: size for label, values in parts.items() if (size := mean(values))},
            float(f"{step_reward[end - 1]:.5g}"),
            float(noise[start:end].max()),
        )

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Summaries joined until each stretch holds the long episodes of its play as well as the short ones."""
        played = self.episodes * self._columns[2]
        interval = np.diff(self.steps).min() if len(self.steps) > 1 else self.steps[0]
        # A longer gap at the start is a resume of a run that had no tally.
        is_whole = self.steps[0] <= MOST_POOLED * interval
        lengths = np.diff(self.steps, prepend=0 if is_whole else self.steps[0] - interval)
        spans, start, play, length = [], 0, 0.0, 0.0
        for index in range(len(self.steps)):
            play, length = play + played[index], length + lengths[index]
            if play >= FAIR * length or index - start >= MOST_POOLED:
                spans.append((start, index + 1))
                start, play, length = index + 1, 0, 0
        return spans or [(0, len(self.steps))]

    @cached_property
    def _bounds(self) -> tuple[int, int, int]:
        """The summaries at which "at first" ends, and "now" starts and ends."""
        count, least = len(self.spans), min(LEAST_EPISODES, self.episodes.sum() / 2)
        size = window(count, 20, 1)
        totals = np.concatenate([[0], self.episodes.cumsum()])
        end = self.spans[-1][1]
        start = next((a for a, _ in reversed(self.spans[: count - size + 1]) if totals[end] - totals[a] >= least), 0)
        return min(start, next((b for _, b in self.spans if totals[b] >= least), start)), start, end

    def latest(self) -> tuple[Tally, Tally | None]:
        """Now, and at first."""
        first_end, start, end = self._bounds
        return self.between(start, end), self.between(0, first_end) if first_end else None

    def steps_long_ago(self) -> tuple[int, int] | None:
        """The steps of "now", where episodes grew so long that few have ended lately."""
        _, start, end = self._bounds
        first, last = int(self.steps[start - 1]) if start else 0, int(self.steps[end - 1])
        is_whole_run = not start and end == len(self.steps)
        return (first, last) if (first + last) / 2 < LONG_AGO * self.steps[-1] and not is_whole_run else None

    def share_curve(self, labels: Sequence[str]) -> Curve:
        """Of these endings together, with a point for each span."""
        starts, end = [start for start, _ in self.spans], self.spans[-1][1]
        shares = sum((self.shares[label] for label in labels if label in self.shares), np.zeros(len(self.steps)))
        totals, counts = (np.add.reduceat(each[:end], starts) for each in (shares * self.episodes, self.episodes))
        return Curve(self.steps[[last - 1 for _, last in self.spans]], totals / counts.clip(1))
