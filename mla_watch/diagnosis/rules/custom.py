"""The user's own threshold rules, from `mla-watch.yaml`."""

from mla_watch.diagnosis.alerts import CLEAR, Finding, Outcome
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.rule import Question, Rule, RuleState
from mla_watch.settings.watch_config import CustomRule
from mla_watch.wording import number


def custom_rule(spec: CustomRule) -> Rule:
    def check(context: RuleContext, state: RuleState) -> Outcome:
        recent = context.tag_curve(spec.tag).since(spec.after_step).values[-spec.summaries :]
        if len(recent) < spec.summaries:
            return None
        above = recent > spec.above if spec.above is not None else recent != recent
        below = recent < spec.below if spec.below is not None else recent != recent
        if not (above.all() or below.all()):
            return None if above.any() or below.any() else CLEAR
        side, bound = ("above", spec.above) if above.all() else ("below", spec.below)
        message = f"{spec.tag} is {number(recent[-1])}, {side} your limit of {number(bound or 0)}."
        return Finding(
            spec.severity,
            message,
            spec.advice or "This is your own rule, from mla-watch.yaml.",
        )

    explanation = f"Your own limit on {spec.tag}."
    return Rule(
        spec.id,
        Question.RUNNING,
        (spec.tag,),
        explanation=explanation,
        check=check,
        fire_after=1,
        resolve_after=1,
        check_often=True,
        only_notes=spec.severity == "note",
    )
