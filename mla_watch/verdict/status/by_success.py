"""The status of a behavior that has a success rate."""

from collections.abc import Sequence

from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Standing
from mla_watch.model.wording import percent
from mla_watch.rules.context import RuleContext

SOLVED_RATE = 0.9


def standing_by_success(context: RuleContext, open_alerts: Sequence[Alert]) -> Standing | None:
    """How the success rate stands. None where there is no rate to go by."""
    if not context.breakdown or context.breakdown.success_rate is None or not len(context.success_curve):
        return None
    rate = context.breakdown.success_rate
    succeeds = f"It succeeds in {percent(rate)} of episodes"
    if rate >= SOLVED_RATE:
        return Standing("solved", f"{succeeds}.")
    if context.success.is_progress:
        return Standing("learning", f"{succeeds}, and that is rising.")
    if context.success.has_risen:
        return Standing("levelled", f"{succeeds}, and has stopped improving.")
    if context.had_fair_share(context.progress_curve):
        return Standing("stuck", f"{succeeds}, and that has not risen.")
    return Standing("unknown", f"{succeeds} so far.")
