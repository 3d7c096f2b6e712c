"""Where a behavior stands, as plain numbers that another thread can draw."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.curricula import CurriculumState
from mla_watch.measures.curves import Curve, level
from mla_watch.measures.progress import Trend
from mla_watch.model.events import Event
from mla_watch.model.finding import Alert
from mla_watch.model.heartbeat import Beat
from mla_watch.model.logs.metrics import Metric, figure_text
from mla_watch.model.verdict import Standing
from mla_watch.rules.catalog import traits_of
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.curves import describe_lesson
from mla_watch.rules.descriptions.game import endings_in_brief
from mla_watch.rules.harm import is_fall_unproven
from mla_watch.rules.rule import Question
from mla_watch.sources.logs.history import History

from .answers.reward import final_figure
from .causes import importance
from .monitor import Monitor
from .status import standing_of
from .symptoms import related

SKETCH_POINTS = 60
SPEED_SUMMARIES = 10
# A launch's first steps are slow, so a forecast from them would be hours too long.
WARM_UP_SECONDS = 10
NOT_JUDGED = Standing("unknown", "")


@dataclass(frozen=True)
class Gauge:
    """One curve in the live panel: its latest level, its shape in a few points, and a word on its trend."""

    name: str
    now: float
    sketch: tuple[float, ...]
    remark: str = ""

    @property
    def figure(self) -> str:
        """The latest level, formatted for display."""
        return figure_text(self.name, self.now)


@dataclass(frozen=True)
class LessonSnapshot:
    """Where one curriculum stands, and how far it is from its next lesson."""

    description: str
    number: int
    is_last: bool
    # In reward, or as a share of the budget for a `progress` lesson.
    measure: str | None = None
    reached: float | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class EarlyCounts:
    """What a launch has done before its first summary."""

    episodes: int
    # Only while there is no step to show, as the trainer counts those a trajectory at a time.
    decisions: int | None
    next_summary: int | None
    is_resumed: bool
    is_warming_up: bool


@dataclass(frozen=True)
class BehaviorSnapshot:
    """Where one behavior stands."""

    behavior: str
    step: int
    budget: float | None
    steps_per_second: float | None
    gauges: tuple[Gauge, ...]
    lessons: tuple[LessonSnapshot, ...]
    open_alerts: tuple[Alert, ...]
    # How episodes end, where the game was inspected.
    game: str = ""
    early: EarlyCounts | None = None
    # Its success rate has clearly risen, and has not levelled off.
    gains_success: bool = False
    standing: Standing = NOT_JUDGED

    @property
    def progress(self) -> Gauge | None:
        """The gauge that shows learning: that of reward, group reward or ELO."""
        names = (Metric.REWARD.label, Metric.GROUP_REWARD.label, Metric.ELO.label)
        return next((gauge for gauge in self.gauges if gauge.name in names), None)

    @property
    def success(self) -> Gauge | None:
        return next((gauge for gauge in self.gauges if gauge.name == Metric.SUCCESS.label), None)

    @property
    def headlines(self) -> tuple[Gauge, ...]:
        """The gauges to show first: progress and the success rate, where they exist."""
        return tuple(filter(None, (self.progress, self.success)))

    @property
    def seconds_left(self) -> float | None:
        if not self.budget or not self.steps_per_second or (self.early and self.early.is_warming_up):
            return None
        return max(0.0, self.budget - self.step) / self.steps_per_second


def snapshot_of(monitor: Monitor, open_alerts: Sequence[Alert]) -> BehaviorSnapshot:
    """Where a monitor's behavior stands now, for the live panel, with the same figures as the verdict's."""
    context = monitor.context
    return BehaviorSnapshot(
        behavior=context.name,
        step=context.step,
        budget=context.settings.max_steps,
        steps_per_second=_speed(context.history),
        gauges=tuple(gauge for gauge in _gauges(monitor) if gauge.sketch),
        lessons=tuple(lesson_snapshot(context, curriculum) for curriculum in context.curricula),
        open_alerts=tuple(open_alerts),
        game=endings_in_brief(context),
        gains_success=context.success.is_progress,
        standing=_standing(monitor),
    )


def _standing(monitor: Monitor) -> Standing:
    in_force = [alert for alert in related(monitor.open_alerts, monitor.rules) if alert.rule in monitor.rules]
    with np.errstate(all="ignore"):
        return standing_of(monitor.context, sorted(in_force, key=importance))


def _gauges(monitor: Monitor) -> Iterator[Gauge]:
    """A gauge for each curve of the live panel, in the order shown."""
    context = monitor.context
    yield _gauge(context, context.progress_metric, final_figure(context), _trend(monitor).value)
    if context.history.tags(Metric.ELO):
        for metric in (Metric.ELO, Metric.GROUP_REWARD, Metric.REWARD):
            if metric is not context.progress_metric and context.curve(metric).values.any():
                yield _gauge(context, metric)
    if context.breakdown and context.breakdown.success_rate is not None:
        yield _gauge(context, Metric.SUCCESS, context.breakdown.success_rate, _trend_of_success(context))
    loss = context.loss_shape
    yield _gauge(context, Metric.VALUE_LOSS, loss.now, loss.phase) if loss else _gauge(context, Metric.VALUE_LOSS)
    entropy = context.entropy_shape
    if entropy:
        yield _gauge(context, Metric.ENTROPY, entropy.now, entropy.direction)
    else:
        yield _gauge(context, Metric.ENTROPY)
    yield _gauge(context, Metric.LENGTH)


def _gauge(context: RuleContext, metric: Metric, now: float = math.nan, remark: str = "") -> Gauge:
    """The gauge of one metric. With no figure given, it shows the level at the end of the curve."""
    curve = context.success_curve if metric is Metric.SUCCESS else context.curve(metric)
    if math.isnan(now) and len(curve):
        now = curve.now
    return Gauge(metric.label, now, sketch(curve), remark)


def _trend_of_success(context: RuleContext) -> str:
    """The remark beside the success rate: its trend, or that it rests on too little."""
    if context.breakdown and context.breakdown.tally.is_few:
        return "few episodes"
    if context.success.is_rising:
        return "rising"
    return "level" if context.success.has_levelled else ""


def with_beat(snapshot: BehaviorSnapshot, beat: Beat | None, curves: BehaviorCurves) -> BehaviorSnapshot:
    """The snapshot with what the heartbeat knows before summaries do: the speed, and the early counts."""
    if not beat:
        return snapshot
    if curves.history.has_points_in_file:
        return replace(snapshot, steps_per_second=snapshot.steps_per_second or beat.steps_per_second)
    every = int(curves.settings.number("summary_freq") or 0)
    early = EarlyCounts(
        episodes=beat.episodes,
        decisions=beat.decisions if beat.step == beat.first_step else None,
        next_summary=(beat.step // every + 1) * every if every > 0 else None,
        is_resumed=beat.first_step > 0,
        is_warming_up=beat.moved_at - beat.began_at < WARM_UP_SECONDS,
    )
    return replace(snapshot, steps_per_second=beat.steps_per_second, early=early)


def _trend(monitor: Monitor) -> Trend:
    """The trend to show for reward or ELO. With no alert on it, an unproven fall or a curve of luck is too early."""
    context = monitor.context
    if any(traits_of(alert.rule).question is Question.REWARD for alert in monitor.open_alerts):
        return context.progress.trend
    is_unproven = context.progress.is_worse and is_fall_unproven(context)
    return Trend.EARLY if is_unproven or context.has_thin_summaries else context.progress.trend


def sketch(curve: Curve) -> tuple[float, ...]:
    """The whole curve in a few points."""
    if len(curve) <= SKETCH_POINTS:
        return tuple(curve.values.tolist())
    return tuple(level(part) for part in np.array_split(curve.values, SKETCH_POINTS))


def lesson_snapshot(context: RuleContext, curriculum: CurriculumState) -> LessonSnapshot:
    snapshot = LessonSnapshot(describe_lesson(curriculum), curriculum.number, curriculum.is_last)
    lesson = curriculum.lesson
    if curriculum.is_last or not lesson or lesson.behavior in context.peers:
        return snapshot
    reached = None
    rewards = context.curve(Metric.REWARD).since(curriculum.entered_step)
    if lesson.measure == "progress" and context.settings.max_steps:
        reached = context.step / context.settings.max_steps
    elif lesson.measure != "progress" and len(rewards):
        reached = context.reward_now(rewards)
    return replace(snapshot, measure=lesson.measure, reached=reached, threshold=lesson.threshold)


def _speed(history: History) -> float | None:
    """Steps a second, over the latest summaries of the last launch."""
    first = max([len(history.steps) - SPEED_SUMMARIES, 0, *history.launch_starts[-1:]])
    if first >= len(history.steps):
        return None
    seconds = history.wall_times[-1] - history.wall_times[first]
    return (history.steps[-1] - history.steps[first]) / seconds if seconds > 0 else None


@dataclass(frozen=True)
class RunSnapshot(Event):
    """Where each behavior of a run stands. `state` is what the run is doing, in a few words."""

    run_id: str
    state: str
    behaviors: tuple[BehaviorSnapshot, ...] = ()
