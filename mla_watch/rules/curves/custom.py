"""The user's own threshold rules, from `mla-watch.yaml`."""

import math

from mla_watch.model.config.watch_config import CustomRule
from mla_watch.model.finding import Finding
from mla_watch.model.wording import number
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CLEAR, Check, CheckResult, Question, Rule, RuleState


def custom_rule(spec: CustomRule) -> Rule:
    def check(context: RuleContext, state: RuleState) -> CheckResult:
        # Straight from the series: this runs at every summary, however long the run.
        series = context.history.series[spec.tag]
        if len(series) < spec.summaries or series.steps[-spec.summaries] < spec.after_step:
            return None
        recent = series.values[-spec.summaries :]
        above = [value > (math.inf if spec.above is None else spec.above) for value in recent]
        below = [value < (-math.inf if spec.below is None else spec.below) for value in recent]
        if not (all(above) or all(below)):
            return None if any(above) or any(below) or any(map(math.isnan, recent)) else CLEAR
        side, bound = ("above", spec.above) if all(above) else ("below", spec.below)
        message = f"{spec.tag} is {number(recent[-1])}, {side} your limit of {number(bound or 0)}."
        return Finding(spec.severity, message, spec.advice or "This is your own rule, from mla-watch.yaml.")

    return Rule(
        spec.id,
        Question.RUNNING,
        (spec.tag,),
        explanation=f"Your own limit on {spec.tag}.",
        checks=[Check(check)],
        check_always=True,
        only_notes=spec.severity == "note",
    )
