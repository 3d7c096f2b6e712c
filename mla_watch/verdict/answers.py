"""The answer to each question of the verdict. A "no" always has an open alert or a crash behind it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mla_watch.in_trainer.inspection.actions import LEAST_DECISIONS as LEAST_FOR_EFFECTS
from mla_watch.measures.curves import level, window
from mla_watch.measures.direction import LEAST_FOR_A_DIRECTION, Direction
from mla_watch.measures.pooling import Pools
from mla_watch.measures.progress import LEAST_POINTS, SURE_GAIN, Progress, Trend
from mla_watch.measures.shapes import EntropyShape
from mla_watch.model.finding import Alert
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number, percent, plural
from mla_watch.rules.advice.game import describe_endings
from mla_watch.rules.context import RuleContext
from mla_watch.rules.curves.episode_length import describe_length, length_trends
from mla_watch.rules.curves.lessons import describe_lesson
from mla_watch.rules.curves.value_loss import describe_loss
from mla_watch.rules.harm import (
    holds_up_in_later_lesson,
    improves_beside_elo,
    is_fall_unproven,
    is_stuck,
    is_told_by_success,
    no_need_to_improve,
)
from mla_watch.rules.rule import Question
from mla_watch.runs.records.journal import GAME_EVENTS

# What has not come in this many summaries is not logged.
NEVER_LOGGED = 30
# By then every test of the game has been made. With many observations a sample is small, and so many will do.
ENOUGH_DECISIONS, ENOUGH_SAMPLES = 4000, 2
# A curriculum is moving if its last lesson began after this share of the run.
RECENT_LESSON = 0.5

Reply = Literal["yes", "no", "too early", "not applicable"]


@dataclass(frozen=True)
class Answer:
    """`trend` is the recent direction of the answer's curve, and None while that is unknown."""

    question: str
    answer: Reply
    detail: str
    trend: Direction | None = None


def _reward(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    progress = context.progress
    if is_told_by_success(context):
        return _of_success(context)
    reply, detail = _of_progress(context, progress, alerts)
    others = [Metric.ELO, Metric.GROUP_REWARD, Metric.REWARD] if context.history.tags(Metric.ELO) else []
    for metric in (each for each in others if each is not context.progress_metric):
        if (curve := context.curve(metric)).values.any():
            start = level(curve.values[: window(len(curve), 20, 1)])
            detail += f"; {metric.label} went from {number(start)} to {number(curve.now)}"
    return Answer(Question.REWARD.value, reply, detail, progress.direction)


def _of_success(context: RuleContext) -> Answer:
    success, progress, breakdown = context.success, context.progress, context.breakdown
    # The figures of the table of endings, whose "at first" is in the first lesson.
    now, first = (breakdown.success_rate or 0, breakdown.success_at_first) if breakdown else (0, None)
    start = success.start if first is None or context.in_later_lesson else first
    rise = f"went from {percent(start)} to {percent(now)}" if now > start else "has risen"
    detail = f"success rate {rise}" + " in this lesson" * context.in_later_lesson
    detail += ", rising" if success.is_rising else ", steady lately" * success.has_levelled
    if progress.is_worse:
        detail += f"; {context.progress_metric.label} {progress.fall}"
    elif progress.trend is not Trend.EARLY:
        detail += f"; {context.progress_metric.label} was {number(progress.start)} and is {number(progress.now)}"
    direction: Direction | None = "rising" if success.is_rising else "steady" if success.has_levelled else None
    return Answer(Question.REWARD.value, "yes", detail, direction)


def is_fall_told(context: RuleContext) -> bool:
    """With no alert on it, a drop is called one only from a level that was surely learned."""
    return context.progress.trend is Trend.FALLEN and context.progress.peak_gain >= SURE_GAIN


def final_figure(context: RuleContext) -> float:
    """Where progress stands, as every command gives it. NaN if nothing is logged."""
    if context.progress.trend is not Trend.EARLY:
        return context.progress.now
    curve = context.curve(context.progress_metric)
    if len(curve) and (pools := _few_pools(context)) and len(whole := pools.apply(curve)):
        curve = whole
    return float(curve.values[-1]) if len(curve) else math.nan


def _few_pools(context: RuleContext) -> Pools | None:
    pools = context.pools
    return pools if pools and len(pools.starts) < LEAST_POINTS else None


def _too_few(context: RuleContext, where: str) -> str:
    name, curve = context.progress_metric.label, context.curve(context.progress_metric)
    if not len(curve):
        return "no reward logged"
    if pools := _few_pools(context):
        if not len(pools.apply(curve)):
            return "only the shortest episodes have ended so far"
        return f"too few episodes have ended; the latest have {name} {number(final_figure(context))}"
    return f"too few summaries{where}; the last has {name} {number(final_figure(context))}"


def _of_progress(context: RuleContext, progress: Progress, alerts: Sequence[Alert]) -> tuple[Reply, str]:
    name, start, now = context.progress_metric.label, number(progress.start), number(progress.now)
    where = " in this lesson" if context.in_later_lesson and context.progress_metric is not Metric.ELO else ""
    if progress.trend is Trend.EARLY:
        return "too early", _too_few(context, where)
    if context.has_thin_summaries and not alerts and context.progress_metric is not Metric.ELO:
        return "too early", f"too few episodes have ended; the latest have {name} {now}"
    if context.has_rival:
        return "not applicable", f"its opponent learns too, so no curve shows skill: {name} went from {start} to {now}"
    is_rising = progress.direction == "rising"
    if progress.is_worse and (alerts or is_fall_told(context)):
        detail = f"{name} {progress.fall}{where}" + (", and is climbing back" if is_rising else "")
        if is_rising or improves_beside_elo(context):
            return "yes", detail
        reason = no_need_to_improve(context) if alerts and not any(a.is_warning for a in alerts) else None
        return ("not applicable", f"{detail}; {reason}") if reason else ("too early", detail)
    if progress.is_worse and context.progress_metric is not Metric.ELO and is_fall_unproven(context):
        return "too early", f"{name} is {now}{where}; the first summaries were higher, but are no fair baseline"
    if progress.improved:
        lately = {Trend.RISING: "rising", Trend.LEVEL: "steady lately"}.get(progress.trend, "slipping lately")
        best = f"; it held {number(progress.peak)} around step {progress.peak_step:,}" if progress.is_below_peak else ""
        is_losing = progress.trend is Trend.SLIPPING and progress.is_below_peak
        return "too early" if is_losing else "yes", f"{name} went from {start} to {now}{where}, {lately}{best}"
    if holds_up_in_later_lesson(context):
        whole = context.reward_progress
        return (
            "yes",
            f"{name} went from {number(whole.start)} to {now} over all lessons, with no clear gain in this one",
        )
    detail = f"{name} shows no clear gain{where}: it was {start} and is {now}" + ", rising lately" * is_rising
    if improves_beside_elo(context):
        return "yes", detail
    if is_stuck(context) and (reason := no_need_to_improve(context)):
        return "not applicable", f"{detail}; {reason}"
    return "too early", detail


def _losses(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    question, shape = Question.LOSSES.value, context.loss_shape
    if not shape:
        if len(context.losses) >= LEAST_FOR_A_DIRECTION and not len(context.curve(Metric.VALUE_LOSS)):
            return Answer(question, "no" if alerts else "yes", f"the loss is {number(context.losses.now)}")
        if not len(context.losses) and len(context.history.steps) >= NEVER_LOGGED and not alerts:
            return Answer(question, "not applicable", "no loss logged")
        detail = f"a loss was logged {plural(len(context.losses), 'time')}" if len(context.losses) else "no loss logged"
        return Answer(question, "too early", detail)
    detail, progress = f"value loss {describe_loss(shape)}", context.progress
    if any(alert.rule == "value-loss-shape" for alert in alerts):
        return Answer(question, "no", detail, shape.direction)
    if not shape.is_up:
        return Answer(question, "yes", detail, shape.direction)
    if progress.trend is Trend.RISING:
        return Answer(question, "yes", f"{detail}, which is usual while reward rises", shape.direction)
    return Answer(question, "too early", detail, shape.direction)


def _exploration(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    question = Question.EXPLORATION.value
    if not (shape := context.entropy_shape):
        if (len(context.losses) >= LEAST_POINTS or len(context.history.steps) >= NEVER_LOGGED) and not len(
            context.curve(Metric.ENTROPY)
        ):
            return Answer(question, "not applicable", "no entropy logged")
        return Answer(question, "too early", "too few summaries")
    detail = f"entropy {shape}"
    if alerts:
        is_harmless = context.progress.trend in (Trend.RISING, Trend.LEVEL) and not any(a.is_warning for a in alerts)
        return Answer(question, "no", detail + ", with no harm so far" * is_harmless, shape.direction)
    if shape.was_never_random:
        return Answer(question, "not applicable", f"{detail}: it began with none to lose", shape.direction)
    if shape.has_decayed and not shape.has_risen:
        return Answer(question, "yes", detail + _entropy_lately(context, shape), shape.direction)
    return Answer(question, "too early", detail, shape.direction)


def _entropy_lately(context: RuleContext, shape: EntropyShape) -> str:
    if shape.direction != "steady":
        return ", up a little lately" if shape.direction == "rising" else ""
    values = context.curve(Metric.ENTROPY).values
    latest = values[-window(len(values), 4) :]
    # No trend is not steadiness where the swings are wider than all that it has lost.
    if np.ptp(np.quantile(latest, [0.1, 0.9])) > max(shape.start - shape.now, shape.least):
        return f", swinging between {latest.min():.3f} and {latest.max():.3f} lately"
    return ", steady lately"


def _length(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    question = Question.LENGTH.value
    if not (goal := context.watch_config.goal):
        return Answer(question, "not applicable", "check with --goal reach (end soon) or --goal survive (last long)")
    towards, against = length_trends(context)
    if towards.trend is Trend.EARLY:
        return Answer(question, "too early", "too few episodes")
    reply: Reply = "no" if alerts else "yes" if towards.improved else "too early"
    lengths = towards if goal == "survive" else against
    return Answer(question, reply, f"it {describe_length(context, towards, against)}", lengths.direction)


def _curriculum(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    question = Question.CURRICULUM.value
    if not (curricula := context.curricula):
        unknown = any("Number" in tag for tag in context.history.tags(Metric.LESSON)) and not context.settings.curricula
        detail = "no curriculum on file; --config gives one" if unknown else "no curriculum"
        return Answer(question, "not applicable", detail)
    detail = ", ".join(
        describe_lesson(each)
        + (", the last" if each.is_last else f" since step {each.entered_step:,}" if each.has_moved else "")
        for each in curricula
    )
    is_recent = any(each.has_moved and each.entered_step > RECENT_LESSON * context.step for each in curricula)
    if not is_recent and not any(each.lessons for each in curricula):
        return Answer(question, "not applicable", f"{detail}; --config would tell whether that is the last", "steady")
    reply: Reply = "yes" if any(each.number > 0 for each in curricula) else "too early"
    return Answer(question, reply, detail, "rising" if is_recent else "steady")


def _game(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    question = Question.GAME.value
    # A build that quits may have been closed by hand.
    if faults := Counter(event for event in context.facts.game_events if event != "quit"):
        told = [_game_event(event, count) for event, count in faults.items()]
        return Answer(question, "no", f"the game {', and '.join(told)}")
    if not (inspection := context.inspection):
        return Answer(question, "not applicable", "the game was not inspected")
    if context.run_state == "failed":
        return Answer(question, "not applicable", "the last launch failed, and the game may be why")
    # The table of endings says more.
    inspected = f"{plural(context.decisions_inspected, 'decision')} inspected"
    detail = inspected if context.breakdown else describe_endings(inspection)
    if inspection.capacity < LEAST_FOR_EFFECTS:
        detail += "; too many observations to test what the actions do"
    if any(not sensor.is_camera and len(sensor.low) < sensor.size for sensor in inspection.sensors):
        detail += "; the release that trained it looked at only the first 1,024 values of a sensor"
    enough = min(ENOUGH_DECISIONS, ENOUGH_SAMPLES * inspection.capacity)
    return Answer(question, "yes" if context.decisions_inspected >= enough else "too early", detail)


def _game_event(event: str, count: int) -> str:
    return GAME_EVENTS[event] if count == 1 else f"{GAME_EVENTS[event]} {count:,} times"


# Each gets the open alerts that bear on its question.
ANSWERS: dict[Question, Callable[[RuleContext, Sequence[Alert]], Answer]] = {
    Question.REWARD: _reward,
    Question.LOSSES: _losses,
    Question.EXPLORATION: _exploration,
    Question.LENGTH: _length,
    Question.CURRICULUM: _curriculum,
    # Scripts count on the places of the first five. People are shown this one first.
    Question.GAME: _game,
}
