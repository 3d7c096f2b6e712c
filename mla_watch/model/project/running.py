"""The names of a running behavior's observations and actions. With no agent matched, all of them are empty."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mla_watch.model.location import Location
from mla_watch.model.words import joined, quoted

from .facts import ActionKind, ActionRead, Agent, Linted, Observation, RaySensor
from .matching import Sensors, Shapes, matched_agent, sensors_of
from .names import named, ray_value

MOST_PLACES = 3


@dataclass(frozen=True)
class Names:
    agent: Agent | None = None
    sensors: Sensors = field(default_factory=dict)

    @classmethod
    def of(cls, agents: Iterable[Agent], behavior: str, shapes: Shapes) -> "Names":
        agent = matched_agent(agents, behavior, shapes)
        return cls(agent, sensors_of(agent.behavior, shapes) or {}) if agent and agent.behavior else cls()

    @property
    def linted(self) -> Linted:
        return self.agent.linted if self.agent else Linted()

    @property
    def stale_if_resized(self) -> str:
        return self.linted.stale.replace(" Then record", " If you change Space Size, record")

    def rays(self, sensor: str) -> RaySensor | None:
        return self.sensors.get(sensor) if self.agent and "rays" not in self.agent.set_by_code else None

    def is_vector(self, sensor: str) -> bool:
        """Whether `CollectObservations` fills it."""
        return sensor in self.sensors and self.sensors[sensor] is None

    def count(self, sensor: str) -> int | None:
        """How many values the source adds to it."""
        return self.agent.observations.count if self.agent and self.is_vector(sensor) else None

    def observation(self, sensor: str, index: int) -> Observation | None:
        """The index may be in any frame of a stack."""
        if not (self.agent and self.agent.behavior and self.is_vector(sensor)):
            return None
        known, index = self.agent.observations.known, index % self.agent.behavior.space_size
        return known[index] if index < len(known) else None

    def location(self, sensor: str, index: int | None = None) -> Location | None:
        """Of one value, or else of what fills the sensor."""
        if rays := self.rays(sensor):
            return rays.location
        if index is not None:
            return known.location if (known := self.observation(sensor, index)) else None
        return self.agent.observations.location if self.agent and self.is_vector(sensor) else None

    def aside(self, sensor: str, indices: Sequence[int]) -> str:
        """To follow the indices in a sentence, as in " (`rb.velocity.x` and `.z`, Car.cs:42)". Add it with `+`."""
        if rays := self.rays(sensor):
            return _in_brackets([ray_value(rays, index) for index in indices], has_more=False)
        found = [self.observation(sensor, index) for index in indices]
        return aside(list(dict.fromkeys(filter(None, found))), has_more=not all(found))

    def read(self, kind: ActionKind, index: int) -> ActionRead | None:
        """An actuator's actions may come before the agent's own."""
        agent = self.agent
        return (
            agent.actions.read_of(kind, index)
            if agent and agent.behavior and not agent.behavior.has_actuators
            else None
        )

    def action_aside(self, kind: ActionKind, index: int) -> str:
        if not (read := self.read(kind, index)):
            return ""
        name = quoted(f"`{read.name}`, ") if read.name else ""
        return " (" + name + f"{read.location})"


NO_NAMES = Names()


def aside(observations: Sequence[Observation], has_more: bool = False) -> str:
    lines = itertools.groupby(observations, key=lambda each: each.location)
    return _in_brackets([_at(list(group), place) for place, group in lines], has_more)


def _at(observations: Sequence[Observation], place: Location) -> str:
    return quoted(f"{named(observations)}, ") + str(place) if observations[0].expression else str(place)


def _in_brackets(parts: Sequence[str], has_more: bool) -> str:
    more = "; and more" if has_more or len(parts) > MOST_PLACES else ""
    return " (" + joined("; ", parts[:MOST_PLACES]) + f"{more})" if parts else ""
