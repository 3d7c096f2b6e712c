"""The order of one physics step."""

from collections.abc import Callable, Sequence

from .agent import Area, Report


class Academy:
    def __init__(self, areas: Sequence[Area]) -> None:
        self.areas, self.agents = areas, [agent for area in areas for agent in area.agents]
        self.outbox: list[Report] = []
        # What `StatsRecorder` has yet to send, to be summed.
        self.stats: list[tuple[str, float]] = []
        # The trainer sets it. It changes nothing, unless a game reads it.
        self.time_scale = 1.0
        for number, agent in enumerate(self.agents):
            agent.enable(self, number)

    def reset(self) -> None:
        self.step_count = 0
        for agent in self.agents:
            agent.restart()

    def step(self, decide: Callable[[list[Report]], None]) -> None:
        """`decide` sets the `actions` of those that asked. Endings reach it at the next step, even if nobody asks."""
        for agent in self.agents:
            if agent.decision_period:
                agent.wants_action = True
                agent.wants_decision |= self.step_count % agent.decision_period == 0
            agent.step_count += 1
            if agent.wants_decision:
                agent.send()
        self.step_count += 1
        if self.outbox:
            reports, self.outbox = self.outbox, []
            decide(reports)
        for agent in self.agents:
            if agent.wants_action:
                agent.wants_action = False
                agent.on_action_received(*agent.actions)
            if 0 < agent.max_step <= agent.step_count:
                agent.end_episode(max_step_reached=True)
        for area in self.areas:
            area.fixed_update()
