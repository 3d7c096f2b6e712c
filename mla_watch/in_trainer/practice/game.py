"""Many rounds at once, with the planted faults. Knows nothing of the wire format."""

from __future__ import annotations

import itertools
import math
import random
import time
from collections.abc import Mapping, Sequence

from .arena import DEFAULT_GOAL_DISTANCE, MOVES, Walker
from .faults import Fault
from .interface import Action, Report
from .variants import Variant

CURRICULUM_PARAMETER = "goal_distance"
AGENTS_A_TEAM = 32
NOISE_DOUBLES_EVERY = 10_000


class PracticeGame:
    def __init__(self, variant: Variant, seed: int, faults: Sequence[Fault], first_step: int, copies: int) -> None:
        self.goal_distance = DEFAULT_GOAL_DISTANCE
        self.rng = random.Random(seed)
        self._variant = variant
        self._fault_steps = {fault.name: fault.step for fault in faults}
        # The trainer's step counts the decisions of every copy of the game, and of one team at a time.
        self._step, self._stride = first_step, copies * AGENTS_A_TEAM
        self._episode_ids = itertools.count()
        self._rounds: list[list[Walker]] = []

    def set_parameter(self, name: str, value: float) -> None:
        if name == CURRICULUM_PARAMETER:
            self.goal_distance = value

    def reset(self) -> list[Report]:
        teammates = sum(player.team == 0 for player in self._variant.players)
        self._rounds = [self._spawn() for _ in range(AGENTS_A_TEAM // teammates)]
        return [report for index in range(len(self._rounds)) for report in self._reports(index)]

    def step(self, actions: Mapping[int, Action]) -> list[Report]:
        """Move every agent. Ended episodes come first, then every live agent."""
        self._step += self._stride
        if self._planted("crash"):
            raise RuntimeError("The practice game crashed, as planted.")
        while self._planted("hang"):
            time.sleep(1)
        ended, live = [], []
        for index, walkers in enumerate(self._rounds):
            for walker in walkers:
                action = actions[walker.episode_id]
                walker.move(*(action.continuous_actions or MOVES[action.discrete_actions[0]]))
            rewards = [self._distort(reward) for reward in self._variant.score(walkers)]
            if self._planted("endless") or not any(walker.arrived or walker.out_of_time for walker in walkers):
                live += self._reports(index, rewards)
                continue
            ended += self._reports(index, rewards, done=True)
            self._rounds[index] = self._spawn()
            live += self._reports(index)
        return ended + live

    def _spawn(self) -> list[Walker]:
        return [Walker.spawn(next(self._episode_ids), self.goal_distance, self.rng) for _ in self._variant.players]

    def _reports(self, index: int, rewards: Sequence[float] = (), done: bool = False) -> list[Report]:
        reports = []
        for player, walker, reward in zip(self._variant.players, self._rounds[index], rewards or itertools.repeat(0.0)):
            report = Report(player, walker.episode_id, [self._observe(walker)], done=done)
            if self._variant.is_group:
                report.group_id, report.group_reward = index + 1, reward
            else:
                report.reward = reward
            reports.append(report)
        return reports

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
