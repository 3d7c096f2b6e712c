"""The answers on how the training goes: its losses, exploration, episode length and curriculum."""

from collections.abc import Sequence

import numpy as np

from mla_watch.measures.curricula import CurriculumState
from mla_watch.measures.curves import window
from mla_watch.measures.direction import LEAST_FOR_A_DIRECTION
from mla_watch.measures.progress import LEAST_POINTS, Trend
from mla_watch.measures.shapes import EntropyShape
from mla_watch.model.finding import Alert
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.verdict import Answer, Reply
from mla_watch.model.wording import number, plural
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.curves import describe_entropy, describe_length, describe_lesson, describe_loss
from mla_watch.rules.rule import Question

# What has not come in this many summaries is not logged.
NEVER_LOGGED = 30
# A curriculum is moving if its last lesson began after this share of the run.
RECENT_LESSON = 0.5


def on_losses(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    """Are the losses behaving?"""
    question = Question.LOSSES.value
    shape = context.loss_shape
    if not shape:
        return Answer(question, *_with_no_value_loss(context, alerts))
    detail = f"value loss {describe_loss(shape)}"
    if any(alert.rule == "value-loss-shape" for alert in alerts):
        return Answer(question, "no", detail, shape.direction)
    if not shape.is_up:
        return Answer(question, "yes", detail, shape.direction)
    if context.progress.trend is Trend.RISING:
        return Answer(question, "yes", f"{detail}, which is usual while reward rises", shape.direction)
    return Answer(question, _undecided(context), detail, shape.direction)


def _undecided(context: RuleContext) -> Reply:
    """The reply where a curve shows neither health nor trouble. For a finished run, waiting would not tell."""
    return "not applicable" if context.owes_answer else "too early"


def _with_no_value_loss(context: RuleContext, alerts: Sequence[Alert]) -> tuple[Reply, str]:
    """The reply on losses and its detail, where too little value loss is logged to have a shape."""
    logged = len(context.losses)
    if logged >= LEAST_FOR_A_DIRECTION and not len(context.curve(Metric.VALUE_LOSS)):
        return "no" if alerts else "yes", f"the loss is {number(context.losses.now)}"
    if logged:
        return _undecided(context), f"a loss was logged {plural(logged, 'time')}"
    if len(context.history.steps) >= NEVER_LOGGED and not alerts:
        return "not applicable", "no loss logged"
    return _undecided(context), "no loss logged"


def on_exploration(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    """Is exploration decaying?"""
    question = Question.EXPLORATION.value
    shape = context.entropy_shape
    if not shape:
        is_overdue = len(context.losses) >= LEAST_POINTS or len(context.history.steps) >= NEVER_LOGGED
        if is_overdue and not len(context.curve(Metric.ENTROPY)):
            return Answer(question, "not applicable", "no entropy logged")
        return Answer(question, _undecided(context), "too few summaries")
    detail = f"entropy {describe_entropy(shape)}"
    if alerts:
        is_learning = context.progress.trend in (Trend.RISING, Trend.LEVEL)
        if is_learning and not any(alert.is_warning for alert in alerts):
            detail += ", with no harm so far"
        return Answer(question, "no", detail, shape.direction)
    if shape.was_never_random:
        return Answer(question, "not applicable", f"{detail}: it began with none to lose", shape.direction)
    if shape.has_decayed and not shape.has_risen:
        return Answer(question, "yes", detail + _entropy_lately(context, shape), shape.direction)
    return Answer(question, _undecided(context), detail, shape.direction)


def _entropy_lately(context: RuleContext, shape: EntropyShape) -> str:
    """A clause on what entropy has done lately: risen a little, swung or held steady. Empty while it falls."""
    if shape.direction == "rising":
        return ", up a little lately"
    if shape.direction != "steady":
        return ""
    values = context.curve(Metric.ENTROPY).values
    latest = values[-window(len(values), 4) :]
    # No trend is not steadiness where the swings are wider than all that it has lost.
    if np.ptp(np.quantile(latest, [0.1, 0.9])) > max(shape.start - shape.now, shape.least):
        return f", swinging between {latest.min():.3f} and {latest.max():.3f} lately"
    return ", steady lately"


def on_length(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    """Does episode length match the goal?"""
    question = Question.LENGTH.value
    goal = context.watch_config.goal
    if not goal:
        return Answer(question, "not applicable", "check with --goal reach (end soon) or --goal survive (last long)")
    towards, against = context.length_trends()
    if towards.trend is Trend.EARLY:
        return Answer(question, _undecided(context), "too few episodes")
    reply = _undecided(context)
    if alerts:
        reply = "no"
    elif towards.improved:
        reply = "yes"
    lengths = towards if goal == "survive" else against
    return Answer(question, reply, f"it {describe_length(context, towards, against)}", lengths.direction)


def on_curriculum(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    """Is the curriculum moving?"""
    question = Question.CURRICULUM.value
    curricula = context.curricula
    if not curricula:
        logs_lessons = any("Number" in tag for tag in context.history.tags(Metric.LESSON))
        if logs_lessons and not context.settings.curricula:
            return Answer(question, "not applicable", "no curriculum on file; --config gives one")
        return Answer(question, "not applicable", "no curriculum")
    detail = ", ".join(map(_where_it_stands, curricula))
    recently = RECENT_LESSON * context.step
    is_moving = any(curriculum.has_moved and curriculum.entered_step > recently for curriculum in curricula)
    if not is_moving and not any(curriculum.lessons for curriculum in curricula):
        return Answer(question, "not applicable", f"{detail}; --config would tell whether that is the last", "steady")
    reply: Reply = "yes" if any(curriculum.number > 0 for curriculum in curricula) else _undecided(context)
    return Answer(question, reply, detail, "rising" if is_moving else "steady")


def _where_it_stands(curriculum: CurriculumState) -> str:
    """A curriculum's current lesson in words, with whether it is the last, or else since when it has run."""
    lesson = describe_lesson(curriculum)
    if curriculum.is_last:
        return f"{lesson}, the last"
    if curriculum.has_moved:
        return f"{lesson} since step {curriculum.entered_step:,}"
    return lesson
