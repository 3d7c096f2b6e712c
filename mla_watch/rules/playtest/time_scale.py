"""The rule on a game that goes by the frame rate."""

from mla_watch.model.finding import Finding
from mla_watch.model.wording import number, percent
from mla_watch.rules.descriptions.playtest import describe_signal
from mla_watch.rules.experiments import TimeScaleTrial
from mla_watch.rules.rule import Question, Rule

# A larger ratio only says that one side is next to nothing.
FAR = 100


@Rule("time-scale", Question.GAME, restates=("project-update",))
def time_scale(trial: TimeScaleTrial) -> Finding | None:
    """The game plays differently at the time scale of training than at 1.

    `playtest` gives the same actions at both, and compares how much and how often each observation changes, the
    reward, and how often episodes end. Training runs many physics steps in each frame, so whatever happens once a
    frame, in `Update`, happens far less often there. A model then learns a game that nobody will play.

    Try: move movement, forces, rewards and timers to `FixedUpdate`.
    """
    result = trial.result
    if not result.differs:
        return None
    message = f"With the same actions, {_describe_difference(trial)}. So a model will play differently once shipped."
    # A force in `Update` makes a body slower, but does not make it move in leaps.
    if result.stillness:
        return Finding("warning", message, "Look for what changes it in `Update`, and move that to `FixedUpdate`.")
    reward_differs = result.change is not None and result.change.other == "reward"
    for call in trial.frame_calls:
        if (call.kind == "reward") == reward_differs:
            does = "gives a reward" if reward_differs else "adds a force"
            fix = f"{call.location} {does} in `{call.method}`. Move it to `FixedUpdate`."
            return Finding("warning", message, fix, location=call.location)
    fix = "Look for movement, forces, rewards and timers in `Update`, and move them to `FixedUpdate`."
    return Finding("warning", message, fix)


def _describe_difference(trial: TimeScaleTrial) -> str:
    """A clause on what differs between the two time scales, and by how much."""
    result = trial.result
    scale = number(result.time_scale)
    what = describe_signal(result.change, trial.names, trial.inspections) if result.change else ""
    if result.stillness:
        return (
            f"{what} stands still in {percent(result.stillness.at_scale)} of decisions at time scale {scale}, "
            f"and in {percent(result.stillness.at_1)} at 1"
        )
    higher, lower = ("1", scale) if result.ratio > 1 else (scale, "1")
    times = max(result.ratio, 1 / result.ratio)
    wordings = {
        "reward": ("a decision's reward is", "large", "larger"),
        "endings": ("episodes end", "often", "more often"),
    }
    other = result.change.other if result.change else None
    does, much, more = wordings.get(other or "", (f"{what} changes", "much", "more"))
    if times >= FAR:
        return f"{does} far {more} at time scale {higher} than at {lower}"
    rounded = float(f"{times:.2g}")
    return f"{does} {number(rounded)} times as {much} at time scale {higher} as at {lower}"
