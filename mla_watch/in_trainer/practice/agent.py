"""What a game is written with: agents, and the areas that hold them. Their methods have Unity's names."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .interface import Behavior, Frame, Report

if TYPE_CHECKING:
    from .academy import Academy

DECISION_PERIOD = 5


class ScriptError(Exception):
    """An exception in a game's script. Its text is what Unity would log."""


class Agent(ABC):
    """Unity's Agent with its Decision Requester.

    It repeats its action between decisions. An episode may end at any physics step. The agent then keeps its id and
    acts with zeros until the next decision, so the rewards on both sides hold only part of a period.
    """

    behavior: Behavior
    # In physics steps. 0 is no limit.
    max_step = 0
    # None is no Decision Requester: the game calls `request_decision`.
    decision_period: int | None = DECISION_PERIOD
    # 0 is no group.
    group_id = 0

    @abstractmethod
    def on_episode_begin(self) -> None: ...

    @abstractmethod
    def read_sensors(self) -> Sequence[Frame]:
        """The newest frame of each sensor. May raise `ScriptError`."""

    @abstractmethod
    def on_action_received(self, continuous: Sequence[float], discrete: Sequence[int]) -> None:
        """Carry out the last decision for one physics step."""

    def forbidden_actions(self) -> Sequence[bool]:
        """True for each choice that is masked, branch after branch. Empty for no mask."""
        return ()

    def add_reward(self, reward: float) -> None:
        self.reward += reward

    def request_decision(self) -> None:
        self.wants_decision = True
        self.wants_action = True

    def end_episode(self, max_step_reached: bool = False) -> None:
        # An episode that ends before its first decision is never sent, and its reward goes to the next.
        if not self._is_done:
            self.send(done=True, max_step_reached=max_step_reached)
            self.wants_action = False
            self.clear_stacks()
        self.restart()

    # The rest is for the Academy.

    def enable(self, academy: Academy, number: int) -> None:
        """Join an Academy, under that episode id."""
        self.academy = academy
        self.id = number
        self.wants_decision = False
        self.wants_action = False
        self._is_done = False
        self.clear_rewards()
        self.clear_stacks()

    def clear_rewards(self) -> None:
        self.reward: float = 0.0
        self.group_reward: float = 0.0

    def clear_stacks(self) -> None:
        """Fill the frames of each stacked sensor with zeros."""
        # By the sensor's index. Only sensors of flat numbers may be stacked.
        self._stacks = {
            index: [0.0] * (sensor.shape[-1] * sensor.stacked)
            for index, sensor in enumerate(self.behavior.sensors)
            if sensor.stacked > 1
        }

    def restart(self) -> None:
        """Begin an episode, with zeros for actions."""
        self.continuous_actions = [0.0] * self.behavior.continuous
        self.discrete_actions = [0] * len(self.behavior.branches)
        self.step_count = 0
        self.on_episode_begin()

    def send(self, done: bool = False, max_step_reached: bool = False) -> None:
        """Report to the trainer, for a decision or at the end of an episode."""
        observations = list(self.read_sensors())
        for index, stack in self._stacks.items():
            frame = observations[index]
            self._stacks[index] = [*stack[len(frame) :], *frame]
            observations[index] = self._stacks[index]
        report = Report(
            behavior=self.behavior,
            episode_id=self.id,
            observations=observations,
            reward=self.reward,
            done=done,
            max_step_reached=max_step_reached,
            group_id=self.group_id,
            group_reward=self.group_reward,
            action_mask=() if done else self.forbidden_actions(),
        )
        self.academy.outbox.append(report)
        self.clear_rewards()
        self._is_done = done
        self.wants_decision = False


class Area:
    """Some agents, and the world around them. A scene often holds many copies of one."""

    def __init__(self, *agents: Agent) -> None:
        self.agents = agents

    def set_parameter(self, name: str, value: float) -> None:
        """Take an environment parameter from the trainer."""

    def fixed_update(self) -> None:
        """One physics step, after the agents have acted. May raise `ScriptError`."""
