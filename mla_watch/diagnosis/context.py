"""A behavior as rules see it: its curves, its surroundings, and whether it has had time to learn."""

from bisect import bisect_left
from dataclasses import dataclass

from mla_watch.logs.metrics import Metric

from .behavior_curves import BehaviorCurves
from .curves import Curve

# A stretch has had its chance after this share of the budget, or after this many summaries and updates.
FAIR_SHARE = {"budget_share": 0.4, "summaries": 35, "updates": 28}
# The rule whose thresholds those are, for everyone.
FAIR_SHARE_RULE = "reward-flat"
SELF_PLAY_PATIENCE = 3


@dataclass(frozen=True)
class MachineSample:
    """In seconds and bytes. `used_memory` is that of the trainer and all that it started."""

    time: float
    free_disk: float
    free_memory: float
    used_memory: float


class RuleContext(BehaviorCurves):
    # The run's other behaviors.
    peers: frozenset[str] = frozenset()
    # Live only: how long the log has been silent, and how the computer is doing.
    silent_seconds = 0.0
    machine: tuple[MachineSample, ...] = ()

    def had_fair_share(self, curve: Curve, times: float = 1) -> bool:
        """Whether the stretch that `curve` covers is long enough to expect a result from."""
        if not len(curve):
            return False
        chosen = {**FAIR_SHARE, **self.watch_config.thresholds.get(FAIR_SHARE_RULE, {})}
        limits = {name: times * limit for name, limit in chosen.items()}
        first = int(self.history.steps[max(0, bisect_left(self.history.steps, curve.steps[0]) - 2)])
        span = self.step - (0 if first <= self.history.steps[0] and not self.starts_mid_run else first)
        if (budget := self.settings.max_steps) and span >= limits["budget_share"] * budget:
            return True
        # Other frameworks may log every episode, and there the budget is what people do wait for.
        if budget and not self.follows_unity and span < limits["budget_share"] / 4 * budget:
            return False
        if len(losses := self.losses):
            updates = float(len(losses.since(curve.steps[0])))
        else:
            # With entropy and no loss, the first update is yet to come. With neither, the log does not say.
            updates = len(curve) / (10 if self.history.tags(Metric.ENTROPY) else 1)
        patience = SELF_PLAY_PATIENCE if self.history.tags(Metric.ELO) else 1
        return len(curve) >= patience * limits["summaries"] and updates >= patience * limits["updates"]
