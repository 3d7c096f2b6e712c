"""Where a behavior stands, as plain numbers that another thread can draw."""

from dataclasses import dataclass, replace

import numpy as np

from mla_watch.logs.framework import Metric
from mla_watch.logs.history import History

from .alerts import Alert
from .context import Course, View
from .curves import Curve, level
from .monitor import Monitor
from .rules.lessons import describe_lesson
from .rules.value_loss import value_loss_phase

SKETCH_POINTS = 60
SPEED_SUMMARIES = 10


@dataclass(frozen=True)
class Gauge:
    name: str
    # The last point, and the level of the latest window.
    now: float
    level: float
    sketch: tuple[float, ...]
    remark: str = ""


@dataclass(frozen=True)
class LessonStatus:
    description: str
    number: int
    is_last: bool
    # In reward, or as a share of the budget for a `progress` lesson.
    measure: str | None = None
    reached: float | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Status:
    behavior: str
    step: int
    budget: float | None
    steps_per_second: float | None
    gauges: tuple[Gauge, ...]
    lessons: tuple[LessonStatus, ...]
    open_alerts: tuple[Alert, ...]

    @property
    def progress(self) -> Gauge | None:
        names = (Metric.REWARD.value, Metric.GROUP_REWARD.value, Metric.ELO.value)
        return next((gauge for gauge in self.gauges if gauge.name in names), None)

    @property
    def seconds_left(self) -> float | None:
        if not self.budget or not self.steps_per_second:
            return None
        return max(0.0, self.budget - self.step) / self.steps_per_second


def status_of(monitor: Monitor) -> Status:
    view = monitor.view
    metric, loss = view.progress_metric, view.curve(Metric.VALUE_LOSS)
    shown = (
        (metric, view.progress.trend.value),
        (Metric.VALUE_LOSS, value_loss_phase(loss) or ""),
        (Metric.ENTROPY, ""),
        (Metric.LENGTH, ""),
    )
    return Status(
        view.name,
        view.step,
        view.settings.max_steps,
        _speed(view.history),
        tuple(
            Gauge(metric.value, float(curve.values[-1]), curve.now, sketch(curve), remark)
            for metric, remark in shown
            if len(curve := view.curve(metric))
        ),
        tuple(lesson_status(view, course) for course in view.courses),
        tuple(replace(alert) for alert in monitor.open_alerts),
    )


def sketch(curve: Curve) -> tuple[float, ...]:
    """The whole curve in a few points."""
    if len(curve) <= SKETCH_POINTS:
        return tuple(curve.values.tolist())
    return tuple(level(part) for part in np.array_split(curve.values, SKETCH_POINTS))


def lesson_status(view: View, course: Course) -> LessonStatus:
    status, lesson = LessonStatus(describe_lesson(course), course.number, course.is_last), course.lesson
    if course.is_last or not lesson or lesson.behavior in view.peers:
        return status
    if lesson.measure == "progress":
        reached = view.step / view.settings.max_steps if view.settings.max_steps else None
    else:
        rewards = view.curve(Metric.REWARD).values
        reached = float(rewards[-1]) if len(rewards) else None
    return replace(status, measure=lesson.measure, reached=reached, threshold=lesson.threshold)


def _speed(history: History) -> float | None:
    first = max([len(history.steps) - SPEED_SUMMARIES, 0, *history.launch_starts[-1:]])
    if first >= len(history.steps) or (seconds := history.wall_times[-1] - history.wall_times[first]) <= 0:
        return None
    return (history.steps[-1] - history.steps[first]) / seconds
