"""Makes rules of the user's own thresholds, from `mla-watch.yaml`."""

import math

from mla_watch.model.config.watch_config import CustomRule
from mla_watch.model.finding import Finding
from mla_watch.model.wording import number

from .context import RuleContext
from .rule import CLEAR, Check, CheckResult, Question, Rule


def custom_rule(spec: CustomRule) -> Rule:
    """The rule that fires when a tag has stayed beyond the user's limit."""

    def check(context: RuleContext) -> CheckResult:
        return _check_limits(spec, context)

    return Rule(
        spec.id,
        Question.RUNNING,
        needs=(spec.tag,),
        explanation=f"Your own limit on {spec.tag}.",
        checks=[Check(check)],
        check_always=True,
        only_notes=spec.severity == "note",
    )


def _check_limits(spec: CustomRule, context: RuleContext) -> CheckResult:
    """Judges whether the tag's latest values are all above, or all below, the limit of a user's own rule."""
    # Straight from the series: this runs at every summary, however long the run.
    series = context.history.series[spec.tag]
    if len(series) < spec.summaries or series.steps[-spec.summaries] < spec.after_step:
        return None
    recent = series.values[-spec.summaries :]
    are_above = [spec.above is not None and value > spec.above for value in recent]
    are_below = [spec.below is not None and value < spec.below for value in recent]
    if all(are_above):
        beyond = f"above your limit of {number(spec.above or 0)}"
    elif all(are_below):
        beyond = f"below your limit of {number(spec.below or 0)}"
    elif any(are_above) or any(are_below) or any(map(math.isnan, recent)):
        return None
    else:
        return CLEAR
    message = f"{spec.tag} is {number(recent[-1])}, {beyond}."
    return Finding(spec.severity, message, spec.advice or "This is your own rule, from mla-watch.yaml.")
