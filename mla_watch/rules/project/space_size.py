"""Holds Space Size against what `CollectObservations` adds."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from mla_watch.model.finding import Finding, Severity, Subject
from mla_watch.model.project.facts import Agent, Project
from mla_watch.model.project.names import named
from mla_watch.model.wording import plural, some_of
from mla_watch.model.words import quoted
from mla_watch.sources.project.model_fit import sensor_sizes
from mla_watch.sources.project.shapes import recorded_shapes

MOST_RECORDINGS = 3


def check_space_size(agent: Agent, project: Project) -> Iterator[Finding]:
    if not (behavior := agent.behavior) or "space_size" in agent.set_by_code:
        return
    size, count, known = behavior.space_size, agent.observations.count, agent.observations.known
    has_sensors = bool(behavior.rays) or behavior.has_other_sensors
    # Space Size is 1 until someone changes it, which does no harm to an agent that has other sensors.
    if size == count or (count is None and len(known) <= size) or (count == 0 and size == 1 and has_sensors):
        return
    adds = f"{'at least ' * (count is None)}{plural(len(known), 'observation')}" if known else "no observations"
    seen = f"{agent.class_name} adds {adds}, but Space Size is {size} ({agent.places.get('space_size')})."
    fix = f"Set Space Size to {'the number that it adds' if count is None else count}."
    severity: Severity = "warning"
    location = agent.observations.location or agent.location
    if len(known) > size:
        location = known[size].location
        dropped = quoted(named(known[size:]), stand_in=f"the rest, from {location} on")
        effect = "Unity drops " + dropped + "." if size else "Unity then passes no sensor, and this line throws."
    elif count or has_sensors or behavior.type == "Heuristic Only":
        severity, effect = "note", f"Unity pads with {plural(size - len(known), 'zero')}, and warns in its Console."
    else:
        effect, fix = "With no sensor either, the agent is blind.", "Add what it should see in `CollectObservations`."
    yield Finding(
        severity,
        f"{seen} " + effect,
        f"{fix}{stale_recordings(agent, project)}",
        about=Subject("agent", agent.class_name),
        location=location,
        rule="project-space-size",
        case=str(size),
    )


def stale_recordings(agent: Agent, project: Project) -> str:
    """For advice that changes the agent's shapes: a sentence with a leading space, or nothing."""
    if not (names := recordings_of(agent, project)):
        return ""
    theirs = "it has" if len(names) == 1 else "they have"
    return f" Then record {some_of(names, MOST_RECORDINGS)} again, as {theirs} the old shape."


def recordings_of(agent: Agent, project: Project) -> list[str]:
    """The names of those that were made with the agent as it is saved now."""
    if not (behavior := agent.behavior):
        return []
    sizes = [size for size, _ in sensor_sizes(behavior) if size]
    read = ((path, recorded_shapes(Path(project.root, path))) for path in project.recordings)
    return [
        PurePosixPath(path).name
        for path, shapes in read
        if shapes and shapes.behavior == behavior.name and all((size,) in shapes.observations for size in sizes)
    ]
