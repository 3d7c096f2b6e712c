"""A history's series as finite curves, and the keeping of what is worked out from them while the log grows."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from mla_watch.model.logs.metrics import LOSSES, MUST_BE_FINITE, Metric
from mla_watch.sources.logs.history import History

from .curves import NO_CURVE, Curve, finite_curve, level, window

# A log whose first summary is this many intervals in has lost its start.
MISSING_SUMMARIES = 5
# A change came at a resume if this share of it came at once.
AT_ONCE = 0.5
# The windows on both sides of a resume are one part in this many of the run.
RESUME_PARTS = 50

T = TypeVar("T")


class kept_property(Generic[T]):
    """As `functools.cached_property`, but its answer is kept only until `LoggedCurves.refresh`."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self._name = compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, curves: "LoggedCurves", owner: type | None = None) -> T:
        answer = self._compute(curves)
        # An attribute of the same name hides this descriptor, so the next look-up costs nothing.
        setattr(curves, self._name, answer)
        curves._kept_names.append(self._name)
        return answer


def fingerprint(curve: Curve) -> object:
    """A cheap cache key for a curve, which changes when the curve grows: its length and its last point."""
    count = len(curve.values)
    return (count, curve.steps.item(-1), curve.values.item(-1)) if count else None


class LoggedCurves:
    """The curves of one history, by metric or by tag.

    Many rules ask the same things, so answers are kept: a `kept_property` until the next `refresh`, and what goes
    through `_reuse` for as long as its inputs stay the same.
    """

    def __init__(self, history: History) -> None:
        self.history = history
        self._kept_names: list[str] = []
        self._by_metric: dict[Metric, Curve] = {}
        # With the length and last step of the series that each was made from.
        self._by_tag: dict[str, tuple[int, int, Curve]] = {}
        self._reusable: dict[str, tuple[object, Any]] = {}

    def refresh(self) -> None:
        """Drops the kept answers. Call it when points may have been added."""
        self._by_metric.clear()
        while self._kept_names:
            delattr(self, self._kept_names.pop())

    def forget(self) -> None:
        """Drops all that was worked out. Call it after a rewind, when a curve's length says nothing of its points."""
        self._by_tag.clear()
        self._reusable.clear()
        self.refresh()

    @property
    def step(self) -> int:
        """The step of the last summary."""
        return self.history.last_step

    @property
    def follows_unity(self) -> bool:
        """Whether the log is of a framework to which Unity's guidance and logging habits apply."""
        return self.history.framework.follows_unity

    @property
    def starts_mid_run(self) -> bool:
        """Whether the first event files are missing, so that the start of the log is not the start of training."""
        steps = self.history.steps
        return self.follows_unity and len(steps) > 1 and steps[0] > MISSING_SUMMARIES * (steps[1] - steps[0])

    @property
    def must_be_finite_tags(self) -> list[str]:
        """The tags in which one NaN or infinity means that the model is lost."""
        return [tag for metric in MUST_BE_FINITE for tag in self.history.tags(metric)]

    def curve(self, metric: Metric) -> Curve:
        """The curve of the best tag for this metric, with the usual sign. Empty if it is not logged."""
        curve = self._by_metric.get(metric)
        if curve is None:
            tags = self.history.tags(metric)
            curve = self.tag_curve(tags[0]) if tags else NO_CURVE
            if metric in self.history.framework.negated:
                curve = Curve(curve.steps, -curve.values)
            self._by_metric[metric] = curve
        return curve

    def tag_curve(self, tag: str) -> Curve:
        """The finite points of a tag. It is the same object until the tag has more."""
        series = self.history.series.get(tag)
        if series is None or not series.steps:
            return NO_CURVE
        length, last_step, curve = self._by_tag.get(tag, (0, 0, NO_CURVE))
        if length != len(series.steps) or last_step != series.steps[-1]:
            curve = finite_curve(np.array(series.steps), np.array(series.values))
            self._by_tag[tag] = (len(series.steps), series.steps[-1], curve)
        return curve

    @kept_property
    def losses(self) -> Curve:
        """The curve of the first kind of loss that is logged. Each point shows at least one update."""
        for metric in LOSSES:
            curve = self.curve(metric)
            if len(curve):
                return curve
        return NO_CURVE

    @kept_property
    def reward_metric(self) -> Metric:
        """Group reward where the game gives any, and else reward. POCA logs a group reward even where it is all 0."""
        has_group_reward = np.count_nonzero(self.curve(Metric.GROUP_REWARD).values)
        return Metric.GROUP_REWARD if has_group_reward else Metric.REWARD

    @kept_property
    def episode_counts(self) -> Curve:
        """How many episodes each summary holds. Empty where the log does not say."""
        histograms = self.history.histograms_of(self.reward_metric)
        if not histograms:
            return NO_CURVE
        return finite_curve(np.array(histograms.steps), np.array(histograms.counts))

    def resume_between(self, curve: Curve, before: float, after: float) -> int | None:
        """The step of a resume at which the curve made over half of the change from `before` to `after` at once."""
        if before == after:
            return None
        steps = self.history.steps
        size = window(len(curve), RESUME_PARTS, least=2)
        for index in reversed(self.history.launch_starts[1:]):
            step = steps[min(index, len(steps) - 1)]
            old = curve.before(step).values[-size:]
            new = curve.since(step).values[:size]
            if len(old) and len(new) and (level(new) - level(old)) / (after - before) > AT_ONCE:
                return step
        return None

    def _reuse(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """Calls `compute`, or returns the answer cached under `name` if `inputs` are the same as last time."""
        if name not in self._reusable or self._reusable[name][0] != inputs:
            self._reusable[name] = (inputs, compute())
        answer: T = self._reusable[name][1]
        return answer
