"""What was measured, in the names of the user's own code where those are known."""

from collections.abc import Sequence

from mla_watch.unity_project.running import Names

from .measures import MeasuredBehavior, Signal

OTHERS = {"reward": "the reward", "endings": "when episodes end", "mask": "the action mask"}
MOST_CHANGES = 3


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
