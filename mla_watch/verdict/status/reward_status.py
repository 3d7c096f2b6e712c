"""Decides the status of a behavior that has no success rate. `by_reward.py` puts it in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from mla_watch.measures.behavior_curves import FALL_RULE
from mla_watch.measures.curves import Curve
from mla_watch.measures.progress import SINGLE_POINT, SURE_GAIN, Progress, Trend
from mla_watch.model.finding import Alert
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.verdict import Status
from mla_watch.rules.context import FAIR_SHARE_RULE, RuleContext
from mla_watch.rules.harm import (
    NO_GAIN,
    holds_up_in_later_lesson,
    improves_beside_elo,
    is_fall_unproven,
    is_stuck,
    no_need_to_improve,
)

ELO_FALL_RULE = "elo-falling"
# While a run is live, a change of status must show this many times in a row.
LASTING = 3


class Shape(Enum):
    """What the curve shows, which settles the status and how it is worded."""

    TOO_LITTLE = auto()
    # It has had too few episodes or updates for the curve to show more than luck.
    UNTRAINED = auto()
    NEW_LESSON = auto()
    TAKING_OFF = auto()
    RISING = auto()
    # It rose, and has been level for too short a time to say that it has stopped.
    PAUSED = auto()
    LEVEL = auto()
    # It shows no gain, and had no need of one.
    STEADY = auto()
    FLAT = auto()
    FALLEN = auto()


STATUSES: dict[Shape, Status] = {
    Shape.TOO_LITTLE: "unknown",
    Shape.UNTRAINED: "stuck",
    Shape.NEW_LESSON: "learning",
    Shape.TAKING_OFF: "learning",
    Shape.RISING: "learning",
    Shape.PAUSED: "learning",
    Shape.LEVEL: "levelled",
    Shape.STEADY: "levelled",
    Shape.FLAT: "stuck",
    Shape.FALLEN: "worse",
}


@dataclass(frozen=True)
class Reading:
    """A shape, and the curve that shows it."""

    shape: Shape
    metric: Metric
    progress: Progress

    @property
    def status(self) -> Status:
        return STATUSES[self.shape]


def read_curves(context: RuleContext, open_alerts: Sequence[Alert]) -> Reading:
    """Chooses the curve that tells most, and says what it shows."""
    alerted = {alert.rule for alert in open_alerts}
    warned = {alert.rule for alert in open_alerts if alert.is_warning}
    if improves_beside_elo(context) and not context.progress.improved and ELO_FALL_RULE not in warned:
        shape = _after_a_gain(context.reward_progress)
    elif _is_told_by_all_lessons(context, warned):
        shape = _over_all_lessons(context)
    else:
        reading = Reading(_shape(context, alerted, warned), context.progress_metric, context.progress)
        return _steadied(context, reading, context.progress_curve)
    reading = Reading(shape, context.reward_metric, context.reward_progress)
    return _steadied(context, reading, context.fair_curve(context.reward_metric))


def _steadied(context: RuleContext, reading: Reading, curve: Curve) -> Reading:
    """A live run's reading by what has lasted, so that one summary cannot make the status flap.

    `stuck` and `worse` need none of this, as they wait for an alert.
    """
    progress = reading.progress
    is_settled = reading.shape not in (Shape.TOO_LITTLE, Shape.RISING, Shape.LEVEL)
    if context.is_finished or is_settled or progress.trend is Trend.EARLY or _is_untrained(context):
        return reading
    shape = _lasting_shape(context.past_progress(reading.metric, curve))
    if shape is Shape.TOO_LITTLE or (progress.now <= progress.start and not progress.ever_improved):
        return replace(reading, shape=Shape.TOO_LITTLE)
    if shape is Shape.LEVEL or progress.is_worse or progress.now <= progress.start:
        return replace(reading, shape=Shape.LEVEL)
    return replace(reading, shape=Shape.RISING if progress.trend is Trend.RISING else Shape.PAUSED)


def _lasting_shape(past: Sequence[Progress]) -> Shape:
    """Follows a curve through its milestones. The shape changes once several in a row show another one."""
    shape = Shape.TOO_LITTLE
    shown: list[Shape] = []
    for progress in past:
        shown.append(_shape_at_milestone(progress, before=shape))
        is_plain_gain = shape is Shape.TOO_LITTLE and progress.gain > SINGLE_POINT
        if is_plain_gain or shown[-LASTING:].count(shown[-1]) == LASTING:
            shape = shown[-1]
    return shape


def _shape_at_milestone(progress: Progress, before: Shape) -> Shape:
    """Too little, rising or level. Where the curve leaves that unclear, it is what it was `before`."""
    if max(progress.gain, progress.peak_gain) < NO_GAIN:
        return Shape.TOO_LITTLE
    if progress.trend is Trend.RISING:
        return Shape.RISING
    # A gain that barely counts looks level even while it grows.
    has_plateau = progress.level_since is not None and progress.gain > SURE_GAIN
    if has_plateau or progress.is_below_peak:
        return Shape.LEVEL
    return Shape.RISING if before is Shape.TOO_LITTLE and progress.improved else before


def _is_untrained(context: RuleContext) -> bool:
    """Whether there were too few updates or episodes for the curve to show more than luck."""
    return context.updates == 0 or (context.has_thin_summaries and context.progress_metric is not Metric.ELO)


def _shape(context: RuleContext, alerted: set[str], warned: set[str]) -> Shape:
    """What ELO shows, or reward in the current lesson."""
    progress = context.progress
    if ELO_FALL_RULE in warned or (progress.is_worse and FALL_RULE in alerted):
        return Shape.FALLEN
    if progress.trend is Trend.EARLY or _is_untrained(context):
        if not (context.owes_answer or FAIR_SHARE_RULE in warned):
            return Shape.TOO_LITTLE
        return Shape.STEADY if no_need_to_improve(context) and FAIR_SHARE_RULE not in warned else Shape.UNTRAINED
    if progress.is_worse:
        return _after_a_fall(context)
    # An open warning takes a clearer gain to end, which keeps a live status from flapping.
    if progress.improved and FAIR_SHARE_RULE not in warned:
        return _after_a_gain(progress)
    return _with_no_gain(context, alerted, warned)


def _after_a_gain(progress: Progress) -> Shape:
    return Shape.RISING if progress.trend is Trend.RISING else Shape.LEVEL


def _after_a_fall(context: RuleContext) -> Shape:
    """The shape of a curve that is worse than it was, with no alert to say so."""
    progress = context.progress
    if is_fall_unproven(context) and not context.owes_answer:
        return Shape.TOO_LITTLE
    top = progress.start if progress.trend is Trend.DECLINING else progress.peak
    has_lasted = context.progress_curve.values[-LASTING:].max() < (top + progress.now) / 2
    if context.is_finished or has_lasted:
        return Shape.FALLEN
    return Shape.LEVEL if progress.ever_improved else Shape.TOO_LITTLE


def _with_no_gain(context: RuleContext, alerted: set[str], warned: set[str]) -> Shape:
    progress = context.progress
    if progress.is_taking_off and context.owes_answer:
        return Shape.TAKING_OFF
    # A live run waits for the alert, where one can come.
    is_watched = not (context.is_finished or context.has_rival or FAIR_SHARE_RULE in context.watch_config.ignore)
    has_had_its_chance = FAIR_SHARE_RULE in alerted or context.owes_answer or (not is_watched and is_stuck(context))
    if not has_had_its_chance:
        return Shape.TOO_LITTLE
    if progress.has_sagged:
        return Shape.FALLEN
    if no_need_to_improve(context) and FAIR_SHARE_RULE not in warned:
        return Shape.STEADY
    return Shape.FLAT


def _is_told_by_all_lessons(context: RuleContext, warned: set[str]) -> bool:
    """Whether the current lesson shows nothing by itself, so that the whole curriculum says more."""
    if not context.in_later_lesson or context.progress_metric is Metric.ELO or FAIR_SHARE_RULE in warned:
        return False
    progress = context.progress
    if progress.trend not in (Trend.EARLY, Trend.FLAT) or progress.has_sagged:
        return False
    return progress.trend is Trend.EARLY or holds_up_in_later_lesson(context) or _has_earned_lesson(context)


def _over_all_lessons(context: RuleContext) -> Shape:
    whole = context.reward_progress
    is_new = len(context.progress_curve) < len(context.curve(context.reward_metric)) / 4
    if _has_earned_lesson(context) and (is_new or not context.had_fair_share(context.progress_curve)):
        return Shape.NEW_LESSON
    if whole.improved:
        return _after_a_gain(whole)
    if not context.owes_answer:
        return Shape.TOO_LITTLE
    # A harder lesson lowers reward, so that is no fall.
    return Shape.STEADY if whole.ever_improved or no_need_to_improve(context) else Shape.FLAT


def _has_earned_lesson(context: RuleContext) -> bool:
    """Whether it came to this lesson by learning. Some lessons change with the count of steps alone."""
    passed = [
        lesson
        for curriculum in context.curricula
        if curriculum.has_moved
        for lesson in curriculum.lessons[: curriculum.number]
    ]
    return context.reward_progress.ever_improved or any(lesson.measure == "reward" for lesson in passed)
