"""The practice game's agent: what it observes and does, with the faults that are planted in that."""

from __future__ import annotations

import base64
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import unity_log
from .agent import Agent, ScriptError
from .arena import DEFAULT_GOAL_DISTANCE, GOAL_RADIUS, MOVES, Walk
from .faults import FaultClock
from .interface import Behavior, Frame, Sensor
from .sensors import Disc, vector_sensor
from .variants import BUSH_TAG, GOAL_TAG, RAYS

WORLD_GOAL = (400, 250)
WORLD_SCALE = 50
RUNAWAY_PER_STEP = 0.05
# With `lesson-throws`, a lesson that asks for a goal beyond this has no spawn point.
FURTHEST_SPAWN_POINT = 0.5
BLACK_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAABQAAAAUCAIAAAAC64paAAAAEklEQVR42mNgGAWjYBSMgqELAATEAAHOCvZkAAAAAElFTkSuQmCC"
)


@dataclass
class World:
    """What all walkers share. `lesson` is the goal distance that the trainer has sent, if any."""

    rng: random.Random
    faults: FaultClock
    lesson: float | None = None


def with_sensor_faults(behavior: Behavior, faults: FaultClock) -> Behavior:
    """The behavior with the sensors that the planted faults give it."""
    if "blank-camera" in faults.active:
        camera = Sensor("CameraSensor", (20, 20, 3), is_camera=True, channel_mapping=(0, 1, 2))
        return replace(behavior, sensors=(camera,))
    if "padded" in faults.active:
        return replace(behavior, sensors=(vector_sensor(4),))
    if "world-coordinates" in faults.active and RAYS.sensor not in behavior.sensors:
        # It is no direction now. This is the name that Unity gives to what the demo's script adds.
        return replace(behavior, sensors=(vector_sensor(2),))
    return behavior


class Walker(Agent):
    """Walks towards the goal of its `walk`."""

    walk: Walk

    def __init__(self, behavior: Behavior, world: World) -> None:
        self.behavior = behavior
        self._world = world
        self._faults = world.faults.active
        self._has_rays = RAYS.sensor in behavior.sensors
        self._wandering = MOVES[0]

    def on_episode_begin(self) -> None:
        distance = DEFAULT_GOAL_DISTANCE if self._world.lesson is None else self._world.lesson
        self.walk = Walk(0.05 if "instant" in self._faults else distance, self._world.rng)

    def on_action_received(self, continuous: Sequence[float], discrete: Sequence[int]) -> None:
        if "no-actions" in self._faults:
            self.walk.move(*self._wandering)
        elif discrete:
            self.walk.move(*MOVES[discrete[0]])
        else:
            right, up = continuous
            self.walk.move(max(-1.0, min(1.0, right)), max(-1.0, min(1.0, up)))

    def read_sensors(self) -> Sequence[Frame]:
        faults = self._faults
        rng = self._world.rng
        walk = self.walk
        if "throws" in faults:
            raise ScriptError(unity_log.NO_TARGET)
        if "lesson-throws" in faults and (self._world.lesson or 0) > FURTHEST_SPAWN_POINT:
            raise ScriptError(unity_log.NO_SPAWN_POINT)
        if "no-actions" in faults:
            self._wandering = rng.choice(MOVES)
        if "blank-camera" in faults:
            return [BLACK_PNG]
        goal = walk.start if "frozen" in faults else (walk.x, walk.y)
        if "blind" in faults:
            goal = rng.uniform(-1, 1), rng.uniform(-1, 1)
        numbers = self._numbers(goal)
        if "padded" in faults:
            return [(*numbers, 0, 0)]
        return [self._rays(goal), numbers] if self._has_rays else [numbers]

    def _numbers(self, goal: tuple[float, float]) -> tuple[float, float]:
        """The two values that it observes: the direction of the goal, unless a fault or its rays replace that."""
        faults = self._faults
        x, y = goal
        if "nan" in faults:
            return math.nan, math.nan
        if "blind" in faults:
            return goal
        if "world-coordinates" in faults:
            return WORLD_GOAL[0] - WORLD_SCALE * x, WORLD_GOAL[1] - WORLD_SCALE * y
        if "no-target" in faults or self._has_rays:
            x, y = self.walk.position(goal)
        else:
            length = max(math.hypot(x, y), 1e-6)
            x = x / length
            y = y / length
        if "runaway" in faults:
            y -= RUNAWAY_PER_STEP * self._world.faults.age("runaway")
        return x, y

    def _rays(self, goal: tuple[float, float]) -> list[float]:
        """What the ray sensor reads of the bush and the goal, with the planted faults."""
        is_untagged = "tags-match-nothing" in self._faults or "undefined-tag" in self._faults
        goal_tag, bush_tag = ("Untagged", "Untagged") if is_untagged else (GOAL_TAG, BUSH_TAG)
        discs = [Disc(*self.walk.bush(goal), GOAL_RADIUS, bush_tag), Disc(*goal, GOAL_RADIUS, goal_tag)]
        return RAYS.perceive(discs[:1] if "no-target" in self._faults else discs)
