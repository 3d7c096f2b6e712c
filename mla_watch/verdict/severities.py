"""Applies the user's options to findings: the rules that are ignored, their own severities, and --strict."""

from collections.abc import Iterable
from dataclasses import replace

from mla_watch.model.config.watch_config import BehaviorWatchConfig, WatchConfig
from mla_watch.model.finding import Finding
from mla_watch.model.severity import Severity
from mla_watch.rules.catalog import traits_of
from mla_watch.rules.rule import Rule


def preferred_severity(finding: Finding, rule: Rule, options: BehaviorWatchConfig) -> Severity:
    """A finding's severity after the user's options: their own for its rule, or else as --strict raises it."""
    if finding.rule in options.severities:
        return options.severities[finding.rule]
    if options.strict and not finding.is_warning and rule.strict_warns:
        return "warning"
    return finding.severity


def as_preferred(findings: Iterable[Finding], watch_config: WatchConfig | BehaviorWatchConfig) -> list[Finding]:
    """The findings without those of ignored rules, and with the user's own severities."""
    kept = []
    for finding in findings:
        options = _options_for(finding, watch_config)
        if finding.rule not in options.ignore:
            kept.append(replace(finding, severity=preferred_severity(finding, traits_of(finding.rule), options)))
    return kept


def _options_for(finding: Finding, watch_config: WatchConfig | BehaviorWatchConfig) -> BehaviorWatchConfig:
    """The user's options that apply to a finding. One on a behavior's section of a config follows that behavior's."""
    if isinstance(watch_config, BehaviorWatchConfig):
        return watch_config
    section, _, inside = finding.key.partition(".")
    return watch_config.for_behavior(inside.partition(".")[0] if section == "behaviors" else "")
