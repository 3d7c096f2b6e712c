"""A kart laps a ring for its checkpoints, with a boost that is masked while it recharges. Its rays see the walls."""

import cmath
import math
import random

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, RaySensor

SECONDS = 0.02
INNER = 14.0
OUTER = 22.0
RANGE = 20.0
ENGINE = 12.0
DRAG = 1.0
TURN_SPEED = 2.0
CHECKPOINTS = 24
BOOST = 3.0
RECHARGE_STEPS = 150
ANGLES = [math.radians(degrees) for degrees in (0, -30, 30, -60, 60, -90, 90)]


class Kart(Agent):
    space_size = 3
    continuous = 2
    branches = (2,)
    max_step = 2500

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def sensor_components(self):
        # This track has no cones, though the kart's prefab looks for them.
        return [RaySensor(len(ANGLES), ("Wall", "Cone"), self._cast)]

    def _cast(self):
        reaches = (self._to_wall(self._heading * cmath.rect(1, angle)) for angle in ANGLES)
        return [("Wall", reach / RANGE) if reach < RANGE else (None, 1.0) for reach in reaches]

    def _to_wall(self, direction: complex) -> float:
        along = -(self._place / direction).real
        aside = abs(self._place) ** 2 - along**2
        if along > 0 and aside < INNER**2:
            return max(0.0, along - math.sqrt(INNER**2 - aside))
        return max(0.0, along + math.sqrt(max(0.0, OUTER**2 - aside)))

    def on_episode_begin(self):
        # Places and directions are complex numbers.
        self._place = complex(self._rng.uniform(INNER + 2, OUTER - 2))
        self._heading = 1j
        self._speed = 0.0
        self._turned = 0.0
        self._passed = 0
        self._recharge = 0

    def collect_observations(self):
        onwards = 1j * self._place / abs(self._place)
        return self._speed * DRAG / ENGINE, (self._heading / onwards).real, self._recharge / RECHARGE_STEPS

    def forbidden_actions(self):
        return False, self._recharge > 0

    def on_action_received(self, continuous, discrete):
        throttle, steering = continuous
        self._recharge = max(0, self._recharge - 1)
        if discrete[0] and not self._recharge:
            self._speed = self._speed + BOOST
            self._recharge = RECHARGE_STEPS
        self._speed += (ENGINE * throttle - DRAG * self._speed) * SECONDS
        self._heading *= cmath.rect(1, steering * TURN_SPEED * SECONDS)
        before = self._place
        self._place = self._place + self._heading * self._speed * SECONDS
        self._turned += cmath.phase(self._place / before)
        self.add_reward(-1 / self.max_step)
        if self._turned > (self._passed + 1) * math.tau / CHECKPOINTS:
            self._passed += 1
            self.add_reward(0.5)
        if not INNER < abs(self._place) < OUTER:
            self.add_reward(-1)
            self.end_episode()


def make_area(seed: int) -> Area:
    return Area(Kart(seed))
