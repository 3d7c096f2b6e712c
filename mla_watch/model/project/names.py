"""An agent's observations and actions in the words of its own code."""

import itertools
from collections.abc import Sequence

from mla_watch.model.finding import Subject
from mla_watch.model.wording import number

from .facts import ActionKind, Agent, Observation, RaySensor

MOST_NAMED = 4


def named(observations: Sequence[Observation], most: int = MOST_NAMED) -> str:
    """As in `rb.velocity`, or `transform.position.y` and `.z`. All of it is source, to be `quoted`."""
    names = list(shortened(observations))
    shown = [f"`{each}`" for each in names[:most]] + ([f"{len(names) - most:,} more"] if len(names) > most else [])
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def shortened(observations: Sequence[Observation]) -> list[str]:
    """The parts of one vector do not repeat its name."""
    names = []
    for _, group in itertools.groupby(observations, key=lambda each: (each.location, _vector_of(each))):
        first, *rest = (each.expression for each in group)
        names += [first, *(each[-2:] if each[-2:-1] == "." else each for each in rest)]
    return names


def _vector_of(observation: Observation) -> str:
    stem, _, axis = observation.expression.rpartition(".")
    return stem if axis in ("x", "y", "z", "w") else observation.expression


def action_subject(kind: ActionKind, index: int) -> Subject:
    return Subject("action", f"{kind.capitalize()}Actions", index)


def action_slot(kind: ActionKind, index: int) -> str:
    return str(action_subject(kind, index))


def action_name(agent: Agent, kind: ActionKind, index: int) -> str:
    """What it is read into. Empty if that is not known."""
    return read.name if (read := agent.actions.read_of(kind, index)) else ""


def ray_value(sensor: RaySensor, index: int) -> str:
    """As in `Wall, 35° left`. Of a stack, every frame has the same layout."""
    ray, slot = divmod(index % sensor.size, len(sensor.tags) + 2)
    angle = sensor.angles[ray]
    direction = f"{number(abs(angle))}° {'left' if angle > 0 else 'right'}" if angle else "straight ahead"
    return f"{(*sensor.tags, 'no hit', 'distance')[slot] or 'empty tag'}, {direction}"
