"""What a game and the protocol client know of each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Sensor:
    """`shape` is that of one frame. A camera's is height, width, and 1 or 3 channels."""

    name: str
    shape: tuple[int, ...]
    stacked: int = 1
    is_camera: bool = False


@dataclass(frozen=True, eq=False)
class Behavior:
    """One team's use of a behavior name. `branches` has the size of each discrete branch."""

    name: str
    sensors: tuple[Sensor, ...]
    continuous: int = 0
    branches: tuple[int, ...] = ()
    team: int = 0


@dataclass
class Report:
    """What the trainer is told of one agent. No two live agents share an `episode_id`, and each may keep its own."""

    behavior: Behavior
    episode_id: int
    # One for each sensor: flat numbers, or a camera's PNG. Stacked frames are joined, oldest first.
    observations: Sequence[Sequence[float] | bytes]
    reward: float = 0.0
    done: bool = False
    max_step_reached: bool = False
    # 0 is no group.
    group_id: int = 0
    group_reward: float = 0.0
    # True for each forbidden action, branch after branch.
    action_mask: Sequence[bool] = ()


class Action(Protocol):
    @property
    def continuous_actions(self) -> Sequence[float]: ...

    @property
    def discrete_actions(self) -> Sequence[int]: ...


class Game(Protocol):
    def set_parameter(self, name: str, value: float) -> None:
        """Take an environment parameter, before the reset or step that it came with."""

    def reset(self) -> Sequence[Report]:
        """Start every episode anew."""

    def step(self, actions: Mapping[int, Action]) -> Sequence[Report]:
        """`actions` has, by episode id, one for each agent that was last reported as not done."""
