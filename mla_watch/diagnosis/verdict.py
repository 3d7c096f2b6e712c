"""The five questions, answered in order, and the one thing to try next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from mla_watch.logs.framework import UNKNOWN
from mla_watch.logs.metrics import Metric
from mla_watch.wording import number

from . import advice
from .alerts import Alert
from .context import RuleContext
from .harm import is_stuck, no_need_to_improve
from .monitor import Monitor
from .progress import Trend
from .rule import Question
from .rules import traits_of
from .rules.entropy import entropy_change
from .rules.episode_length import length_trends
from .rules.lessons import describe_lesson
from .rules.value_loss import value_loss_phase

Reply = Literal["yes", "no", "too early", "not applicable"]
AFTER_A_FAILURE = "The last launch failed, so fix the cause of that first."


@dataclass(frozen=True)
class Answer:
    question: str
    answer: Reply
    detail: str


@dataclass(frozen=True)
class Verdict:
    answers: tuple[Answer, ...]
    next_step: str


def verdict_of(monitor: Monitor, has_failed: bool = False) -> Verdict:
    warnings = [alert for alert in monitor.open_alerts if alert.is_warning and alert.rule in monitor.rules]
    answers = []
    for question, judge in JUDGES.items():
        reply, detail = judge(monitor.context)
        if against := [alert.rule for alert in warnings if _bears_on(monitor, alert, question)]:
            reply, detail = "no", f"{detail}; see {', '.join(against)}"
        answers.append(Answer(question.value, reply, detail))
    return Verdict(tuple(answers), AFTER_A_FAILURE if has_failed else _next_step(monitor.context, warnings, answers[0]))


def _bears_on(monitor: Monitor, alert: Alert, question: Question) -> bool:
    rule = monitor.rules[alert.rule]
    return (rule.denies or rule.question) is question


def _next_step(context: RuleContext, warnings: list[Alert], reward: Answer) -> str:
    # A damaged log is worth knowing of, but fixing it changes nothing in the training.
    if lead := next((alert for alert in warnings if not traits_of(alert.rule).about_log), None):
        return lead.advice
    if context.history.framework is UNKNOWN and context.history.series:
        return "None of this log's tags is of a known framework. `mla-watch report` still charts them."
    if len(context.history.steps) >= 5 and not len(context.curve(context.progress_metric)):
        return "No reward has been logged. Either no episode has ended yet, or nothing records them."
    if reward.answer == "too early" and context.progress.trend is not Trend.EARLY:
        return "There is no clear gain yet, and too little of the budget is used to call it flat. Let it train on."
    if reward.answer == "too early":
        return "Let it train for longer: there is too little to judge."
    if reward.answer != "yes":
        return "Watch the agent play, to see whether it does what you want."
    if context.progress.trend is Trend.LEVEL and _rate_ran_out(context):
        return (
            "Reward levelled off as the learning rate ran out. "
            f"If the agent could do better, {advice.longer_budget(context)}."
        )
    if context.progress.trend is Trend.LEVEL:
        return "Reward has levelled off, so more steps will add little. Watch the agent play."
    if (budget := context.settings.max_steps) and context.step >= 0.95 * budget:
        return f"Reward was still rising, so {advice.longer_budget(context)}."
    return "Reward is still rising, so let it train on."


def _rate_ran_out(context: RuleContext) -> bool:
    """Whether under half of the rate was left when the plateau began."""
    rate = context.curve(Metric.LEARNING_RATE)
    then = rate.since(context.progress.level_since or 0).values
    return len(then) > 0 and then[0] < rate.values.max() / 2


def _reward(context: RuleContext) -> tuple[Reply, str]:
    progress, name = context.progress, context.progress_metric.label
    moved = any(curriculum.has_moved for curriculum in context.curricula)
    if progress.trend is Trend.EARLY:
        if moved:
            return "too early", "the lesson has just changed"
        return "too early", "too few summaries" if len(context.curve(context.progress_metric)) else "no reward logged"
    if progress.trend is Trend.FALLEN:
        return (
            "no" if progress.ever_improved else "too early",
            f"{name} fell from {number(progress.peak)} to {number(progress.latest)}",
        )
    if progress.improved:
        return (
            "yes",
            f"{name} went from {number(progress.start)} to {number(progress.now)}, {progress.trend.value}",
        )
    detail = f"{name} is flat at {number(progress.now)}"
    if moved:
        return "yes", f"{name} holds at {number(progress.now)} in a later lesson"
    if not is_stuck(context):
        return "too early", f"{detail} so far"
    return ("not applicable", f"{detail}; {reason}") if (reason := no_need_to_improve(context)) else ("no", detail)


def _losses(context: RuleContext) -> tuple[Reply, str]:
    loss = context.curve(Metric.VALUE_LOSS)
    if phase := value_loss_phase(loss):
        return "yes", f"value loss is {number(loss.now)}, {phase}"
    if len(context.losses) >= 4 and not len(loss):
        return "yes", f"the loss is {number(context.losses.now)}"
    return "too early", "too few updates" if len(context.losses) else "no loss logged"


def _exploration(context: RuleContext) -> tuple[Reply, str]:
    if not (change := entropy_change(context)):
        if len(context.losses) >= 5 and not context.curve(Metric.ENTROPY).values.any():
            return "not applicable", "no entropy logged"
        return "too early", "too few summaries"
    start, now, least = change
    detail = f"entropy went from {number(start)} to {number(now)}"
    if start - now > least:
        return "yes", detail
    if not context.had_fair_share(context.curve(Metric.ENTROPY)):
        return "too early", detail
    detail += ", no real change" if abs(now - start) <= least else ""
    return "no", f"{detail}, which is harmless so far" if context.progress.improved else detail


def _length(context: RuleContext) -> tuple[Reply, str]:
    if not context.watch_config.goal:
        return "not applicable", "add --goal reach or --goal survive"
    towards, against = length_trends(context)
    if towards.trend is Trend.EARLY:
        return "too early", "too few episodes"
    shown = against if against.improved and not towards.improved else towards
    detail = f"it went from {number(abs(shown.start))} to {number(abs(shown.now))}"
    if towards.improved:
        return "yes", detail
    return "no" if context.had_fair_share(
        context.curve(Metric.LENGTH).since(context.lesson_start)
    ) else "too early", detail


def _curriculum(context: RuleContext) -> tuple[Reply, str]:
    if not (curricula := context.curricula):
        unknown = any("Number" in tag for tag in context.history.tags(Metric.LESSON)) and not context.settings.curricula
        return "not applicable", "no curriculum on file; --config gives one" if unknown else "no curriculum"
    detail = ", ".join(
        describe_lesson(curriculum) + (", the last" if curriculum.is_last else "") for curriculum in curricula
    )
    return "yes" if any(curriculum.number > 0 for curriculum in curricula) else "too early", detail


JUDGES: dict[Question, Callable[[RuleContext], tuple[Reply, str]]] = {
    Question.REWARD: _reward,
    Question.LOSSES: _losses,
    Question.EXPLORATION: _exploration,
    Question.LENGTH: _length,
    Question.CURRICULUM: _curriculum,
}
