"""What a game is written with: agents, groups of them, and the areas that hold them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .sensors import Sensor, Stack, VectorSensor

if TYPE_CHECKING:
    from .stepping import Academy

Actions = tuple[Sequence[float], Sequence[int]]


@dataclass
class Report:
    """What an agent sends, for a decision or at the end of an episode."""

    agent: "Agent"
    observations: list[list[float] | bytes]
    reward: float
    group_reward: float
    done: bool
    max_step_reached: bool
    # True for each action that is forbidden, across all branches.
    mask: Sequence[bool]


class Agent:
    """The attributes are those of Unity's Inspector, with its defaults. Override the first five methods."""

    space_size, stacked_vectors = 1, 1
    continuous, branches = 0, ()
    team = 0
    # In physics steps; 0 is no limit.
    max_step = 0
    # None is no Decision Requester: the game calls `request_decision`.
    decision_period: int | None = 5
    group_id = 0

    def sensor_components(self) -> list[Sensor]:
        return []

    def on_episode_begin(self) -> None:
        pass

    def collect_observations(self) -> Iterable[float]:
        return ()

    def forbidden_actions(self) -> Sequence[bool]:
        return [False] * sum(self.branches)

    def on_action_received(self, continuous: Sequence[float], discrete: Sequence[int]) -> None:
        """Called at every physics step with the last decision, or with zeros until an episode's first one."""

    def add_reward(self, reward: float) -> None:
        self.reward += reward

    def request_decision(self) -> None:
        self.wants_decision = self.wants_action = True

    def end_episode(self, max_step_reached: bool = False) -> None:
        # An episode that ends before its first decision is never sent, and its reward goes to the next.
        if not self._is_done:
            self.send(done=True, max_step_reached=max_step_reached)
            self.wants_action = False
            for sensor in self.sensors:
                sensor.reset()
        self.restart()

    # The rest is for the Academy.

    def enable(self, academy: "Academy", number: int) -> None:
        self.academy, self.id, self.sensors = academy, number, self.sensor_components()
        if self.space_size:
            vector = VectorSensor(self.space_size, self.collect_observations)
            self.sensors.append(Stack(vector, self.stacked_vectors) if self.stacked_vectors > 1 else vector)
        self.sensors.sort(key=lambda sensor: sensor.name.casefold())
        self.reward = self.group_reward = 0.0
        self.wants_decision = self.wants_action = self._is_done = False

    def restart(self) -> None:
        self.actions: Actions = ([0.0] * self.continuous, [0] * len(self.branches))
        self.step_count = 0
        self.on_episode_begin()

    def send(self, done: bool = False, max_step_reached: bool = False) -> None:
        seen, mask = [sensor.read() for sensor in self.sensors], () if done else self.forbidden_actions()
        self.academy.outbox.append(Report(self, seen, self.reward, self.group_reward, done, max_step_reached, mask))
        self.reward = self.group_reward = 0.0
        self._is_done, self.wants_decision = done, False


class Group:
    _ids = itertools.count(1)

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents, number = agents, next(self._ids)
        for agent in agents:
            agent.group_id = number

    def add_group_reward(self, reward: float) -> None:
        for agent in self._agents:
            agent.group_reward += reward

    def end_group_episode(self, max_step_reached: bool = False) -> None:
        for agent in self._agents:
            agent.end_episode(max_step_reached)


class Area:
    """One copy of the scene."""

    def __init__(self, *agents: Agent) -> None:
        self.agents = agents

    def fixed_update(self) -> None:
        """Called at every physics step, after the agents have acted."""
