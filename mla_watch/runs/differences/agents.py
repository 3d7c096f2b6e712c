"""The saved settings in which the agents of two readings of a project differ."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mla_watch.model.project.facts import Agent
from mla_watch.sources.project.model_fit import actions_text

NUMBER = re.compile(r"-?\d{1,9}(\.\d+)?([eE][-+]?\d+)?")
# Each with its name in `Agent.set_by_code`.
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
    """The values are None for a text in the Inspector, which may be a secret."""

    owner: str
    name: str
    old: str | None
    new: str | None

    @property
    def sentence(self) -> str:
        return f"{self.owner}: {self.name} changed{'' if self.old is None else f' from {self.old} to {self.new}'}."

    @property
    def brief(self) -> str:
        return self.name if self.old is None else f"{self.name} {self.old} to {self.new}"


def setting_changes(old: Sequence[Agent], new: Sequence[Agent]) -> list[SettingChange]:
    """Of the classes that both have."""
    found: list[SettingChange] = []
    for name in dict.fromkeys(agent.class_name for agent in new):
        before, after = ([each for each in agents if each.class_name == name] for agents in (old, new))
        if not before:
            continue
        for one, other in _pairs(before, after):
            owner = name if len(before) == len(after) == 1 else f"{name} on {other.object_name}"
            found += _changes(owner, one, other)
        counts = [str(sum(each.copies for each in agents)) for agents in (before, after)]
        found += [SettingChange(name, "the number of agents", *counts)] * (counts[0] != counts[1])
    return list(dict.fromkeys(found))


def _pairs(before: Sequence[Agent], after: Sequence[Agent]) -> Iterator[tuple[Agent, Agent]]:
    """Copies that differ are kept apart, so a class may have several entries. Each goes with the most alike."""

    def distance(pair: tuple[Agent, Agent]) -> tuple[bool, bool, int]:
        one, other = pair
        return one.scene != other.scene, one.object_name != other.object_name, len(list(_changes("", one, other)))

    yield from (min(((one, other) for one in before), key=distance) for other in after)
    # An entry that is gone, while no agent is, has become like another.
    if len(before) > len(after) and sum(each.copies for each in before) == sum(each.copies for each in after):
        yield from (min(((one, other) for other in after), key=distance) for one in before)


def _changes(owner: str, old: Agent, new: Agent) -> Iterator[SettingChange]:
    before, after = _settings(old), _settings(new)
    for name, value in after.items():
        if before.get(name, value) != value:
            yield SettingChange(owner, name, before[name], value)
    # The fields are those of the first copy, which must be the same object.
    if old.object_name == new.object_name or old.copies == new.copies == 1:
        for path, value in new.fields.items():
            if (was := old.fields.get(path, value)) != value:
                name = path.replace(".Array.data", "").replace(".Array.size", " (length)")
                is_number = NUMBER.fullmatch(was) and NUMBER.fullmatch(value)
                yield SettingChange(owner, name, *((was, value) if is_number else (None, None)))


def _settings(agent: Agent) -> dict[str, str]:
    """By their names in the Inspector. What a script sets is left out, as the saved value says nothing."""
    if not (behavior := agent.behavior):
        return {}
    found: dict[str, object] = {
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
    for ray in () if "rays" in agent.set_by_code else behavior.rays:
        found |= {
            f"Detectable Tags of {ray.name}": f"[{', '.join(ray.tags)}]",
            f"Rays Per Direction of {ray.name}": ray.rays_per_direction,
            f"Max Ray Degrees of {ray.name}": f"{ray.max_degrees:g}",
            f"Stacked Raycasts of {ray.name}": ray.stacks,
            f"Alternating Ray Order of {ray.name}": "on" if ray.is_alternating else "off",
        }
    return {name: str(value) for name, value in found.items() if SETTABLE.get(name) not in agent.set_by_code}
