"""What was measured, in the names of the user's own code where those are known."""

from collections.abc import Sequence

from mla_watch.model.playtest import AtTimeScale, MeasuredBehavior, Signal
from mla_watch.model.project.running import Names
from mla_watch.model.wording import number, percent

OTHERS = {"reward": "the reward", "endings": "when episodes end", "mask": "the action mask"}
MOST_CHANGES = 3
# A larger ratio only says that one side is next to nothing.
FAR = 100


def signal_name(signal: Signal, names: Names, behavior: MeasuredBehavior) -> str:
    if signal.other:
        return OTHERS[signal.other]
    if signal.index is None or names.rays(signal.sensor) or _looks_like_rays(signal.sensor, behavior):
        return signal.sensor
    known = names.observation(signal.sensor, signal.index)
    return known.expression if known else f"observation {signal.index} of {signal.sensor}"


def _looks_like_rays(sensor: str, behavior: MeasuredBehavior) -> bool:
    """One ray's value means little, so the sensor stands for it."""
    looks = behavior.random.inspections
    return any(each["name"] == sensor and each.get("rays") for look in looks for each in look["sensors"])


def changes_named(signals: Sequence[Signal], names: Names, behavior: MeasuredBehavior) -> tuple[str, ...]:
    """A whole sensor is left out where one of its values says more."""
    named = {signal_name(each, names, behavior): each for each in signals}
    detailed = {each.sensor for name, each in named.items() if name != each.sensor}
    return tuple(name for name in named if name not in detailed)[:MOST_CHANGES]


def time_scale_difference(found: AtTimeScale, names: Names, behavior: MeasuredBehavior) -> str:
    scale = number(found.time_scale)
    what = signal_name(found.change, names, behavior) if found.change else ""
    if still := found.stillness:
        at_scale, at_1 = percent(still.at_scale), percent(still.at_1)
        return f"{what} stands still in {at_scale} of decisions at time scale {scale}, and in {at_1} at 1"
    other = found.change.other if found.change else None
    if other == "reward":
        does, how, further = "a decision's reward is", "large", "larger"
    elif other == "endings":
        does, how, further = "episodes end", "often", "more often"
    else:
        does, how, further = f"{what} changes", "much", "more"
    more, less = ("1", scale) if found.ratio > 1 else (scale, "1")
    times = max(found.ratio, 1 / found.ratio)
    if times >= FAR:
        return f"{does} far {further} at time scale {more} than at {less}"
    return f"{does} {number(float(f'{times:.2g}'))} times as {how} at time scale {more} as at {less}"
