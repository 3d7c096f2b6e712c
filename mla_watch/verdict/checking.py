"""Runs the rules on facts that do not change, such as a config, a project or a playtest's experiments."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.finding import Finding
from mla_watch.rules.catalog import all_rules
from mla_watch.rules.rule import Rule, RuleState


def findings_on(*facts: object, options: BehaviorWatchConfig | None = None) -> list[Finding]:
    """Runs every check that needs no more than these facts, and returns the findings.

    `options` has the user's own thresholds.
    """
    by_type = {type(fact): fact for fact in facts}
    return [finding for rule in all_rules().values() for finding in _findings_of(rule, by_type, options)]


def limits_of(rule: Rule, options: BehaviorWatchConfig | None) -> Mapping[str, float]:
    """A rule's thresholds, with the user's own on top."""
    if options and rule.id in options.thresholds:
        return {**rule.limits, **options.thresholds[rule.id]}
    return rule.limits


def _findings_of(rule: Rule, facts: dict[type, object], options: BehaviorWatchConfig | None) -> Iterator[Finding]:
    """Runs one rule's checks that these facts allow, and yields their findings marked with the rule's id."""
    for check in rule.checks_for(facts):
        result = check.run(facts | {RuleState: RuleState(limits_of(rule, options))})
        if isinstance(result, Finding):
            result = [result]
        if isinstance(result, Iterable):
            yield from (replace(finding, rule=rule.id) for finding in result)
