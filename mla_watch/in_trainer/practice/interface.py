"""What a game and the protocol client know of each other."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Sequence, Union

# The trainer's DimensionProperty, by which it chooses an encoder.
PLAIN = 1
SPATIAL = 2
VARIABLE = 4

# What one sensor sends: flat numbers, or a camera's PNGs.
Frame = Union[Sequence[float], bytes]


@dataclass(frozen=True)
class Sensor:
    """What the trainer is told of a sensor."""

    name: str
    # Of one frame. A camera's is height, width and channels.
    shape: tuple[int, ...]
    stacked: int = 1
    is_camera: bool = False
    # The property of each dimension, if it states them. A camera's go by the trainer's release.
    dimensions: tuple[int, ...] = ()
    # The channel for each colour of a camera's PNGs, if it states them. Colours that share a channel are averaged.
    channel_mapping: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Behavior:
    """One team's use of a behavior name. `branches` has the size of each discrete branch."""

    name: str
    sensors: tuple[Sensor, ...]
    continuous: int = 0
    branches: tuple[int, ...] = ()
    team: int = 0

    @cached_property
    def id(self) -> str:
        """Its name in the trainer's messages."""
        return f"{self.name}?team={self.team}"


@dataclass
class Report:
    """What the trainer is told of one agent. No two live agents share an `episode_id`, and each may keep its own."""

    behavior: Behavior
    episode_id: int
    # One for each sensor. Stacked frames are joined, oldest first.
    observations: Sequence[Frame]
    reward: float = 0.0
    done: bool = False
    max_step_reached: bool = False
    # 0 is no group.
    group_id: int = 0
    group_reward: float = 0.0
    # True for each forbidden action, branch after branch.
    action_mask: Sequence[bool] = ()


class Action(Protocol):
    """One agent's decision, as the trainer sends it."""

    @property
    def continuous_actions(self) -> Sequence[float]: ...

    @property
    def discrete_actions(self) -> Sequence[int]: ...


class Simulation(ABC):
    """A game as the client plays it. `Academy` is the usual one."""

    def set_parameter(self, name: str, value: float) -> None:  # noqa: B027
        """Take an environment parameter, before the reset or step that it came with."""

    def set_engine(self, settings: Mapping[str, Any]) -> None:  # noqa: B027
        """Take those of the engine's settings that the trainer has just sent."""

    def take_stats(self) -> Sequence[tuple[str, float]]:
        """The statistics that were recorded since the last message, each with its name."""
        return ()

    @abstractmethod
    def reset(self) -> Sequence[Report]:
        """Start every episode anew."""

    @abstractmethod
    def step(self, actions: Mapping[int, Action]) -> Sequence[Report]:
        """Carry out the trainer's actions, and return the next reports for it.

        `actions` has, by episode id, one for each agent that was last reported as not done.
        """
