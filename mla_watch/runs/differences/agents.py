"""The saved settings in which the agents of two readings of a project differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mla_watch.model.project.facts import SAVED_NUMBER, Agent
from mla_watch.model.project.names import actions_text

from .settings import is_present, pair_differences

# What a script may set, each with its name in `Agent.set_by_code`.
SETTABLE = {
    "Behavior Name": "name",
    "Behavior Type": "type",
    "Space Size": "space_size",
    "actions": "actions",
    "Max Step": "max_step",
    "Team Id": "team",
}


@dataclass(frozen=True)
class SettingChange:
    """A value in an agent's Inspector that changed. The values are None for a text, which may be a secret."""

    owner: str
    name: str
    old: str | None
    new: str | None


def setting_changes(old: Sequence[Agent], new: Sequence[Agent]) -> list[SettingChange]:
    """What changed in the Inspector, for the classes of agent that both have."""
    changes: list[SettingChange] = []
    for class_name in dict.fromkeys(agent.class_name for agent in new):
        before = [agent for agent in old if agent.class_name == class_name]
        after = [agent for agent in new if agent.class_name == class_name]
        if not before:
            continue
        is_alone = len(before) == len(after) == 1
        for was, now in _pairs(before, after):
            owner = class_name if is_alone else f"{class_name} on {now.object_name}"
            changes += _changes(owner, was, now)
        if _count(before) != _count(after):
            changes.append(SettingChange(class_name, "the number of agents", str(_count(before)), str(_count(after))))
    return list(dict.fromkeys(changes))


def _count(agents: Sequence[Agent]) -> int:
    return sum(agent.copies for agent in agents)


def _pairs(before: Sequence[Agent], after: Sequence[Agent]) -> Iterator[tuple[Agent, Agent]]:
    """Pairs each agent with the most alike one of the other reading, as (old, new).

    Copies that differ are entries of their own.
    """
    for now in after:
        yield min(((was, now) for was in before), key=_distance)
    # An entry that is gone, while no agent is, has become like another.
    if len(before) > len(after) and _count(before) == _count(after):
        for was in before:
            yield min(((was, now) for now in after), key=_distance)


def _distance(pair: tuple[Agent, Agent]) -> tuple[bool, bool, int]:
    """How unlike two agents are, as a sort key: by scene, then by object, then by how many settings differ."""
    was, now = pair
    return was.scene != now.scene, was.object_name != now.object_name, len(list(_changes("", was, now)))


def _changes(owner: str, old: Agent, new: Agent) -> Iterator[SettingChange]:
    """The Inspector settings and script fields that differ between two readings of one agent."""
    for difference in pair_differences(_settings(old), _settings(new), is_present):
        yield SettingChange(owner, difference.key, difference.old, difference.new)
    # The fields are those of the first copy, which must be the same object.
    if old.object_name != new.object_name and not old.copies == new.copies == 1:
        return
    for difference in pair_differences(old.fields, new.fields, is_present):
        name = difference.key.replace(".Array.data", "").replace(".Array.size", " (length)")
        if SAVED_NUMBER.fullmatch(difference.old) and SAVED_NUMBER.fullmatch(difference.new):
            yield SettingChange(owner, name, difference.old, difference.new)
        else:
            yield SettingChange(owner, name, old=None, new=None)


def _settings(agent: Agent) -> dict[str, str]:
    """An agent's saved settings as text, by their names in the Inspector.

    What a script sets is left out, as the saved value says nothing.
    """
    behavior = agent.behavior
    if not behavior:
        return {}
    settings: dict[str, object] = {
        "Max Step": behavior.max_step,
        "Decision Period": behavior.decision_period or "none",
        "Behavior Name": behavior.name,
        "Behavior Type": behavior.type,
        "Space Size": behavior.space_size,
        "Stacked Vectors": behavior.stacked,
        "actions": actions_text(behavior.continuous, behavior.branches),
        "Team Id": ", ".join(map(str, agent.teams)),
        "ray sensors": ", ".join(ray.name for ray in behavior.rays) or "none",
    }
    if "rays" not in agent.set_by_code:
        for ray in behavior.rays:
            settings |= {
                f"Detectable Tags of {ray.name}": f"[{', '.join(ray.tags)}]",
                f"Rays Per Direction of {ray.name}": ray.rays_per_direction,
                f"Max Ray Degrees of {ray.name}": f"{ray.max_degrees:g}",
                f"Stacked Raycasts of {ray.name}": ray.stacks,
                f"Alternating Ray Order of {ray.name}": "on" if ray.is_alternating else "off",
            }
    return {name: str(value) for name, value in settings.items() if SETTABLE.get(name) not in agent.set_by_code}
