"""What a run's inspections say as a whole: which still hold, how much they saw, and of which agent."""

import itertools
import math
from collections.abc import Iterable, Sequence

from mla_watch.in_trainer.inspection.sample import PICTURE_WIDTH, capacity_for
from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.project.facts import Agent
from mla_watch.model.project.running import NO_NAMES, Names
from mla_watch.sources.logs.history import History

# A launch that has no record after this many steps is not being inspected.
UNINSPECTED_STEPS = 10_000


def current_inspections(history: History) -> Sequence[Inspection]:
    """The inspections that still describe the game.

    None are left once a later launch has trained on for a while without any.
    """
    inspections = history.inspections
    is_of_earlier_launch = inspections and history.inspected_file != history.file
    if is_of_earlier_launch and history.last_step > inspections[-1].step + UNINSPECTED_STEPS:
        return ()
    return inspections


def names_for(agents: Iterable[Agent], behavior: str, inspection: Inspection) -> Names:
    """The names from the source of the agent that was inspected, if the project has it."""
    names = Names.of(agents, behavior, inspection.shapes)
    for sensor in inspection.sensors:
        count = names.count(sensor.name)
        # A value where the source adds none shows that other code is being played.
        if count is not None and (any(sensor.low[count:]) or any(sensor.high[count:])):
            return NO_NAMES
    return names


def sample_capacity(inspection: Inspection) -> int:
    """How many decisions a full sample of this game holds."""
    widths = [PICTURE_WIDTH if sensor.is_camera else sensor.size for sensor in inspection.sensors]
    return capacity_for(sum(widths))


def decisions_inspected(inspections: Sequence[Inspection]) -> int:
    """How many different decisions these inspections cover. A sample may be described several times as it grows."""
    total = sum(inspection.decisions for inspection in inspections)
    for earlier, later in itertools.pairwise(inspections):
        has_grown = later.decisions - earlier.decisions == later.step - earlier.step
        is_repeated = later.decisions == earlier.decisions and later.actions == earlier.actions
        if has_grown or is_repeated:
            total -= earlier.decisions
    return total


def max_entropy(inspection: Inspection) -> float | None:
    """The entropy of wholly random choices. It is known only for discrete actions that are never masked."""
    actions = inspection.actions
    if actions and all(action.kind == "discrete" and action.free == 1 for action in actions):
        return sum(math.log(len(action.shares)) for action in actions)
    return None
