"""Joins an inspection to the agent of the Unity project that it measured."""

from collections.abc import Iterable

from mla_watch.model.logs.inspection import Inspection
from mla_watch.model.project.facts import Agent
from mla_watch.model.project.running import NO_NAMES, Names


def names_for(agents: Iterable[Agent], behavior: str, inspection: Inspection) -> Names:
    """A value where the source adds none shows that other code is being played."""
    names = Names.of(agents, behavior, inspection.shapes)
    for sensor in inspection.sensors:
        if (count := names.count(sensor.name)) is not None and any((*sensor.low[count:], *sensor.high[count:])):
            return NO_NAMES
    return names
