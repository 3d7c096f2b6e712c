"""The practice game's scene: many rounds at once, with the faults that are planted in rewards and endings."""

from __future__ import annotations

import random
import sys
import time
from collections.abc import Sequence

from .agent import DECISION_PERIOD, Area
from .faults import Fault, FaultClock
from .unity_log import LINES
from .variants import Variant
from .walker import Walker, World, with_sensor_faults

CURRICULUM_PARAMETER = "goal_distance"
AGENTS_A_TEAM = 32
NOISE_DOUBLES_EVERY = 10_000
# For each decision, under `quitting` and `loitering`.
HEAVY_STEP_COST = 0.2
STEP_BONUS = 0.2


class PracticeGame(Area):
    """One area that holds every round. A round is the walkers who share an episode."""

    def __init__(self, variant: Variant, seed: int, faults: Sequence[Fault], first_step: int, copies: int) -> None:
        self._variant = variant
        self.world = World(random.Random(seed), FaultClock(faults, first_step))
        self._faults = self.world.faults.active
        # The trainer's step counts the decisions of every copy of the game, and of one team at a time.
        self._steps_a_decision = copies * AGENTS_A_TEAM
        self._physics_steps = 0
        # Teammates must go on sharing one behavior.
        behaviors = {player: with_sensor_faults(player, self.world.faults) for player in variant.players}
        teammates = sum(player.team == 0 for player in variant.players)
        self._rounds = [
            [Walker(behaviors[player], self.world) for player in variant.players]
            for _ in range(AGENTS_A_TEAM // teammates)
        ]
        super().__init__(*(walker for walkers in self._rounds for walker in walkers))
        if variant.is_group:
            for number, walkers in enumerate(self._rounds, 1):
                for walker in walkers:
                    walker.group_id = number
        # The rounds whose flag says that the goal was reached, under `flag-not-reset`.
        self._flagged: set[int] = set()

    def set_parameter(self, name: str, value: float) -> None:
        if name == CURRICULUM_PARAMETER:
            self.world.lesson = value

    def fixed_update(self) -> None:
        """Score each round for one physics step, and end those that are over."""
        follows_decision = self._physics_steps % DECISION_PERIOD == 0
        self._physics_steps += 1
        if follows_decision:
            self._count_decision()
        for index, walkers in enumerate(self._rounds):
            walks = [walker.walk for walker in walkers]
            if index in self._flagged:
                walks[0].x = 0
                walks[0].y = 0
            arrived = any(walk.arrived for walk in walks)
            for walker, reward in zip(walkers, self._variant.score(walks, arrived)):
                self._give(walker, reward, follows_decision)
            finished = arrived or ("quitting" in self._faults and any(walk.past_ledge for walk in walks))
            if (finished or walks[0].out_of_time) and "endless" not in self._faults:
                self._end(walkers, finished)
                if arrived and "flag-not-reset" in self._faults:
                    self._flagged.add(index)

    def _count_decision(self) -> None:
        """Move the faults' clock on, and carry out those that stop the game or write to its log."""
        self.world.faults.advance(self._steps_a_decision)
        if "crash" in self._faults:
            raise RuntimeError("The practice game crashed, as planted.")
        while "hang" in self._faults:
            time.sleep(1)
        for name, line in LINES.items():
            if name in self._faults:
                print(line, file=sys.stderr)

    def _end(self, walkers: Sequence[Walker], finished: bool) -> None:
        """End the episode of a round's walkers. `finished` is false if their time ran out."""
        # Max Step changes what the trainer learns, so only the faults that are about endings report it.
        max_step = not finished and ("loitering" in self._faults or "quitting" in self._faults)
        for walker in walkers:
            walker.end_episode(max_step)
            if "group-lost" in self._faults:
                walker.group_id = 0

    def _give(self, walker: Walker, reward: float, with_noise: bool) -> None:
        """Give a walker, or its group, one physics step's reward, as the planted faults change it."""
        if self._faults:
            if reward > 0 and ("quitting" in self._faults or "loitering" in self._faults):
                # As SetReward does: these large step rewards would blur the goal's.
                walker.reward = 0.0
                walker.group_reward = 0.0
            reward = self._distort(reward) + (self._noise() if with_noise else 0)
        if not self._variant.is_group:
            walker.reward += reward
        elif walker.group_id:
            walker.group_reward += reward

    def _distort(self, reward: float) -> float:
        """The reward of one physics step, as the planted faults change it."""
        if "no-reward" in self._faults:
            reward = 0.0
        if "endless" in self._faults and reward > 0:
            # The agent stays at the goal, and is paid at every physics step.
            reward /= DECISION_PERIOD
        if "quitting" in self._faults:
            reward = 0.1 if reward > 0 else -HEAVY_STEP_COST / DECISION_PERIOD
        if "loitering" in self._faults and reward <= 0:
            reward = STEP_BONUS / DECISION_PERIOD
        return 1000 * reward if "big-rewards" in self._faults else reward

    def _noise(self) -> float:
        """A random amount to add to a reward under the noise faults, or 0 without them."""
        noise = self.world.rng.gauss(0, 3) if "sudden-noise" in self._faults else 0.0
        if "growing-noise" in self._faults:
            doublings = self.world.faults.age("growing-noise") / NOISE_DOUBLES_EVERY
            noise += self.world.rng.gauss(0, 0.03 * 2 ** min(doublings, 20))
        return noise
