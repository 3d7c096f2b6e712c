"""Says whether the agent does its task. Every command shows this one status."""

from collections.abc import Sequence
from dataclasses import replace

from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Standing
from mla_watch.rules.context import RuleContext

from .broken import standing_if_broken
from .by_reward import standing_by_reward
from .by_success import stage_of
from .success_words import standing_at, why_not_by_success


def standing_of(context: RuleContext, open_alerts: Sequence[Alert]) -> Standing:
    """By the success rate where there is one, and else by ELO, group reward or reward."""
    broken = standing_if_broken(context, open_alerts)
    if broken:
        return broken
    stage = stage_of(context, open_alerts)
    if stage:
        return standing_at(stage, context)
    standing = standing_by_reward(context, open_alerts)
    why_not = why_not_by_success(context, standing.status)
    return replace(standing, evidence=(why_not, *standing.evidence)) if why_not else standing
