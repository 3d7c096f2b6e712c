"""Steps any scene as Unity's Academy, Agent and Decision Requester do. Knows neither the task nor the wire format.

All agents decide on one clock, and repeat their action in between. An episode may end at any physics step. The agent
then keeps its id and acts with zeros until the next decision, so the rewards on both sides hold only part of a period.

Unity sends an ending at once. Here it waits for the next decision, which gives the same trajectories in fewer messages.
"""

from __future__ import annotations

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

from .interface import Action, Behavior, Report

DECISION_PERIOD = 5
PHYSICS_STEP_SECONDS = 0.02


class ScriptError(Exception):
    """An exception in a game's script. Its text is what Unity would log."""


class Agent(ABC):
    def __init__(self, behavior: Behavior) -> None:
        self.behavior = behavior
        # 0 is no group.
        self.group_id = 0
        self.reward = self.group_reward = 0.0
        self.continuous_actions: Sequence[float] = ()
        self.discrete_actions: Sequence[int] = ()
        self._stacks: list[list[float]] = []
        self._id = 0
        self._ending: Report | None = None

    @abstractmethod
    def on_episode_begin(self) -> None: ...

    @abstractmethod
    def collect_observations(self) -> Sequence[Sequence[float] | bytes]:
        """The newest frame of each sensor. May raise `ScriptError`."""

    @abstractmethod
    def on_action_received(self) -> None:
        """Carry out `continuous_actions` and `discrete_actions` for one physics step."""

    def end_episode(self, max_step_reached: bool = False) -> None:
        # The trainer never hears of an episode that had no decision.
        if self._ending is None:
            self._ending = self._report(done=True, max_step_reached=max_step_reached)
        self._begin()

    def _begin(self) -> None:
        behavior = self.behavior
        self.continuous_actions, self.discrete_actions = (0.0,) * behavior.continuous, (0,) * len(behavior.branches)
        self._stacks = [[0.0] * (sensor.shape[-1] * sensor.stacked) for sensor in behavior.sensors]
        self.on_episode_begin()

    def _report(self, done: bool = False, max_step_reached: bool = False) -> Report:
        observations = list(self.collect_observations())
        for index, sensor in enumerate(self.behavior.sensors):
            if sensor.stacked > 1:
                frame = observations[index]
                observations[index] = self._stacks[index] = [*self._stacks[index][len(frame) :], *frame]
        report = Report(
            self.behavior, self._id, observations, self.reward, done, max_step_reached, self.group_id, self.group_reward
        )
        self.reward = self.group_reward = 0.0
        return report


class Scene(Protocol):
    @property
    def agents(self) -> Sequence[Agent]:
        """The same ones for the whole game. Only sensors of flat numbers may be stacked."""

    def set_parameter(self, name: str, value: float) -> None: ...

    def fixed_update(self) -> None:
        """One physics step, after the agents have acted. It gives the rewards, and ends episodes."""


class Academy:
    """Makes a `Game` of a scene."""

    def __init__(self, scene: Scene, decision_period: int = DECISION_PERIOD) -> None:
        self.scene, self._period = scene, decision_period
        for number, agent in enumerate(scene.agents):
            agent._id = number

    def set_parameter(self, name: str, value: float) -> None:
        self.scene.set_parameter(name, value)

    def reset(self) -> list[Report]:
        for agent in self.scene.agents:
            agent.reward = agent.group_reward = 0.0
            agent._begin()
        return self._decide()

    def step(self, actions: Mapping[int, Action]) -> list[Report]:
        """One Decision Period. Ended episodes come first, then every agent."""
        agents = self.scene.agents
        for agent in agents:
            action = actions[agent._id]
            agent.continuous_actions = tuple(action.continuous_actions)
            agent.discrete_actions = tuple(action.discrete_actions)
        for _ in range(self._period):
            for agent in agents:
                agent.on_action_received()
            try:
                self.scene.fixed_update()
            except ScriptError as error:
                print(error, file=sys.stderr)
        return self._decide()

    def _decide(self) -> list[Report]:
        """An exception ends Unity's step before anything is sent, and the next step asks the same agent again."""
        reports = [agent._ending for agent in self.scene.agents if agent._ending]
        for agent in self.scene.agents:
            agent._ending = None
            while True:
                try:
                    reports.append(agent._report())
                    break
                except ScriptError as error:
                    print(error, file=sys.stderr)
                    time.sleep(PHYSICS_STEP_SECONDS)
        return reports
