"""How much of a game the inspection hook has seen."""

import itertools
import math
from collections.abc import Sequence

from mla_watch.in_trainer.inspection.sample import PICTURE_WIDTH, capacity_for
from mla_watch.model.logs.inspection import Inspection


def sample_capacity(inspection: Inspection) -> int:
    """How many decisions a full sample of this game holds."""
    widths = [PICTURE_WIDTH if sensor.is_camera else sensor.size for sensor in inspection.sensors]
    return capacity_for(sum(widths))


def decisions_inspected(inspections: Sequence[Inspection]) -> int:
    """How many different decisions they describe. A sample may be described several times as it grows."""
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
