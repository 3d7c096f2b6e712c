"""The names of a running behavior's observations and actions. With no agent matched, all of them are empty."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mla_watch.model.location import Location
from mla_watch.model.words import joined, quoted

from .facts import ActionKind, ActionRead, Agent, Linted, Observation, RaySensor
from .matching import Sensors, Shapes, matched_agent, sensors_of
from .names import named, ray_value, record_again

MOST_PLACES = 3


@dataclass(frozen=True)
class Names:
    """Puts the agent's own words, and their lines, to the indexes that the trainer knows."""

    agent: Agent | None = None
    sensors: Sensors = field(default_factory=dict)

    @classmethod
    def of(cls, agents: Iterable[Agent], behavior: str, shapes: Shapes) -> "Names":
        """The names from the agent that has this Behavior Name and these shapes. Empty if no one agent matches."""
        agent = matched_agent(agents, behavior, shapes)
        if not agent or not agent.behavior:
            return cls()
        return cls(agent, sensors_of(agent.behavior, shapes) or {})

    @property
    def linted(self) -> Linted:
        """What `lint` found of the matched agent. Empty with no agent."""
        return self.agent.linted if self.agent else Linted()

    def record_again(self, if_you: str = "") -> str:
        """A sentence that says to record the agent's demonstrations again, if it has any. See `names.record_again`."""
        if not self.agent:
            return ""
        return record_again(self.agent.recordings, if_you)

    def rays(self, sensor: str) -> RaySensor | None:
        """The saved settings of the sensor with this name, if it is a ray sensor and no script changes them."""
        if not self.agent or "rays" in self.agent.set_by_code:
            return None
        return self.sensors.get(sensor)

    def is_vector(self, sensor: str) -> bool:
        """Whether this is the vector sensor, which `CollectObservations` fills."""
        return sensor in self.sensors and self.sensors[sensor] is None

    def count(self, sensor: str) -> int | None:
        """How many values `CollectObservations` adds to this sensor. None for other sensors, or if it is unknown."""
        if self.agent and self.is_vector(sensor):
            return self.agent.observations.count
        return None

    def observation(self, sensor: str, index: int) -> Observation | None:
        """What the source adds at this index, which may be in any frame of a stack."""
        if not (self.agent and self.agent.behavior and self.is_vector(sensor)):
            return None
        known = self.agent.observations.known
        in_frame = index % self.agent.behavior.space_size
        return known[in_frame] if in_frame < len(known) else None

    def location(self, sensor: str, index: int | None = None) -> Location | None:
        """The place in the project that gives the value at `index`, or with no index, that fills the sensor."""
        rays = self.rays(sensor)
        if rays:
            return rays.location
        if index is not None:
            observation = self.observation(sensor, index)
            return observation.location if observation else None
        if self.agent and self.is_vector(sensor):
            return self.agent.observations.location
        return None

    def aside(self, sensor: str, indices: Sequence[int]) -> str:
        """Names these values of a sensor in brackets, as in " (`rb.velocity.x` and `.z`, Car.cs:42)".

        It follows the indices in a sentence. Add it with `+`.
        """
        rays = self.rays(sensor)
        if rays:
            return _in_brackets([ray_value(rays, index) for index in indices], has_more=False)
        observations = [self.observation(sensor, index) for index in indices]
        known = list(dict.fromkeys(filter(None, observations)))
        return aside(known, has_more=not all(observations))

    def read(self, kind: ActionKind, index: int) -> ActionRead | None:
        """Where the script reads this action. That is unknown beside an actuator, whose actions may come first."""
        if not self.agent or not self.agent.behavior or self.agent.behavior.has_actuators:
            return None
        return self.agent.actions.read_of(kind, index)

    def action_aside(self, kind: ActionKind, index: int) -> str:
        """Names an action's variable and line in brackets, as in " (`throttle`, Car.cs:50)".

        It follows the action in a sentence. Add it with `+`.
        """
        read = self.read(kind, index)
        if not read:
            return ""
        name = quoted(f"`{read.name}`, ") if read.name else ""
        return " (" + name + f"{read.location})"


NO_NAMES = Names()


def aside(observations: Sequence[Observation], has_more: bool = False) -> str:
    """The expressions and lines of these observations, in brackets."""
    lines = itertools.groupby(observations, key=lambda observation: observation.location)
    return _in_brackets([_at(list(group), place) for place, group in lines], has_more)


def _at(observations: Sequence[Observation], place: Location) -> str:
    """The expressions of the observations on one line, followed by that line's place."""
    if observations[0].expression:
        return quoted(f"{named(observations)}, ") + str(place)
    return str(place)


def _in_brackets(parts: Sequence[str], has_more: bool) -> str:
    """The first few parts in brackets after a space, with "and more" if any are left out. Empty with none."""
    more = "; and more" if has_more or len(parts) > MOST_PLACES else ""
    if not parts:
        return ""
    return " (" + joined("; ", parts[:MOST_PLACES]) + f"{more})"
