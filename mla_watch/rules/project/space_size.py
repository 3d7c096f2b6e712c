"""Holds Space Size against what `CollectObservations` adds."""

from mla_watch.model.finding import Finding
from mla_watch.model.project.facts import Agent, Behavior, Observations
from mla_watch.model.project.names import named, record_again
from mla_watch.model.severity import Severity
from mla_watch.model.wording import plural
from mla_watch.model.words import quoted

from .declaring import project_rule


@project_rule("project-space-size")
def space_size(agent: Agent) -> Finding | None:
    """Space Size differs from the number of values that `CollectObservations` adds.

    Unity drops the values that do not fit, so the agent never sees them. It fills spare room with zeros, which is a
    note. A Vector3 counts as 3, and a Quaternion as 4.
    """
    behavior = agent.behavior
    if not behavior or "space_size" in agent.set_by_code or _may_fit(agent.observations, behavior):
        return None
    size = behavior.space_size
    known = agent.observations.known
    count = agent.observations.count
    severity: Severity = "warning"
    location = agent.observations.location or agent.location
    fix = "Set Space Size to the number that it adds." if count is None else f"Set Space Size to {count}."
    if len(known) > size:
        location = known[size].location
        dropped = quoted(named(known[size:]), stand_in=f"the rest, from {location} on")
        effect = "Unity drops " + dropped + "." if size else "Unity then passes no sensor, and this line throws."
    elif count or behavior.has_sensor_components or behavior.type == "Heuristic Only":
        severity = "note"
        effect = f"Unity pads with {plural(size - len(known), 'zero')}, and warns in its Console."
    else:
        effect = "With no sensor either, the agent is blind."
        fix = "Add what it should see in `CollectObservations`."
    place = agent.places.get("space_size")
    return Finding(
        severity,
        f"{agent.class_name} adds {_how_many(agent.observations)}, but Space Size is {size} ({place}). " + effect,
        fix + record_again(agent.recordings),
        location=location,
        case=str(size),
    )


def _may_fit(observations: Observations, behavior: Behavior) -> bool:
    """Whether Space Size may be right for what the script adds, as far as that could be counted."""
    if observations.count is None:
        return len(observations.known) <= behavior.space_size
    # Space Size is 1 until someone changes it, which does no harm to an agent that has other sensors.
    if observations.count == 0 and behavior.space_size == 1 and behavior.has_sensor_components:
        return True
    return observations.count == behavior.space_size


def _how_many(observations: Observations) -> str:
    """Says how many observations the script adds, as in "8 observations" or "at least 3 observations"."""
    if not observations.known:
        return "no observations"
    counted = plural(len(observations.known), "observation")
    if observations.count is None:
        return f"at least {counted}"
    return counted
