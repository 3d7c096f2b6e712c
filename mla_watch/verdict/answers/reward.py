"""Is reward going up?"""

import math
from collections.abc import Sequence

from mla_watch.measures.curves import level, window
from mla_watch.measures.direction import Direction
from mla_watch.measures.pooling import Pools
from mla_watch.measures.progress import LEAST_POINTS, SURE_GAIN, Trend
from mla_watch.model.finding import Alert
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.verdict import Answer, Reply
from mla_watch.model.wording import number, percent
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.curves import describe_fall
from mla_watch.rules.harm import (
    holds_up_in_later_lesson,
    improves_beside_elo,
    is_fall_unproven,
    is_stuck,
    is_told_by_success,
    no_need_to_improve,
)
from mla_watch.rules.rule import Question

LATELY = {Trend.RISING: "rising", Trend.LEVEL: "steady lately", Trend.SLIPPING: "slipping lately"}


def on_reward(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    """Answers "Is reward going up?" by reward or ELO, or by a success rate that shows a gain which they hide."""
    if is_told_by_success(context):
        return _by_success(context)
    reply, detail = _by_progress(context, alerts)
    if context.history.tags(Metric.ELO):
        detail += _other_curves_of_self_play(context)
    return Answer(Question.REWARD.value, reply, detail, context.progress.direction)


def is_fall_told(context: RuleContext) -> bool:
    """Whether a drop is called one even with no alert on it: only from a level that was surely learned."""
    return context.progress.trend is Trend.FALLEN and context.progress.peak_gain >= SURE_GAIN


def final_figure(context: RuleContext) -> float:
    """The present reward or ELO, as every command gives it. NaN if nothing is logged."""
    if context.progress.trend is not Trend.EARLY:
        return context.progress.now
    curve = context.curve(context.progress_metric)
    if not len(curve):
        return math.nan
    pools = _few_pools(context)
    if pools and len(pools.apply(curve)):
        curve = pools.apply(curve)
    return float(curve.values[-1])


def _by_success(context: RuleContext) -> Answer:
    """The "yes" on reward for a run whose success rate shows the gain, with the figures of both."""
    success = context.success
    progress = context.progress
    detail = f"success rate {_rise_of_success(context)}"
    if context.in_later_lesson:
        detail += " in this lesson"

    direction: Direction | None = None
    if success.is_rising:
        direction = "rising"
        detail += ", rising"
    elif success.has_levelled:
        direction = "steady"
        detail += ", steady lately"

    if progress.is_worse:
        detail += f"; {context.progress_metric.label} {describe_fall(progress)}"
    elif progress.trend is not Trend.EARLY:
        detail += f"; {context.progress_metric.label} was {number(progress.start)} and is {number(progress.now)}"
    return Answer(Question.REWARD.value, "yes", detail, direction)


def _rise_of_success(context: RuleContext) -> str:
    """How the success rate rose, as in `went from 10% to 80%`, or just `has risen`.

    The figures are those of the table of endings, except that a later lesson gives its own start.
    """
    breakdown = context.breakdown
    if not breakdown:
        return "has risen"
    now = breakdown.success_rate or 0
    start = breakdown.success_at_first
    if start is None or context.in_later_lesson:
        start = context.success.start
    return f"went from {percent(start)} to {percent(now)}" if now > start else "has risen"


def _by_progress(context: RuleContext, alerts: Sequence[Alert]) -> tuple[Reply, str]:
    """The reply on reward and its detail, from the trend of reward or ELO."""
    progress = context.progress
    name = context.progress_metric.label
    start = number(progress.start)
    now = number(progress.now)
    is_elo = context.progress_metric is Metric.ELO
    if progress.trend is Trend.EARLY:
        return "too early", _too_few(context)
    if context.has_thin_summaries and not alerts and not is_elo:
        return "too early", f"too few episodes have ended; the latest have {name} {now}"
    if context.has_rival:
        return "not applicable", f"its opponent learns too, so no curve shows skill: {name} went from {start} to {now}"
    if progress.is_worse and (alerts or is_fall_told(context)):
        return _after_a_fall(context, alerts)
    if progress.is_worse and not is_elo and is_fall_unproven(context) and not context.owes_answer:
        seen = f"{name} is {now}{_in_lesson(context)}"
        return "too early", f"{seen}; the first summaries were higher, but are no fair baseline"
    if progress.improved:
        return _after_a_gain(context)
    if holds_up_in_later_lesson(context):
        first = number(context.reward_progress.start)
        return "yes", f"{name} went from {first} to {now} over all lessons, with no clear gain in this one"
    return _with_no_gain(context)


def _after_a_fall(context: RuleContext, alerts: Sequence[Alert]) -> tuple[Reply, str]:
    """The reply on reward and its detail, for a curve that has fallen or declined."""
    detail = f"{context.progress_metric.label} {describe_fall(context.progress)}{_in_lesson(context)}"
    if context.progress.direction == "rising":
        detail += ", and has won some of that back lately"
    if improves_beside_elo(context):
        return "yes", detail
    has_only_notes = alerts and not any(alert.is_warning for alert in alerts)
    excuse = no_need_to_improve(context)
    if has_only_notes and excuse:
        return "not applicable", f"{detail}; {excuse}"
    return "too early", detail


def _after_a_gain(context: RuleContext) -> tuple[Reply, str]:
    """The reply on reward and its detail, for a curve that has improved."""
    progress = context.progress
    went = f"went from {number(progress.start)} to {number(progress.now)}"
    detail = f"{context.progress_metric.label} {went}{_in_lesson(context)}, {LATELY[progress.trend]}"
    if not progress.is_below_peak:
        return "yes", detail
    detail += f"; it held {number(progress.peak)} around step {progress.peak_step:,}"
    return "too early" if progress.trend is Trend.SLIPPING else "yes", detail


def _with_no_gain(context: RuleContext) -> tuple[Reply, str]:
    """The reply on reward and its detail, for a curve that shows no clear gain."""
    progress = context.progress
    figures = f"it was {number(progress.start)} and is {number(progress.now)}"
    verb = "shows no clear gain" if progress.now > progress.start else "has not improved"
    if progress.has_sagged and is_stuck(context):
        verb = "has gone down"
    detail = f"{context.progress_metric.label} {verb}{_in_lesson(context)}: {figures}"
    if progress.direction == "rising":
        detail += ", rising lately"
    if improves_beside_elo(context):
        return "yes", detail
    excuse = no_need_to_improve(context)
    if excuse and is_stuck(context):
        return "not applicable", f"{detail}; {excuse}"
    return "too early", detail


def _too_few(context: RuleContext) -> str:
    """The detail of a "too early" on reward: what is lacking for a trend, with the last figure."""
    curve = context.curve(context.progress_metric)
    if not len(curve):
        return "no reward logged"
    figure = f"{context.progress_metric.label} {number(final_figure(context))}"
    pools = _few_pools(context)
    if not pools:
        return f"too few summaries{_in_lesson(context)}; the last has {figure}"
    if not len(pools.apply(curve)):
        return "only the shortest episodes have ended so far"
    return f"too few episodes have ended; the latest have {figure}"


def _few_pools(context: RuleContext) -> Pools | None:
    """The pools of summaries, where those are too few for a trend."""
    pools = context.pools
    return pools if pools and len(pools.starts) < LEAST_POINTS else None


def _other_curves_of_self_play(context: RuleContext) -> str:
    """Clauses that say how ELO, group reward and reward moved, but for the one that progress goes by."""
    told = ""
    for metric in (Metric.ELO, Metric.GROUP_REWARD, Metric.REWARD):
        curve = context.curve(metric)
        if metric is not context.progress_metric and curve.values.any():
            start = level(curve.values[: window(len(curve), 20, 1)])
            told += f"; {metric.label} went from {number(start)} to {number(curve.now)}"
    return told


def _in_lesson(context: RuleContext) -> str:
    """The words " in this lesson" where figures are of a later lesson alone. ELO goes on across lessons."""
    return " in this lesson" if context.in_later_lesson and context.progress_metric is not Metric.ELO else ""
