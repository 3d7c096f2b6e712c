"""Keeps those warnings on the Unity project open that are about the agent which runs. `lint` explains them."""

from mla_watch.model.finding import Finding, Subject
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import CheckResult, Rule, game_rule


def _carrying(rule: str) -> Rule:
    def check(context: RuleContext) -> CheckResult:
        return _still_open(rule, context)

    return game_rule(rule)(check)


def _still_open(rule: str, context: RuleContext) -> CheckResult:
    # Unity writes a new tag to its file only when the project is saved.
    seen = {Subject("tag", tag) for tag in tags_hit(context)}
    return [
        Finding("warning", each.words, each.fix, about=each.subject, location=each.location)
        for each in context.names.linted.warnings
        if each.rule == rule and each.subject not in seen
    ]


def tags_hit(context: RuleContext) -> set[str]:
    return {
        tag
        for look in context.inspections
        for sensor in look.sensors
        if sensor.rays and (saved := context.names.rays(sensor.name)) and len(saved.tags) == len(sensor.rays.tagged)
        for tag, hits in zip(saved.tags, sensor.rays.tagged, strict=True)
        if hits
    }


def is_said(context: RuleContext, rule: str, subject: Subject | None = None) -> bool:
    """Whether that rule warns on this run, so that another need not say the same."""
    warnings = () if rule in context.watch_config.ignore else context.names.linted.warnings
    return any(each.rule == rule and subject in (None, each.subject) for each in warnings)


SOURCE_RULES = {
    name: _carrying(name) for name in ("project-space-size", "project-tag", "project-update", "project-set-reward")
}
