"""A courier fetches a parcel in a yard where a guard patrols. No reset puts the guard back, so all guards keep step."""

import random
from collections import Counter

from mla_watch.in_trainer.practice.agent import Area

from .unity import Agent

SECONDS = 0.02
FRAMES_A_SECOND = 60
SPEED = 4.0
EDGE = 5.5
GUARD_SPEED = 3.0
GUARD_TURNS_AT = 4.0
GUARD_Y = -3.0
HEADINGS = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
# As a static field is in C#, this is one for all areas.
STATIC: Counter[str] = Counter()


class Courier(Agent):
    space_size = 8
    branches = (len(HEADINGS),)
    max_step = 500

    def __init__(self, seed: int, counts: Counter[str]) -> None:
        self._rng = random.Random(seed)
        self._counts = counts
        self.guard_x = 0.0
        self.guard_heading = 1
        self._was_touching = False

    def on_episode_begin(self):
        self._x = 0.0
        self._y = -1.0
        self._heading = HEADINGS[0]
        self._parcel = self._rng.uniform(-4, 4), self._rng.uniform(1, 4)
        self._caught_before = self._counts["caught"]

    def collect_observations(self):
        places = (self._x, self._y, *self._parcel, self.guard_x)
        return (*(place / EDGE for place in places), self.guard_heading, *self._heading)

    def on_action_received(self, continuous, discrete):
        self._heading = HEADINGS[discrete[0]]
        self._x += self._heading[0] * SPEED * SECONDS
        self._y += self._heading[1] * SPEED * SECONDS
        is_touching = self._is_at(self.guard_x, GUARD_Y)
        if is_touching and not self._was_touching:
            self._counts["caught"] += 1
        self._was_touching = is_touching
        if self._counts["caught"] > self._caught_before:
            self._end(-0.5)
        elif max(abs(self._x), abs(self._y)) > EDGE:
            self._end(-1)
        elif self._is_at(*self._parcel):
            self._end(1)

    def _is_at(self, x: float, y: float) -> bool:
        return abs(self._x - x) < 1 and abs(self._y - y) < 1

    def _end(self, reward: float) -> None:
        self.add_reward(reward)
        self.end_episode()


class Yard(Area):
    def __init__(self, courier: Courier, moves_in_update: bool) -> None:
        super().__init__(courier)
        self._courier = courier
        self._moves_in_update = moves_in_update
        self._seconds_since_frame = 0.0

    def fixed_update(self) -> None:
        if not self._moves_in_update:
            self._patrol(SECONDS)
            return
        # With `Time.deltaTime` the guard gets as far at any time scale, but only when a frame comes.
        delta_time = self._courier.academy.time_scale / FRAMES_A_SECOND
        self._seconds_since_frame += SECONDS
        while self._seconds_since_frame >= delta_time:
            self._seconds_since_frame -= delta_time
            self._patrol(delta_time)

    def _patrol(self, seconds: float) -> None:
        courier = self._courier
        if courier.guard_x * courier.guard_heading > GUARD_TURNS_AT:
            courier.guard_heading *= -1
        courier.guard_x += courier.guard_heading * GUARD_SPEED * seconds


def make_area(seed: int, shares_endings: bool, moves_in_update: bool) -> Area:
    """With `shares_endings`, a courier who is caught ends the episodes of all."""
    return Yard(Courier(seed, STATIC if shares_endings else Counter()), moves_in_update)
