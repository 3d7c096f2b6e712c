"""An agent's observations and actions in the words of its own code."""

import itertools
from collections.abc import Sequence

from mla_watch.model.finding import Subject
from mla_watch.model.wording import number, plural, some_of

from .facts import ActionKind, Agent, Observation, RaySensor

MOST_NAMED = 4
MOST_RECORDINGS = 3


def named(observations: Sequence[Observation], most: int = MOST_NAMED) -> str:
    """Lists observations by their C# expressions, as in `rb.velocity`, or `transform.position.y` and `.z`.

    All of it is source, to be `quoted`.
    """
    names = shortened(observations)
    shown = [f"`{name}`" for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def shortened(observations: Sequence[Observation]) -> list[str]:
    """The C# expression of each observation, with the later parts of one vector cut to `.y` or `.z`."""
    names = []
    for _, vector in itertools.groupby(observations, key=lambda value: (value.location, _vector_of(value))):
        first, *rest = (value.expression for value in vector)
        names.append(first)
        names += [expression[-2:] if expression[-2:-1] == "." else expression for expression in rest]
    return names


def _vector_of(observation: Observation) -> str:
    """The observation's expression without a final `.x`, `.y`, `.z` or `.w`."""
    stem, _, axis = observation.expression.rpartition(".")
    if axis in ("x", "y", "z", "w"):
        return stem
    return observation.expression


def action_subject(kind: ActionKind, index: int) -> Subject:
    return Subject("action", f"{kind.capitalize()}Actions", index)


def action_slot(kind: ActionKind, index: int) -> str:
    """An action's place in its C# array, as in `ContinuousActions[1]`."""
    return str(action_subject(kind, index))


def action_name(agent: Agent, kind: ActionKind, index: int) -> str:
    """The name of the variable that the script reads this action into. Empty if that is not known."""
    read = agent.actions.read_of(kind, index)
    return read.name if read else ""


def actions_text(continuous: int, branches: Sequence[int]) -> str:
    """An action space in words, as in `2 continuous actions and 1 discrete branch (size 3)`."""
    kinds = []
    if continuous:
        kinds.append(plural(continuous, "continuous action"))
    if branches:
        sizes = ", ".join(map(str, branches))
        kinds.append(f"{plural(len(branches), 'discrete branch', 'discrete branches')} (size {sizes})")
    return " and ".join(kinds) or "none"


def record_again(recordings: Sequence[str], if_you: str = "") -> str:
    """A sentence that says to record these demonstrations again, to follow advice that changes an agent's shapes.

    It has a leading space, and is empty with no recordings. `if_you` is for advice with several ways, and names the one
    that changes the shapes, as in `lower it`.
    """
    if not recordings:
        return ""
    opening = f"If you {if_you}, record" if if_you else "Then record"
    they_have = "it has" if len(recordings) == 1 else "they have"
    return f" {opening} {some_of(recordings, MOST_RECORDINGS)} again, as {they_have} the old shape."


def ray_value(sensor: RaySensor, index: int) -> str:
    """What one value of a ray sensor means, as in `Wall, 35° left`. Every frame of a stack has the same layout."""
    ray, slot = divmod(index % sensor.size, len(sensor.tags) + 2)
    meaning = (*sensor.tags, "no hit", "distance")[slot] or "empty tag"
    angle = sensor.angles[ray]
    if not angle:
        return f"{meaning}, straight ahead"
    side = "left" if angle > 0 else "right"
    return f"{meaning}, {number(abs(angle))}° {side}"
