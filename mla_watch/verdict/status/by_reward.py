"""The status of a behavior that has no success rate, from its ELO, group reward or reward."""

from collections.abc import Sequence

from mla_watch.measures.progress import Trend
from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Standing
from mla_watch.model.wording import capitalised, number
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.curves import describe_fall
from mla_watch.rules.harm import is_stuck


def standing_by_reward(context: RuleContext, open_alerts: Sequence[Alert]) -> Standing:
    """How the curve of progress stands."""
    progress = context.progress
    name = capitalised(context.progress_metric.label)
    went = f"from {number(progress.start)} to {number(progress.now)}"
    if progress.is_worse:
        return Standing("worse", f"{name} {describe_fall(progress)}.")
    if progress.trend is Trend.RISING:
        return Standing("learning", f"{name} has risen {went}, and is still rising.")
    if progress.improved:
        return Standing("levelled", f"{name} rose {went}, and has stopped improving.")
    if is_stuck(context):
        return Standing("stuck", f"{name} shows no clear gain: it went {went}.")
    return Standing("unknown", "It has too few summaries to judge.")
