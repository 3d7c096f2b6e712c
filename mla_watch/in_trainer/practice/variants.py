"""The variants of the practice game: who plays a round, and how it is scored."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .arena import MOVES, STEP_COST, Walker
from .interface import Behavior, Sensor

BEHAVIOR = "PracticeGame"
RIVAL_BEHAVIOR = "PracticeRival"
DISCRETE = Behavior(BEHAVIOR, (Sensor("GoalDirection", (2,)),), branches=(len(MOVES),))
CONTINUOUS = replace(DISCRETE, continuous=2, branches=())


@dataclass(frozen=True)
class Variant:
    """A round has one walker for each player, and ends when any arrives or time is up."""

    players: tuple[Behavior, ...]
    # Each walker's reward for the step just taken.
    score: Callable[[Sequence[Walker]], Sequence[float]]
    config: str
    is_group: bool = False


def _arrival(walkers: Sequence[Walker]) -> list[float]:
    return [1.0 if any(walker.arrived for walker in walkers) else -STEP_COST] * len(walkers)


def _race(walkers: Sequence[Walker]) -> list[float]:
    first, second = walkers
    lead = float(first.arrived - second.arrived)
    return [lead, -lead]


def _uneven_race(walkers: Sequence[Walker]) -> list[float]:
    """The rival also wins when time runs out, as it mostly does between untrained players."""
    if walkers[0].out_of_time and not any(walker.arrived for walker in walkers):
        return [-1.0, 1.0]
    return _race(walkers)


VARIANTS = {
    "discrete": Variant((DISCRETE,), _arrival, "practice.yaml"),
    "continuous": Variant((CONTINUOUS,), _arrival, "practice.yaml"),
    "teams": Variant((DISCRETE, replace(DISCRETE, team=1)), _race, "teams.yaml"),
    "rivals": Variant((DISCRETE, replace(CONTINUOUS, name=RIVAL_BEHAVIOR, team=1)), _uneven_race, "rivals.yaml"),
    "group": Variant((DISCRETE, DISCRETE), _arrival, "group.yaml", is_group=True),
}
