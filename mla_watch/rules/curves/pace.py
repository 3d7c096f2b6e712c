"""Rules on how fast summaries come."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise
from statistics import median

from mla_watch.measures.curves import FINE_PARTS, window
from mla_watch.measures.pace import knows_pace, usual_wait
from mla_watch.model.finding import Finding
from mla_watch.model.logs.inspection import LogLine
from mla_watch.model.wording import duration, number
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.unity_log import exception_text, fix_for_exception, where_logged
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState

# Fewer summaries give too few windows to compare speeds.
LEAST_SUMMARIES = 12
# Speed must be this many times the limit for the note to resolve, so that it does not flap.
MARGIN = 1.5
RUN_IN_BACKGROUND = "Turn on Run In Background in the Player settings, also for a build."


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
    usual = usual_wait(context.history)
    if usual is None or not knows_pace(context.history):
        return _stalled_at_start(context, state)
    if context.silent_seconds <= max(state.limits["waits"] * usual, state.limits["seconds"]):
        return CLEAR
    stall = Finding(
        "warning",
        f"No summary for {duration(context.silent_seconds)}. They came every {duration(max(1, usual))} or so.",
        "The game may be paused or frozen, or the trainer may have died. Look at the Unity window and its Console. "
        + RUN_IN_BACKGROUND,
    )
    return _with_exception(stall, context.game_exception)


def _stalled_at_start(context: RuleContext, state: RuleState) -> CheckResult:
    """Judges a launch whose pace is not known yet, by the steps that a summary takes."""
    interval = context.settings.number("summary_freq")
    if not interval:
        return None
    # Steps count only once a trajectory is complete.
    steps = max(interval, context.settings.number("time_horizon") or 0)
    silence = context.silent_seconds
    is_overdue = silence > state.limits["seconds"] and silence * state.limits["slowest"] > steps
    if not is_overdue and silence <= state.limits["first_seconds"]:
        return CLEAR
    which = "second" if context.history.has_points_in_file else "first"
    stall = Finding(
        "warning" if is_overdue else "note",
        f"No {which} summary after {duration(silence)}. One comes every {interval:,.0f} steps, so the game is stuck, "
        f"or makes under {number(steps / silence)} steps per second.",
        "If the agents are moving, it is only slow, and a lower `summary_freq` shows progress sooner. If not, look at "
        f"the Unity window and its Console. {RUN_IN_BACKGROUND}",
    )
    return _with_exception(stall, context.game_exception)


def _with_exception(stall: Finding, exception: LogLine | None) -> Finding:
    """Adds the exception that Unity logged during the silence, if there was one."""
    if exception is None:
        return stall
    logged = f" Unity's log has an exception{where_logged(exception)}: " + exception_text(exception) + "."
    rest = "Unity sends nothing while it is thrown." if exception.stops_sending else stall.fix
    return replace(stall, message=stall.message + logged, fix=f"{fix_for_exception(exception)} {rest}")


@Rule("slowdown", Question.RUNNING, limits={"share": 0.4}, fire_after=3, only_notes=True)
def slowdown(context: RuleContext, state: RuleState) -> CheckResult:
    """Steps per second fall and stay down.

    A note when the latest tenth of the launch runs at under `share` of the speed that it had before, by the
    times in the log.
    """
    speeds = _speeds_in_this_launch(context)
    if not speeds:
        return None
    before = median(speeds[: len(speeds) // 2])
    now = max(speeds[-2:])
    if now >= state.limits["share"] * before:
        return CLEAR if now > MARGIN * state.limits["share"] * before else None
    return Finding(
        "note",
        f"Training slowed from {number(before)} to {number(now)} steps per second.",
        "The game may be piling up objects that it never destroys, or something else may be using the computer.",
    )


def _speeds_in_this_launch(context: RuleContext) -> list[float]:
    """Steps per second in windows of like size, the last of which ends now. Empty with too few summaries."""
    history = context.history
    start = history.launch_starts[-1] if history.launch_starts else 0
    if len(context.losses):
        # SAC's first steps make no updates, so they are faster.
        start = max(start, bisect_left(history.steps, int(context.losses.steps[0])))
    count = len(history.steps) - start
    if count < LEAST_SUMMARIES:
        return []
    size = window(count, FINE_PARTS, least=2)
    marks = slice(start + (count - 1) % size, None, size)
    ends = zip(history.steps[marks], history.wall_times[marks], strict=True)
    return [(step - earlier) / max(time - then, 1e-6) for (earlier, then), (step, time) in pairwise(ends)]
