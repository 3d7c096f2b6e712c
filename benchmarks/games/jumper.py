"""A runner passes a pad now and then, and can jump only from there. It sees the pad, and its own height."""

import random

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent

SECONDS = 0.02
SPEED = 5.0
PAD = 0.5
GRAVITY = 20.0
LEAP = 6.0


class Jumper(Agent):
    space_size = 2
    branches = (2,)
    max_step = 1000

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def on_episode_begin(self):
        self._ahead = self._rng.uniform(10, 30)
        self._height = 0.0
        self._rise = 0.0

    def collect_observations(self):
        return self._ahead / 30, self._height

    def on_action_received(self, continuous, discrete):
        if discrete[0] and not self._height and abs(self._ahead) < PAD / 2:
            self._rise = LEAP
        self._rise -= GRAVITY * SECONDS
        self._height = max(0.0, self._height + self._rise * SECONDS)
        self._ahead -= SPEED * SECONDS
        if self._ahead < -1:
            self.add_reward(0.1 if self._height > 0 else 0.0)
            self._ahead = self._rng.uniform(10, 30)


def make_area(seed: int) -> Area:
    return Area(Jumper(seed))
