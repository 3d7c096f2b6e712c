"""Says whether the agent does its task. Every command shows this one status."""

from collections.abc import Sequence

from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Standing
from mla_watch.rules.context import RuleContext

from .by_reward import standing_by_reward
from .by_success import standing_by_success


def standing_of(context: RuleContext, open_alerts: Sequence[Alert]) -> Standing:
    """By the success rate where there is one, and else by ELO, group reward or reward."""
    return standing_by_success(context, open_alerts) or standing_by_reward(context, open_alerts)
