"""The status of a behavior whose network has broken, whatever its curves showed before."""

from collections.abc import Sequence

from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Standing
from mla_watch.rules.catalog import traits_of
from mla_watch.rules.context import RuleContext


def standing_if_broken(context: RuleContext, open_alerts: Sequence[Alert]) -> Standing | None:
    """`worse` or `stuck` while an alert says that the model is lost, by whether it had learned. Else None."""
    broke_at = [alert.fired_step for alert in open_alerts if traits_of(alert.rule).spoils_model]
    if not broke_at:
        return None
    headline = f"Training broke at step {min(broke_at):,}: its numbers became NaN or infinite."
    return Standing("worse" if context.has_ever_improved or context.is_warm_start else "stuck", headline)
