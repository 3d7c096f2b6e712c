"""The rule on replay buffers, for frameworks that log how theirs is used."""

from mla_watch.measures.curves import steady_climb
from mla_watch.model.finding import Finding
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import number
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.context import RuleContext
from mla_watch.rules.harm import is_harmed
from mla_watch.rules.rule import CLEAR, PROGRESS, CheckResult, Question, Rule, RuleState

METRICS = (Metric.STALENESS, Metric.REUSE)


@Rule("buffer-stale", Question.LOSSES, needs=(METRICS, *PROGRESS), limits={"climb": 2}, fire_after=3)
def buffer_stale(context: RuleContext, state: RuleState) -> CheckResult:
    """Replayed experience keeps getting older, or is reused more and more.

    Both rise while the buffer fills, and should then level off. A note when either has climbed steadily to
    `climb` times its low and is still climbing after the same wait as `reward-flat`. A warning only while reward
    is not improving either. Silent where neither is logged.
    """
    for metric in METRICS:
        curve = context.curve(metric)
        climb = steady_climb(curve) if context.had_fair_share(curve) else None
        if climb and climb.factor > state.limits["climb"]:
            smaller = advice.change(context, "lower", "replay size")
            fewer = advice.change(context, "lower", "replay updates")
            return Finding(
                "warning" if is_harmed(context, state.is_warning) else "note",
                f"{metric.label.capitalize()} keeps climbing, from {number(climb.low)} to {number(climb.high)}.",
                f"The buffer may still be filling. If reward stalls, {smaller}, or {fewer}.",
            )
    return CLEAR
