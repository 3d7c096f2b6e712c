"""Steps a scene as Unity's Academy does. Knows neither the task nor the wire format."""

from __future__ import annotations

import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .agent import Agent, Area, ScriptError
from .interface import Action, Report, Simulation

PHYSICS_STEP_SECONDS = 0.02


class Academy(Simulation):
    """Runs the physics steps of a scene's agents and areas, as Unity's Academy does.

    A physics step has two halves, `ask` and `act`. The trainer is told between them, if there is news.
    """

    def __init__(self, areas: Sequence[Area]) -> None:
        self.areas = areas
        self.agents = [agent for area in areas for agent in area.agents]
        self.outbox: list[Report] = []
        # What `StatsRecorder` has yet to send.
        self.stats: list[tuple[str, float]] = []
        # The trainer sets it. It changes nothing, unless a game reads it.
        self.time_scale = 1.0
        self._step_count = 0
        self._is_in_mid_step = False
        for number, agent in enumerate(self.agents):
            agent.enable(self, number)

    def set_parameter(self, name: str, value: float) -> None:
        for area in self.areas:
            area.set_parameter(name, value)

    def set_engine(self, settings: Mapping[str, Any]) -> None:
        self.time_scale = settings.get("time_scale", self.time_scale)

    def take_stats(self) -> list[tuple[str, float]]:
        stats = self.stats
        self.stats = []
        return stats

    def reset(self) -> list[Report]:
        self.restart()
        # The order to reset comes in place of actions, and Unity finishes that physics step.
        if self._is_in_mid_step:
            self.act()
        return self._run_until_news()

    def step(self, actions: Mapping[int, Action]) -> list[Report]:
        for episode_id, action in actions.items():
            agent = self.agents[episode_id]
            agent.continuous_actions = list(action.continuous_actions)
            agent.discrete_actions = list(action.discrete_actions)
        self.act()
        return self._run_until_news()

    def restart(self) -> None:
        """Begin every agent's episode anew. Those that were under way get no ending."""
        self._step_count = 0
        for agent in self.agents:
            agent.restart()

    def ask(self) -> list[Report]:
        """The first half of a physics step. Returns what the trainer is to be told, which may be nothing."""
        for agent in self.agents:
            if agent.decision_period:
                agent.wants_action = True
                if self._step_count % agent.decision_period == 0:
                    agent.wants_decision = True
            agent.step_count += 1
            if agent.wants_decision:
                _send_until_it_works(agent)
        self._step_count += 1
        self._is_in_mid_step = True
        return self._take_outbox()

    def act(self) -> None:
        """The second half of a physics step: the agents act, and then the areas move on."""
        self._is_in_mid_step = False
        for agent in self.agents:
            if agent.wants_action:
                agent.wants_action = False
                agent.on_action_received(agent.continuous_actions, agent.discrete_actions)
            if 0 < agent.max_step <= agent.step_count:
                agent.end_episode(max_step_reached=True)
        for area in self.areas:
            try:
                area.fixed_update()
            except ScriptError as error:
                print(error, file=sys.stderr)

    def _run_until_news(self) -> list[Report]:
        """Run physics steps until there are reports for the trainer, and return those."""
        while not (reports := self.ask()):
            self.act()
        return reports

    def _take_outbox(self) -> list[Report]:
        reports = self.outbox
        self.outbox = []
        return reports


class QuickAcademy(Academy):
    """An Academy that sends fewer messages, for agents that all decide on one clock, as the practice game's do.

    Unity sends an ending at once. Here it waits for the next decision, which gives the same trajectories in fewer
    messages. And a reset leaves nothing over.
    """

    def reset(self) -> list[Report]:
        for agent in self.agents:
            agent.clear_rewards()
            agent.clear_stacks()
        self.restart()
        return self.ask()

    def _take_outbox(self) -> list[Report]:
        """Take the waiting reports, ended episodes first. Returns none until the agents ask for a decision."""
        if not self.outbox or self.outbox[-1].done:
            return []
        return sorted(super()._take_outbox(), key=lambda report: (not report.done, report.episode_id))


def _send_until_it_works(agent: Agent) -> None:
    """Send an agent's report, logging each exception of its script and trying again.

    An exception ends Unity's step before anything is sent, and the next step asks the same agent again.
    """
    while True:
        try:
            agent.send()
            return
        except ScriptError as error:
            print(error, file=sys.stderr)
            time.sleep(PHYSICS_STEP_SECONDS)
