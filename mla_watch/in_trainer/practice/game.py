"""Many walkers at once, with the planted faults. Knows nothing of the wire format."""

from __future__ import annotations

import itertools
import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

from .arena import DEFAULT_GOAL_DISTANCE, Walker
from .faults import Fault

BEHAVIOR = "PracticeGame"
CURRICULUM_PARAMETER = "goal_distance"
AGENTS = 32
NOISE_DOUBLES_EVERY = 10_000


@dataclass(frozen=True)
class Report:
    """What the trainer is told of one agent."""

    episode_id: int
    observation: tuple[float, float]
    reward: float = 0.0
    done: bool = False


class Game:
    def __init__(self, seed: int, faults: Sequence[Fault], first_step: int = 0, copies: int = 1) -> None:
        self.goal_distance = DEFAULT_GOAL_DISTANCE
        self.rng = random.Random(seed)
        self._fault_steps = {fault.name: fault.step for fault in faults}
        # The trainer's step counts the decisions of every copy of the game.
        self._step, self._copies = first_step, copies
        self._episode_ids = itertools.count()
        self._walkers: list[Walker] = []

    def reset(self) -> list[Report]:
        self._walkers = [self._spawn() for _ in range(AGENTS)]
        return [Report(walker.episode_id, self._observe(walker)) for walker in self._walkers]

    def step(self, moves: Sequence[tuple[float, float]]) -> list[Report]:
        """Move every agent. Ended episodes come first, then every live agent."""
        self._step += len(moves) * self._copies
        if self._planted("crash"):
            raise RuntimeError("The practice game crashed, as planted.")
        while self._planted("hang"):
            time.sleep(1)
        ended, live = [], []
        for index, (walker, move) in enumerate(zip(self._walkers, moves)):
            reward = self._distort(walker.move(*move))
            if self._planted("endless") or not (walker.arrived or walker.out_of_time):
                live.append(Report(walker.episode_id, self._observe(walker), reward))
                continue
            ended.append(Report(walker.episode_id, self._observe(walker), reward, done=True))
            fresh = self._walkers[index] = self._spawn()
            live.append(Report(fresh.episode_id, self._observe(fresh)))
        return ended + live

    def _spawn(self) -> Walker:
        return Walker.spawn(next(self._episode_ids), self.goal_distance, self.rng)

    def _planted(self, name: str) -> bool:
        return self._step >= self._fault_steps.get(name, math.inf)

    def _observe(self, walker: Walker) -> tuple[float, float]:
        if self._planted("nan"):
            return math.nan, math.nan
        if self._planted("blind"):
            return self.rng.uniform(-1, 1), self.rng.uniform(-1, 1)
        length = max(walker.distance, 1e-6)
        return walker.x / length, walker.y / length

    def _distort(self, reward: float) -> float:
        if self._planted("big-rewards"):
            reward *= 1000
        if self._planted("sudden-noise"):
            reward += self.rng.gauss(0, 3)
        if self._planted("growing-noise"):
            doublings = (self._step - self._fault_steps["growing-noise"]) / NOISE_DOUBLES_EVERY
            reward += self.rng.gauss(0, 0.03 * 2 ** min(doublings, 20))
        return reward
