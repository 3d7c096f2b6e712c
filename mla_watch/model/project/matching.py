"""Tells which agent of a project is the one that runs. Saved files may be older or newer than what is played."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from .facts import Agent, Behavior, RaySensor

# What we call the sensors of a package that sends no names.
UNNAMED = re.compile(r"sensor \d+")

# By the name that is sent. None stands for the sensor of `CollectObservations`.
Sensors = Mapping[str, RaySensor | None]


@dataclass(frozen=True)
class Shapes:
    """What the trainer is sent for one behavior."""

    sensors: dict[str, tuple[int, ...]]
    continuous: int
    branches: tuple[int, ...]


def matched_agent(agents: Iterable[Agent], behavior: str, shapes: Shapes) -> Agent | None:
    """The agent with this Behavior Name and these shapes. None if there is none, or two that differ.

    Of several scenes that have it, one in use stands for all, with only the warnings that they share.
    """
    fitting = [each for each in agents if each.behavior and sensors_of(each.behavior, shapes) is not None]
    named = [each for each in fitting if each.behavior and each.behavior.name == behavior]
    # A script may give any name.
    rivals = [*named, *(each for each in fitting if "name" in each.set_by_code)]
    if not named or len(set(map(_essence, rivals))) > 1:
        return None
    first = max(named, key=lambda each: each.is_in_use)
    shared = set.intersection(*({(w.rule, w.subject) for w in each.linted.warnings} for each in rivals))
    warnings = tuple(each for each in first.linted.warnings if (each.rule, each.subject) in shared)
    unread = tuple(slot for slot in first.linted.unread if all(slot in each.linted.unread for each in rivals))
    return replace(first, linted=replace(first.linted, warnings=warnings, unread=unread))


def _essence(agent: Agent) -> object:
    """All that names are taken from."""
    rays = frozenset((each.name, each.tags, *each.angles) for each in agent.behavior.rays) if agent.behavior else None
    return agent.location, agent.observations, agent.actions.reads, rays


def sensors_of(behavior: Behavior, shapes: Shapes) -> Sensors | None:
    """Those that can be told apart. None if the shapes disagree."""
    if not _actions_agree(behavior, shapes):
        return None
    own: list[tuple[str, int, int, RaySensor | None]] = [(r.name, r.size, r.stacks, r) for r in behavior.rays]
    if behavior.space_size:
        own.append((f"VectorSensor_size{behavior.space_size}", behavior.space_size, behavior.stacked, None))
    if len(shapes.sensors) < len(own) or (len(shapes.sensors) > len(own) and not behavior.has_other_sensors):
        return None
    found = {}
    for name, size, stacks, rays in own:
        sent = f"StackingSensor_size{stacks}_{name}" if stacks > 1 else name
        alike = [each for each, shape in shapes.sensors.items() if shape == (size * stacks,)]
        if not (same := [each for each in alike if each == sent or UNNAMED.fullmatch(each)]):
            return None
        if len(same) == 1:
            found[same[0]] = rays
    return found


def _actions_agree(behavior: Behavior, shapes: Shapes) -> bool:
    if behavior.has_actuators:
        return shapes.continuous >= behavior.continuous and len(shapes.branches) >= len(behavior.branches)
    return (shapes.continuous, shapes.branches) == (behavior.continuous, behavior.branches)
