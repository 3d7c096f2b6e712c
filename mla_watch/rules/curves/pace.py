"""Rules on how fast summaries come."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.curves import FINE_PARTS, window
from mla_watch.model.finding import Finding
from mla_watch.model.logs.inspection import LogLine
from mla_watch.model.wording import duration, number
from mla_watch.rules.context import RuleContext
from mla_watch.rules.game.game_errors import exception_text, fix_for, where
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState

# Pace changes over a run, so only the latest summaries tell it.
RECENT_SUMMARIES = 50
# The longest tenth of the waits hold checkpoints and long updates, and are not ordinary.
ORDINARY_PERCENT = 90
# Fewer summaries give too few windows to compare speeds.
LEAST_SUMMARIES = 12
# Speed must be this many times the limit for the note to resolve, so that it does not flap.
MARGIN = 1.5


def usual_wait(context: BehaviorCurves) -> float | None:
    """Seconds between summaries in this launch: about the longest that is still ordinary."""
    history = context.history
    start = max(history.launch_starts[-1] if history.launch_starts else 0, len(history.steps) - RECENT_SUMMARIES)
    waits = np.sort(np.diff(history.wall_times[start:]))
    return float(waits[len(waits) * ORDINARY_PERCENT // 100]) if len(waits) else None


def knows_pace(context: RuleContext) -> bool:
    return context.history.has_points_in_file and usual_wait(context) is not None


@Rule(
    "stalled",
    Question.RUNNING,
    limits={"waits": 5, "seconds": 20, "first_seconds": 300, "slowest": 10},
    fire_after=1,
    resolve_after=1,
    live_only=True,
    means_hang=True,
)
def stalled(context: RuleContext, state: RuleState) -> CheckResult:
    """No summary has come for far longer than usual.

    It fires after `waits` times the usual wait between summaries, and at least `seconds`. It goes by the
    clock, so only `train` and `watch` give it.

    Until a launch has two summaries, a slow game looks like a stuck one. So it gives a note after
    `first_seconds`, and warns once even `slowest` steps per second would have reached `summary_freq`. One agent
    in real time makes about 10. A trainer that `train` started counts its steps, so there this waits until they stop.

    An exception in `CollectObservations` stops the game from sending anything. So `train` reads Unity's log, and names
    an exception that came during the silence.
    """
    if (usual := usual_wait(context)) is None or not knows_pace(context):
        return _stalled_at_start(context, state)
    if context.silent_seconds <= max(state.limits["waits"] * usual, state.limits["seconds"]):
        return CLEAR
    seen = f"No summary for {duration(context.silent_seconds)}. They came every {duration(max(1, usual))} or so."
    advice = (
        "The game may be paused or frozen, or the trainer may have died. Look at the Unity window and its "
        "Console. Turn on Run In Background in the Player settings, also for a build."
    )
    return _with_exception(Finding("warning", seen, advice), context.game_exception)


def _with_exception(stall: Finding, exception: LogLine | None) -> Finding:
    if exception is None:
        return stall
    logged = stall.message + f" Unity's log has an exception{where(exception)}: " + exception_text(exception) + "."
    rest = "Unity sends nothing while it is thrown." if exception.stops_sending else stall.fix
    return replace(stall, message=logged, fix=f"{fix_for(exception)} {rest}")


def _stalled_at_start(context: RuleContext, state: RuleState) -> CheckResult:
    if not (interval := context.settings.number("summary_freq")):
        return None
    # Steps count only once a trajectory is complete.
    steps = max(interval, context.settings.number("time_horizon") or 0)
    is_overdue = (
        context.silent_seconds > state.limits["seconds"] and context.silent_seconds * state.limits["slowest"] > steps
    )
    if not is_overdue and context.silent_seconds <= state.limits["first_seconds"]:
        return CLEAR
    stall = Finding(
        "warning" if is_overdue else "note",
        f"No {'second' if context.history.has_points_in_file else 'first'} summary after "
        f"{duration(context.silent_seconds)}. One comes every {interval:,.0f} steps, so the game is stuck, or makes "
        f"under {number(steps / context.silent_seconds)} steps per second.",
        "If the agents are moving, it is only slow, and a lower `summary_freq` shows progress sooner. If not, look at "
        "the Unity window and its Console. Turn on Run In Background in the Player settings, also for a build.",
    )
    return _with_exception(stall, context.game_exception)


@Rule("slowdown", Question.RUNNING, limits={"share": 0.4}, fire_after=3, only_notes=True)
def slowdown(context: RuleContext, state: RuleState) -> CheckResult:
    """Steps per second fall and stay down.

    A note when the latest tenth of the launch runs at under `share` of the speed that it had before, by the
    times in the log.
    """
    history = context.history
    start = history.launch_starts[-1] if history.launch_starts else 0
    # SAC's first steps make no updates, so they are faster.
    start = max(start, bisect_left(history.steps, int(context.losses.steps[0])) if len(context.losses) else 0)
    if (count := len(history.steps) - start) < LEAST_SUMMARIES:
        return None
    size = window(count, FINE_PARTS, 2)
    marks = slice(start + (count - 1) % size, None, size)
    ends = zip(history.steps[marks], history.wall_times[marks], strict=True)
    speeds = [(step - earlier) / max(time - then, 1e-6) for (earlier, then), (step, time) in pairwise(ends)]
    before, now = median(speeds[: len(speeds) // 2]), max(speeds[-2:])
    if now >= state.limits["share"] * before:
        return CLEAR if now > MARGIN * state.limits["share"] * before else None
    return Finding(
        "note",
        f"Training slowed from {number(before)} to {number(now)} steps per second.",
        "The game may be piling up objects that it never destroys, or something else may be using the computer.",
    )
