"""Keeps the answers from contradicting the status."""

from collections.abc import Sequence
from dataclasses import replace

from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Answer, Standing
from mla_watch.rules.context import RuleContext


def agreeing(
    answers: Sequence[Answer], standing: Standing, context: RuleContext, open_alerts: Sequence[Alert]
) -> tuple[Answer, ...]:
    """The answers, with the first, on reward, brought in line with the status."""
    on_reward, *others = answers
    return (_on_reward(on_reward, standing, context, open_alerts), *others)


def _on_reward(answer: Answer, standing: Standing, context: RuleContext, open_alerts: Sequence[Alert]) -> Answer:
    if answer.answer in ("no", "not applicable"):
        return answer
    if standing.status == "unknown":
        return replace(answer, answer="too early")
    if standing.status in ("stuck", "worse"):
        return _denied(answer, context, open_alerts)
    if answer.answer == "yes":
        return answer
    has_gained = standing.status == "learning" or context.has_ever_improved or context.reward_progress.improved
    return replace(answer, answer="yes" if has_gained else "not applicable")


def _denied(answer: Answer, context: RuleContext, open_alerts: Sequence[Alert]) -> Answer:
    """The answer of an agent that is stuck or worse. A "no" needs a warning behind it."""
    detail = answer.detail
    if answer.answer == "yes" and not context.progress.is_worse:
        detail += "; but the agent does not do its task"
    if any(alert.is_warning for alert in open_alerts):
        return replace(answer, answer="no", detail=detail)
    return replace(answer, answer="not applicable" if context.is_finished else "too early", detail=detail)
