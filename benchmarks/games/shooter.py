"""A turret shoots raiders before they reach it, with a cooldown. It has rays alone, and Space Size is left at 1."""

import math
import random

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, RaySensor, Stack

SECONDS = 0.02
RANGE = 12.0
WALL = 11.0
RAIDERS = 3
RAIDER_RADIUS = 1.0
RAIDER_SPEED = 1.0
TURN_SPEED = math.pi
COOLDOWN_STEPS = 25
# Unity's order: the middle ray, then outwards in pairs.
ANGLES = [0.0, *(side * math.radians(15 * pair) for pair in range(1, 7) for side in (-1, 1))]


class Turret(Agent):
    branches = (3, 2)
    max_step = 1000

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def sensor_components(self):
        return [Stack(RaySensor(len(ANGLES), ("Raider", "Wall"), self._cast), 2)]

    def _cast(self):
        hits = (self._first_hit(self._aim + angle) for angle in ANGLES)
        return [("Wall" if raider is None else "Raider", distance / RANGE) for distance, raider in hits]

    def _first_hit(self, direction: float) -> tuple[float, int | None]:
        nearest = WALL, None
        for index, (bearing, distance) in enumerate(self._raiders):
            along = distance * math.cos(bearing - direction)
            inside = RAIDER_RADIUS**2 - (distance**2 - along**2)
            if along > 0 and inside > 0 and (reach := along - math.sqrt(inside)) < nearest[0]:
                nearest = reach, index
        return nearest

    def _spawn(self) -> list[float]:
        return [self._rng.uniform(0, math.tau), self._rng.uniform(7, 10)]

    def on_episode_begin(self):
        self._aim = 0.0
        self._cooldown = 0
        self._raiders = [self._spawn() for _ in range(RAIDERS)]

    def on_action_received(self, continuous, discrete):
        turn, fire = discrete
        self._aim += (0, 1, -1)[turn] * TURN_SPEED * SECONDS
        self._cooldown -= 1
        if fire and self._cooldown <= 0:
            self._cooldown = COOLDOWN_STEPS
            if (hit := self._first_hit(self._aim)[1]) is None:
                self.add_reward(-0.01)
            else:
                self.add_reward(0.3)
                self._raiders[hit] = self._spawn()
        for raider in self._raiders:
            raider[1] -= RAIDER_SPEED * SECONDS
            if raider[1] < 1.5 * RAIDER_RADIUS:
                self.add_reward(-1)
                self.end_episode()
                return


def make_area(seed: int) -> Area:
    return Area(Turret(seed))
