"""When to stop a training early. Nothing stops unless the user asked."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from mla_watch.launch.process.signals import Stop
from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.exit_codes import ExitCode
from mla_watch.model.finding import SEVERITIES
from mla_watch.model.wording import duration, number
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.watch_config import rules_named
from mla_watch.verdict.events import BehaviorEvent, Fired
from mla_watch.verdict.monitor import Monitor

UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
DURATION_PART = r"(\d+(?:\.\d+)?) *(d|h|m(?:in)?|s) *"


@dataclass(frozen=True)
class StopConditions:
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
        monitors = {behavior.source.name: behavior.monitor for behavior in watch.behaviors}
        for fired in events:
            if isinstance(fired, Fired) and self._stops_on(fired, monitors[fired.behavior]):
                return Stop(
                    f"--stop-on {fired.alert.rule} at step {fired.alert.fired_step:,}", ExitCode.STOPPED_BY_ALERT
                )
        running = [behavior.curves for behavior in watch.behaviors if not behavior.is_complete]
        # An easy lesson's reward, or its plateau, is no reason to stop.
        if not (is_training and running) or any(
            c.lessons and not c.is_last for curves in running for c in curves.curricula
        ):
            return None
        if self.reward is not None and all(_reward(curves) >= self.reward for curves in running):
            return Stop(f"--stop-at-reward {number(self.reward)} at step {running[0].step:,}")
        if self.plateau and all(each.monitor.has_plateaued for each in watch.behaviors if not each.is_complete):
            return Stop(f"--stop-on-plateau at step {running[0].step:,}")
        return None

    def _stops_on(self, fired: Fired, monitor: Monitor) -> bool:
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
    names = [part.strip() for text in stop_on for part in text.split(",")]
    rules = frozenset(rules_named([name for name in names if name not in SEVERITIES], watch_config.file))
    if off := sorted(rules & watch_config.for_behavior("").ignore & set(names)):
        raise MlaWatchError(f"--stop-on {off[0]} can never happen, as that rule is ignored. Drop one of the two.")
    if reward is not None and not math.isfinite(reward):
        raise MlaWatchError("--stop-at-reward takes a plain number, such as 0.9.")
    lowest = min((index for index, severity in enumerate(SEVERITIES) if severity in names), default=len(SEVERITIES))
    seconds = None if max_time is None else parse_duration(max_time, "--max-time")
    return StopConditions(rules, frozenset(SEVERITIES[lowest:]), reward, plateau, seconds)


def parse_duration(text: str, flag: str) -> float:
    seconds = sum(float(amount) * UNIT_SECONDS[unit[0]] for amount, unit in re.findall(DURATION_PART, text.lower()))
    if not re.fullmatch(f"({DURATION_PART})+", text.lower()) or not 0 < seconds < 1e12:
        raise MlaWatchError(f"{flag} takes a time with its unit, such as 8h, 90m or 1h30m, and {text!r} is not one.")
    return seconds


def _reward(curves: BehaviorCurves) -> float:
    """Smoothed, so that one lucky summary does not end the run."""
    curve = curves.curve(curves.reward_metric).since(curves.lesson_start)
    return curve.now if len(curve) >= 3 else -math.inf
