"""Plays a game one step at a time, and keeps what followed each decision of each agent."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Iterator, NamedTuple, Tuple

import numpy as np

if TYPE_CHECKING:
    from ..inspection.sample import Array, SensorSpec
else:
    from inspection.sample import SensorSpec

# An agent's team, and its place among that team's agents. It outlasts the agent's episodes, as its id may not.
Seat = Tuple[str, int]


class Choice(NamedTuple):
    """`levels` is what an experiment meant to do. A mask may have forbidden that."""

    continuous: Array
    discrete: Array
    levels: tuple[int, ...] = ()


class View(NamedTuple):
    """What an agent is sent. `mask` has, for each branch, True for each choice that is forbidden."""

    sensors: list[Array]
    numbers: Array
    mask: list[Array] | None


class Decision(NamedTuple):
    seat: Seat
    before: View
    choice: Choice
    after: View
    reward: float
    group_reward: float
    done: bool
    interrupted: bool


@dataclass(eq=False)
class Behavior:
    """All teams of one Behavior Name."""

    name: str
    sensors: list[SensorSpec]
    continuous: int
    branches: tuple[int, ...]
    seats: set[Seat] = field(default_factory=set)
    decisions: int = 0

    @property
    def sizes(self) -> tuple[int, ...]:
        """How many levels each action is held at. A continuous one has -1, 0 and 1."""
        return (3,) * self.continuous + self.branches


Policy = Callable[[Behavior, Seat, View], Choice]


class Game:
    def __init__(self, environment: Any, engine: Any) -> None:
        self._environment, self._engine = environment, engine
        self.behaviors: dict[str, Behavior] = {}
        self._seats: dict[str, dict[int, int]] = {}
        self._waiting: dict[Seat, tuple[View, Choice]] = {}

    def restart(self, time_scale: float) -> None:
        self._engine.set_configuration_parameters(time_scale=time_scale)
        self._environment.reset()
        self._seats, self._waiting = {}, {}

    def step(self, policy: Policy) -> Iterator[tuple[Behavior, Decision]]:
        """Answers those that ask, and gives the decisions whose outcome came with their question."""
        from mlagents_envs.base_env import ActionTuple

        for team, spec in list(self._environment.behavior_specs.items()):
            behavior, seats = self._behavior(team, spec), self._seats.setdefault(team, {})
            asking, ended = self._environment.get_steps(team)
            for index, view in enumerate(_views(behavior, ended, None)):
                if (seat := seats.pop(int(ended.agent_id[index]), None)) is not None:
                    yield from self._close(behavior, (team, seat), view, ended, index, done=True)
            choices = []
            for index, view in enumerate(_views(behavior, asking, asking.action_mask)):
                if (agent := int(asking.agent_id[index])) not in seats:
                    taken = set(seats.values())
                    seats[agent] = next(each for each in itertools.count() if each not in taken)
                behavior.seats.add(place := (team, seats[agent]))
                yield from self._close(behavior, place, view, asking, index, done=False)
                choices.append(choice := policy(behavior, place, view))
                self._waiting[place] = view, choice
            if choices:
                continuous = np.array([each.continuous for each in choices], np.float32)
                discrete = np.array([each.discrete for each in choices], np.int32)
                self._environment.set_actions(team, ActionTuple(continuous, discrete))
        self._environment.step()

    def _close(
        self, behavior: Behavior, seat: Seat, view: View, steps: Any, index: int, done: bool
    ) -> Iterator[tuple[Behavior, Decision]]:
        if waiting := self._waiting.pop(seat, None):
            behavior.decisions += 1
            rewards = float(steps.reward[index]), float(steps.group_reward[index])
            yield behavior, Decision(seat, *waiting, view, *rewards, done, done and bool(steps.interrupted[index]))

    def _behavior(self, team: str, spec: Any) -> Behavior:
        name = team.partition("?")[0]
        if team not in self._seats:
            specs = enumerate(spec.observation_specs)
            sensors = [SensorSpec(each.name or f"sensor {n}", tuple(each.shape)) for n, each in specs]
            actions = spec.action_spec.continuous_size, tuple(map(int, spec.action_spec.discrete_branches))
            known = self.behaviors.setdefault(name, Behavior(name, sensors, *actions))
            # The trainer would refuse teams that differ. Here each is tried by itself.
            if (known.sensors, known.continuous, known.branches) != (sensors, *actions):
                self.behaviors.setdefault(team, Behavior(team, sensors, *actions))
        return self.behaviors.get(team) or self.behaviors[name]


def _views(behavior: Behavior, steps: Any, masks: list[Array] | None) -> list[View]:
    if not (count := len(steps)):
        return []
    parts = [sensor.numbers(values) for sensor, values in zip(behavior.sensors, steps.obs)]
    numbers = np.hstack([np.empty((count, 0), np.float32), *parts])
    return [
        View([each[index] for each in steps.obs], numbers[index], [each[index] for each in masks] if masks else None)
        for index in range(count)
    ]
