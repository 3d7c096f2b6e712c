"""What a playtest measured, in the names of the user's own code where those are known."""

from collections.abc import Sequence

from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.playtest import Signal, TriedAction
from mla_watch.model.project.running import Names

OTHER_SIGNALS = {"reward": "the reward", "endings": "when episodes end", "mask": "the action mask"}
MOST_CHANGES = 3


def describe_action(action: TriedAction) -> str:
    """Names an action for a sentence: the variable that the script reads it into, if known, and its slot."""
    return action.slot if action.name == action.slot else f"`{action.name}` ({action.slot})"


def describe_signal(signal: Signal, names: Names, inspections: Sequence[Inspection]) -> str:
    """Names a thing that changed. One ray's value means little, so its sensor stands for it."""
    if signal.other:
        return OTHER_SIGNALS[signal.other]
    looks_like_rays = any(
        sensor.name == signal.sensor and sensor.rays for look in inspections for sensor in look.sensors
    )
    if signal.index is None or looks_like_rays or names.rays(signal.sensor):
        return signal.sensor
    known = names.observation(signal.sensor, signal.index)
    return known.expression if known else f"observation {signal.index} of {signal.sensor}"


def describe_changes(signals: Sequence[Signal], names: Names, inspections: Sequence[Inspection]) -> tuple[str, ...]:
    """Names the first few things that an action changes. A sensor is left out where one of its values says more."""
    by_name = {describe_signal(signal, names, inspections): signal for signal in signals}
    detailed_sensors = {signal.sensor for name, signal in by_name.items() if name != signal.sensor}
    return tuple(name for name in by_name if name not in detailed_sensors)[:MOST_CHANGES]
