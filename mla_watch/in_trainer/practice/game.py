"""Many rounds at once, with the planted faults. Knows nothing of the wire format."""

from __future__ import annotations

import base64
import itertools
import math
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .arena import DEFAULT_GOAL_DISTANCE, MOVES, Walker
from .faults import Fault
from .interface import Action, Report, Sensor
from .unity_log import LINES, log_fault
from .variants import Variant

CURRICULUM_PARAMETER = "goal_distance"
AGENTS_A_TEAM = 32
NOISE_DOUBLES_EVERY = 10_000
WORLD_GOAL, WORLD_SCALE = (400, 250), 50
BLACK_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAABQAAAAUCAIAAAAC64paAAAAEklEQVR42mNgGAWjYBSMgqELAATEAAHOCvZkAAAAAElFTkSuQmCC"
)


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
        if self._planted("blank-camera"):
            self._use_sensor(Sensor("CameraSensor", (20, 20, 3), is_camera=True))
        elif self._planted("padded"):
            self._use_sensor(Sensor("VectorSensor_size4", (4,)))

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
        for name in filter(self._planted, LINES):
            log_fault(name)
        ended, live = [], []
        for index, walkers in enumerate(self._rounds):
            for walker in walkers:
                walker.move(*self._direction(actions[walker.episode_id]))
            rewards = [self._distort(reward) for reward in self._variant.score(walkers)]
            finished = any(walker.arrived or (self._planted("quitting") and walker.past_ledge) for walker in walkers)
            if self._planted("endless") or not (finished or walkers[0].out_of_time):
                live += self._reports(index, rewards)
                continue
            # Max Step changes what the trainer learns, so only the faults that are about endings report it.
            max_step = not finished and (self._planted("loitering") or self._planted("quitting"))
            ended += self._reports(index, rewards, done=True, max_step=max_step)
            self._rounds[index] = self._spawn()
            live += self._reports(index)
        return ended + live

    def _use_sensor(self, sensor: Sensor) -> None:
        # Teammates must go on sharing one behavior.
        changed = {player: replace(player, sensors=(sensor,)) for player in self._variant.players}
        self._variant = replace(self._variant, players=tuple(changed[player] for player in self._variant.players))

    def _direction(self, action: Action) -> Sequence[float]:
        if self._planted("no-actions"):
            return self.rng.choice(MOVES)
        return action.continuous_actions or MOVES[action.discrete_actions[0]]

    def _spawn(self) -> list[Walker]:
        distance = 0.05 if self._planted("instant") else self.goal_distance
        return [Walker.spawn(next(self._episode_ids), distance, self.rng) for _ in self._variant.players]

    def _reports(
        self, index: int, rewards: Sequence[float] = (), done: bool = False, max_step: bool = False
    ) -> list[Report]:
        reports = []
        for player, walker, reward in zip(self._variant.players, self._rounds[index], rewards or itertools.repeat(0.0)):
            report = Report(player, walker.episode_id, [self._observe(walker)], done=done, max_step_reached=max_step)
            if self._variant.is_group:
                report.group_id, report.group_reward = index + 1, reward
            else:
                report.reward = reward
            reports.append(report)
        return reports

    def _planted(self, name: str) -> bool:
        return self._step >= self._fault_steps.get(name, math.inf)

    def _observe(self, walker: Walker) -> Sequence[float] | bytes:
        if self._planted("blank-camera"):
            return BLACK_PNG
        return (*self._numbers(walker), 0, 0) if self._planted("padded") else self._numbers(walker)

    def _numbers(self, walker: Walker) -> tuple[float, float]:
        if self._planted("nan"):
            return math.nan, math.nan
        if self._planted("blind"):
            return self.rng.uniform(-1, 1), self.rng.uniform(-1, 1)
        x, y = walker.start if self._planted("frozen") else (walker.x, walker.y)
        if self._planted("no-target"):
            # The agent's own position, from a start that says nothing of where the goal is.
            place = random.Random(walker.episode_id)
            return place.uniform(-1, 1) + walker.start[0] - x, place.uniform(-1, 1) + walker.start[1] - y
        if self._planted("world-coordinates"):
            return WORLD_GOAL[0] - WORLD_SCALE * x, WORLD_GOAL[1] - WORLD_SCALE * y
        length = max(math.hypot(x, y), 1e-6)
        return x / length, y / length

    def _distort(self, reward: float) -> float:
        if self._planted("no-reward"):
            reward = 0.0
        if self._planted("quitting"):
            reward = 0.1 if reward > 0 else -0.2
        if self._planted("loitering") and reward <= 0:
            reward = 0.2
        if self._planted("big-rewards"):
            reward *= 1000
        if self._planted("sudden-noise"):
            reward += self.rng.gauss(0, 3)
        if self._planted("growing-noise"):
            doublings = (self._step - self._fault_steps["growing-noise"]) / NOISE_DOUBLES_EVERY
            reward += self.rng.gauss(0, 0.03 * 2 ** min(doublings, 20))
        return reward
