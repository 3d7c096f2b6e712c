"""How well a behavior does its task, as the commands that list, compare and hand over runs need it."""

from dataclasses import dataclass

from mla_watch.model.verdict import Judgement, Status

from .diagnose import judgements_of
from .follow import BehaviorWatch, RunWatch

# Under this success rate, what an agent earns comes from something other than doing its task.
LEAST_SUCCESS = 0.05


@dataclass(frozen=True, kw_only=True)
class Achievement:
    """The status and headline of a behavior's verdict, with its success rate. All are those of `check`."""

    status: Status
    headline: str
    success_rate: float | None
    # Its goal is known, and no episode has reached it.
    has_never_succeeded: bool

    @property
    def is_failing(self) -> bool:
        """Whether it is known to succeed seldom or never, as it plays now."""
        return self.success_rate is not None and self.success_rate < LEAST_SUCCESS

    @property
    def has_not_learned(self) -> bool:
        """Whether none of its models can be expected to do the task. A run that got worse may have an earlier one."""
        return self.status == "stuck" or self.has_never_succeeded


def achievement_of(behavior: BehaviorWatch, judgement: Judgement) -> Achievement:
    breakdown = behavior.curves.breakdown
    rate = breakdown.success_rate if breakdown else None
    return Achievement(
        status=judgement.verdict.status,
        headline=judgement.verdict.headline,
        success_rate=rate,
        has_never_succeeded=rate == 0 and not behavior.curves.success_curve.values.any(),
    )


def achievements_of(watch: RunWatch) -> dict[str, Achievement]:
    """The achievement of each behavior of a run, by its name."""
    return {
        behavior.source.name: achievement_of(behavior, judgement)
        for behavior, judgement in judgements_of(watch).items()
    }
