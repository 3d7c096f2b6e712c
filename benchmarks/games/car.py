"""A car drives to a flag, and can steer only while it moves. A buffer sensor lists birds, which do not matter."""

import math
import random

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent, BufferSensor

SECONDS = 0.02
HALF_WIDTH = 10.0
FLAG_RADIUS = 1.5
ENGINE = 20.0
DRAG = 2.0
TURN_RADIUS = 2.5
BIRDS = 3
TOP_SPEED = ENGINE / DRAG


class Car(Agent):
    space_size = 7
    continuous = 2
    max_step = 500

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def sensor_components(self):
        return [BufferSensor(BIRDS, 2, self._see_birds)]

    def _see_birds(self):
        angles = (phase + 0.01 * self.step_count for phase in self._birds)
        return [(math.cos(angle), math.sin(angle)) for angle in angles]

    def on_episode_begin(self):
        rng = self._rng
        # Places and directions are complex numbers.
        self._place = 0j
        self._speed = 0.0
        self._heading = 1j ** rng.uniform(0, 4)
        self._flag = rng.uniform(3, 7) * 1j ** rng.uniform(0, 4)
        self._birds = [rng.uniform(0, math.tau) for _ in range(rng.randint(0, BIRDS))]

    def collect_observations(self):
        flag = (self._flag - self._place) / self._heading / HALF_WIDTH
        place = self._place / HALF_WIDTH
        speed = self._speed / TOP_SPEED
        return flag.real, flag.imag, speed, place.real, place.imag, self._heading.real, self._heading.imag

    def on_action_received(self, continuous, discrete):
        throttle, steering = continuous
        self._speed += (ENGINE * throttle - DRAG * self._speed) * SECONDS
        self._heading *= math.e ** (1j * steering * self._speed * SECONDS / TURN_RADIUS)
        before = abs(self._flag - self._place)
        self._place += self._heading * self._speed * SECONDS
        distance = abs(self._flag - self._place)
        self.add_reward(0.05 * (before - distance) - 0.5 / self.max_step)
        if distance < FLAG_RADIUS:
            self.add_reward(1)
            self.end_episode()
        elif max(abs(self._place.real), abs(self._place.imag)) > HALF_WIDTH:
            self.add_reward(-1)
            self.end_episode()


def make_area(seed: int) -> Area:
    return Area(Car(seed))
