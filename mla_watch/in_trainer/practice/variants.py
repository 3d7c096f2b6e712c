"""The variants of the practice game: who plays a round, and how it is scored."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .arena import MOVES, STEP_COST, Walk
from .interface import Behavior, Sensor
from .sensors import RaySensor, stacking_sensor, vector_sensor

BEHAVIOR = "PracticeGame"
RIVAL_BEHAVIOR = "PracticeRival"
DISCRETE = Behavior(BEHAVIOR, (Sensor("GoalDirection", (2,)),), branches=(len(MOVES),))
CONTINUOUS = replace(DISCRETE, continuous=2, branches=())
GOAL_TAG = "Goal"
BUSH_TAG = "Bush"
RAYS = RaySensor((GOAL_TAG, BUSH_TAG), rays_per_direction=5, max_degrees=164, length=2)
WITH_RAYS = replace(DISCRETE, sensors=(RAYS.sensor, stacking_sensor(vector_sensor(2), 3)))


@dataclass(frozen=True)
class Variant:
    """One variant of the practice game: its players, its scoring and its trainer config.

    A round has one walker for each player, and ends when any arrives or time is up.
    """

    players: tuple[Behavior, ...]
    # Each walker's reward for the physics step just taken, given whether any has arrived.
    score: Callable[[Sequence[Walk], bool], Sequence[float]]
    config: str
    is_group: bool = False


def _arrival(walks: Sequence[Walk], arrived: bool) -> list[float]:
    """Score a step so that everyone is rewarded when anyone arrives, and pays for each step until then."""
    return [1.0 if arrived else -STEP_COST] * len(walks)


def _race(walks: Sequence[Walk], arrived: bool) -> list[float]:
    """Score a step of a race between two, in which the first to arrive wins what the other loses."""
    lead = float(walks[0].arrived - walks[1].arrived) if arrived else 0.0
    return [lead, -lead]


def _uneven_race(walks: Sequence[Walk], arrived: bool) -> list[float]:
    """Score a step of a race that the rival also wins when time runs out, as is usual between untrained players."""
    return [-1.0, 1.0] if walks[0].out_of_time and not arrived else _race(walks, arrived)


VARIANTS = {
    "discrete": Variant((DISCRETE,), _arrival, "practice.yaml"),
    "continuous": Variant((CONTINUOUS,), _arrival, "practice.yaml"),
    "teams": Variant((DISCRETE, replace(DISCRETE, team=1)), _race, "teams.yaml"),
    "rivals": Variant((DISCRETE, replace(CONTINUOUS, name=RIVAL_BEHAVIOR, team=1)), _uneven_race, "rivals.yaml"),
    "group": Variant((DISCRETE, DISCRETE), _arrival, "group.yaml", is_group=True),
    "rays": Variant((WITH_RAYS,), _arrival, "practice.yaml"),
}
