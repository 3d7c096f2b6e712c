"""One run of a sweep: where it stands, and how far it has got."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from mla_watch.verdict.snapshot import BehaviorSnapshot

from .archive import Archive
from .space import Setting


@dataclass(frozen=True)
class TrialProgress:
    """What a running trial reports, averaged over its behaviors. The study stores the last."""

    step: int = 0
    # Of the budget.
    share: float = 0
    # What the sweep goes by: the reward, or the success rate.
    value: float | None = None
    sketch: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()
    lesson: int | None = None
    reward: float | None = None
    success_rate: float | None = None
    gains_success: bool = False


@dataclass(frozen=True)
class TrialResult:
    """What a worker sends back when a trial has ended."""

    ending: str
    why: str
    report: TrialProgress
    # The run's folder, from a worker that shares no disk with us.
    archive: Archive = field(default_factory=dict)


@dataclass
class Trial:
    """One run of the sweep, as the sweep's own process sees it."""

    run_id: str
    setting_number: int
    setting: Setting
    seed: int
    # waiting, running, finished, stopped, pruned, failed, interrupted, or unfinished when an earlier sweep began it.
    state: str = "waiting"
    why: str = ""
    report: TrialProgress = field(default_factory=TrialProgress)

    @property
    def is_done(self) -> bool:
        """Whether it has a result, and is not run again by a resume."""
        return self.state in ("finished", "stopped", "pruned")


def progress_of(behaviors: Sequence[BehaviorSnapshot], by_success: bool) -> TrialProgress:
    rewards = [behavior.progress for behavior in behaviors if behavior.progress]
    rates = [behavior.success for behavior in behaviors if behavior.success]
    reward = statistics.fmean(gauge.now for gauge in rewards) if rewards else None
    rate = statistics.fmean(gauge.now for gauge in rates) if rates else None
    value = reward
    if by_success and rewards:
        # A run has no rate until its first success.
        value = rate or 0.0
    shown = rates if by_success else rewards
    lessons = [sum(lesson.number for lesson in behavior.lessons) for behavior in behaviors if behavior.lessons]
    return TrialProgress(
        step=sum(behavior.step for behavior in behaviors),
        share=min((behavior.step / behavior.budget for behavior in behaviors if behavior.budget), default=0),
        value=value,
        sketch=shown[0].sketch if shown else (),
        warnings=tuple(alert.rule for behavior in behaviors for alert in behavior.open_alerts if alert.is_warning),
        lesson=max(lessons, default=None),
        reward=reward,
        success_rate=rate,
        gains_success=any(behavior.gains_success for behavior in behaviors),
    )
