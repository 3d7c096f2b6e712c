"""A behavior as rules see it: its curves, its surroundings, and whether it has had time to learn."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.curves import Curve
from mla_watch.model.logs.inspection import LogLine
from mla_watch.model.logs.metrics import Metric
from mla_watch.rules.advice.saved import Saved

# A stretch has had its chance after this share of the budget, or after this many summaries and updates.
FAIR_SHARE = {"budget_share": 0.4, "summaries": 35, "updates": 28}
# The rule whose thresholds those are, for everyone.
FAIR_SHARE_RULE = "reward-flat"
# Self-play is slow, as its opponent improves too.
SELF_PLAY_PATIENCE = 3
# However patient, the wait ends at this share of the budget, while there is still time to act.
LATEST_SHARE = 0.8
# Other frameworks may log every episode, so there this much of `budget_share` must pass, whatever the count.
LEAST_OF_THE_SHARE = 0.25
# Entropy with no loss means that the first update is yet to come, so it takes this many summaries to count as one.
SUMMARIES_FOR_AN_UPDATE = 10
# Early in a long budget, a live run gets this many times the summaries, as many learn after a slow start.
EARLY_SHARE, EARLY_PATIENCE = 0.1, 4
# A run that was stopped with fewer summaries shows nothing either way.
LEAST_AT_THE_END = 8

# `idle` is silent for long, with no sign of why.
RunState = Literal["live", "idle", "ended", "failed"]


@dataclass(frozen=True)
class MachineSample:
    """In seconds and bytes. `used_memory` is that of the trainer and all that it started."""

    time: float
    free_disk: float
    free_memory: float
    used_memory: float


@dataclass(frozen=True)
class RunFacts:
    """What the run's other files add to its log, for the verdict."""

    # None where that is unknown.
    saved: Saved | None = None
    # From the journal, for the last `train`: one of `GAME_EVENTS` for each time that it happened.
    game_events: tuple[str, ...] = ()


NO_FACTS = RunFacts()


class RuleContext(BehaviorCurves):
    # Rules see a live run, but for the last check, from which the verdict is made.
    run_state: RunState = "live"
    # By the trainer's own count, where that is newer than the last summary. No rule reads it, as a replay could not.
    counted_steps: int = 0
    is_last_check = False
    # Known at the last check only, as files come and go while a run is live.
    facts = NO_FACTS
    # Live only: how long the log has been silent, and how the computer is doing.
    silent_seconds = 0.0
    machine: tuple[MachineSample, ...] = ()
    # Live only: an exception that Unity has logged since the last summary.
    game_exception: LogLine | None = None

    @property
    def is_over(self) -> bool:
        return self.run_state == "ended" or (self.is_last_check and self.has_used_budget)

    @property
    def can_resume(self) -> bool:
        return self.is_over and self.facts.saved is not None and self.facts.saved.can_resume

    def had_fair_share(self, curve: Curve, times: float = 1) -> bool:
        """Whether the stretch that `curve` covers is long enough to expect a result from."""
        if not len(curve):
            return False
        if self.is_over and (len(curve) >= LEAST_AT_THE_END or self.has_used_budget):
            return True
        chosen = {**FAIR_SHARE, **self.watch_config.thresholds.get(FAIR_SHARE_RULE, {})}
        limits = {name: times * limit for name, limit in chosen.items()}
        first = int(self.history.steps[max(0, bisect_left(self.history.steps, curve.steps[0]) - 2)])
        span = self.step - (0 if first <= self.history.steps[0] and not self.starts_mid_run else first)
        patience = SELF_PLAY_PATIENCE if self.history.tags(Metric.ELO) and self.run_state == "live" else 1
        if (budget := self.settings.max_steps) and span >= min(
            patience * limits["budget_share"], LATEST_SHARE * times
        ) * budget:
            return True
        if budget and not self.follows_unity and span < LEAST_OF_THE_SHARE * limits["budget_share"] * budget:
            return False
        if len(losses := self.losses):
            updates = float(len(losses.since(curve.steps[0])))
        else:
            # With neither entropy nor a loss, the log does not say.
            updates = len(curve) / (SUMMARIES_FOR_AN_UPDATE if self.history.tags(Metric.ENTROPY) else 1)
        if budget and span < EARLY_SHARE * budget and self.run_state == "live":
            patience *= EARLY_PATIENCE
        return len(curve) >= patience * limits["summaries"] and updates >= patience * limits["updates"]
