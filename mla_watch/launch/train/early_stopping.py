"""When to stop a training early. Nothing stops unless the user asked."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from mla_watch.launch.process.signals import Stop
from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode
from mla_watch.model.severity import SEVERITIES
from mla_watch.model.wording import duration, number
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.watch_config import rules_named
from mla_watch.verdict.events import BehaviorEvent, Fired
from mla_watch.verdict.monitor import Monitor

UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
DURATION_PART = r"(\d+(?:\.\d+)?) *(d|h|m(?:in)?|s) *"
# With fewer summaries of a lesson, its reward is not known well enough to stop on.
LEAST_SUMMARIES = 3


@dataclass(frozen=True)
class StopConditions:
    """What --stop-on, --stop-at-reward, --stop-on-plateau and --max-time ask for."""

    rules: frozenset[str] = frozenset()
    severities: frozenset[str] = frozenset()
    reward: float | None = None
    plateau: bool = False
    seconds: float | None = None

    def out_of_time(self, elapsed: float) -> Stop | None:
        if self.seconds is not None and elapsed >= self.seconds:
            return Stop(f"--max-time {duration(self.seconds)}")
        return None

    def met(self, watch: RunWatch, events: Sequence[BehaviorEvent], is_training: bool) -> Stop | None:
        """The stop that these new events or the run's curves call for. Curves count only while it `is_training`."""
        stop = self._met_by_alert(watch, events)
        if not stop and is_training:
            return self._met_by_curves(watch)
        return stop

    def _met_by_alert(self, watch: RunWatch, events: Sequence[BehaviorEvent]) -> Stop | None:
        monitors = {behavior.source.name: behavior.monitor for behavior in watch.behaviors}
        for event in events:
            if isinstance(event, Fired) and self._stops_on(event, monitors[event.behavior]):
                reason = f"--stop-on {event.alert.rule} at step {event.alert.fired_step:,}"
                return Stop(reason, ExitCode.STOPPED_BY_ALERT)
        return None

    def _met_by_curves(self, watch: RunWatch) -> Stop | None:
        """The stop that --stop-at-reward or --stop-on-plateau calls for now, if any.

        Every behavior that still trains must meet the condition.
        """
        running = [behavior for behavior in watch.behaviors if not behavior.is_complete]
        # An easy lesson's reward, or its plateau, is no reason to stop.
        if not running or any(_has_lessons_left(behavior.curves) for behavior in running):
            return None
        step = running[0].curves.step
        if self.reward is not None and all(_reward(behavior.curves) >= self.reward for behavior in running):
            return Stop(f"--stop-at-reward {number(self.reward)} at step {step:,}")
        if self.plateau and all(behavior.monitor.has_plateaued for behavior in running):
            return Stop(f"--stop-on-plateau at step {step:,}")
        return None

    def _stops_on(self, fired: Fired, monitor: Monitor) -> bool:
        """Whether --stop-on covers this new alert, by its rule or by its severity."""
        alert = fired.alert
        if not alert.is_open or alert.is_quiet:
            return False
        if alert.rule in self.rules:
            # A rule's note is often harmless, so its warning is waited for, if it can give one.
            is_always_a_note = (
                monitor.rules[alert.rule].only_notes or alert.rule in monitor.curves.watch_config.severities
            )
            return alert.is_pressing or is_always_a_note
        # A damaged log says nothing of the training.
        return alert.severity in self.severities and not monitor.rules[alert.rule].about_log


def stop_conditions(
    stop_on: Sequence[str], reward: float | None, plateau: bool, max_time: str | None, watch_config: WatchConfig
) -> StopConditions:
    """Reads the flags on stopping early into `StopConditions`. Raises if one is malformed, or can never be met."""
    names = [part.strip() for text in stop_on for part in text.split(",")]
    rules = frozenset(rules_named([name for name in names if name not in SEVERITIES], watch_config.file))
    ignored = sorted(rules & watch_config.for_behavior("").ignore & set(names))
    if ignored:
        raise MlaWatchError(f"--stop-on {ignored[0]} can never happen, as that rule is ignored. Drop one of the two.")
    if reward is not None and not math.isfinite(reward):
        raise MlaWatchError("--stop-at-reward takes a plain number, such as 0.9.")
    # A severity stands for the graver ones too.
    severities = itertools.dropwhile(lambda severity: severity not in names, SEVERITIES)
    return StopConditions(
        rules=rules,
        severities=frozenset(severities),
        reward=reward,
        plateau=plateau,
        seconds=None if max_time is None else parse_duration(max_time, "--max-time"),
    )


def parse_duration(text: str, flag: str) -> float:
    """The seconds in a time such as 1h30m. `flag` is named in the error."""
    seconds = sum(float(amount) * UNIT_SECONDS[unit[0]] for amount, unit in re.findall(DURATION_PART, text.lower()))
    if not re.fullmatch(f"({DURATION_PART})+", text.lower()) or not 0 < seconds < 1e12:
        raise MlaWatchError(f"{flag} takes a time with its unit, such as 8h, 90m or 1h30m, and {text!r} is not one.")
    return seconds


def _has_lessons_left(curves: BehaviorCurves) -> bool:
    return any(curriculum.lessons and not curriculum.is_last for curriculum in curves.curricula)


def _reward(curves: BehaviorCurves) -> float:
    """The reward in this lesson, smoothed, so that one lucky summary does not end the run."""
    curve = curves.curve(curves.reward_metric).since(curves.lesson_start)
    return curve.now if len(curve) >= LEAST_SUMMARIES else -math.inf
