"""Whether a model still fits the agent that is to use it."""

from collections import Counter
from collections.abc import Sequence

from mla_watch.model.project.facts import Agent, Behavior, Project
from mla_watch.model.wording import plural

from .shapes import ModelShapes


def misfit(model: ModelShapes, name: str, project: Project, trained_in: Project | None, is_build: bool) -> str | None:
    """A warning, only if the model surely fits no agent with that Behavior Name.

    `trained_in` is the project as it was read when the model trained. A build may be older than that.
    """
    # An agent that could not be read may be the one.
    if project.may_have_unread_agents:
        return None
    earlier = _agents_named(name, trained_in) if trained_in else []
    saw_all = any(each.behavior and _takes_all(model, each.behavior) for each in earlier)
    found = [(agent, _differences(model, agent, saw_all)) for agent in _agents_named(name, project)]
    if not found or not all(differences for _, differences in found):
        return None
    agent, differences = found[0]
    # If the files said the same while the model trained, they are not what the game plays.
    if not is_build and any(_differences(model, each, saw_all) == differences for each in earlier):
        return None
    return (
        f"This model does not fit {agent.class_name}, as saved in {agent.places.get('space_size') or agent.scene}. "
        f"{' '.join(differences)} Set the agent back to what the model was trained with, or train again."
    )


def sensor_sizes(behavior: Behavior) -> list[tuple[int, str]]:
    """Each with where it comes from. Space Size 0 makes no sensor."""
    stack = f" times {behavior.stacked} Stacked Vectors" if behavior.stacked > 1 else ""
    vector = (behavior.space_size * behavior.stacked, f"Space Size {behavior.space_size}{stack}")
    return [vector] * bool(behavior.space_size) + [(ray.size * ray.stacks, ray.name) for ray in behavior.rays]


def _agents_named(name: str, project: Project) -> list[Agent]:
    agents = [each for each in project.agents if each.behavior and each.behavior.name == name]
    return [each for each in agents if each.is_in_use] or agents


def _takes_all(model: ModelShapes, behavior: Behavior) -> bool:
    sizes = [size for size, _ in sensor_sizes(behavior)]
    return sorted(model.observations) == sorted((size,) for size in ([sum(sizes)] if model.is_joined else sizes))


def _differences(model: ModelShapes, agent: Agent, saw_all_sensors: bool) -> list[str]:
    if not (behavior := agent.behavior) or "name" in agent.set_by_code:
        return []
    found = []
    knows_sensors = not behavior.has_other_sensors and not {"space_size", "rays"} & set(agent.set_by_code)
    # A camera or a buffer that the files do not show may be added by code.
    if knows_sensors and all(len(shape) == 1 and shape[0] for shape in model.observations):
        takes, sensors = [size for (size,) in model.observations], sensor_sizes(behavior)
        # An input that the files merely lack may come from a script, or from a package that is not known.
        may_be_unseen = not saw_all_sensors and Counter(size for size, _ in sensors) < Counter(takes)
        if not _takes_all(model, behavior) and not may_be_unseen:
            given = " + ".join(f"{size} ({source})" for size, source in sensors) or "none"
            taken = " + ".join(map(str, takes)) + (" observation" if takes == [1] else " observations")
            found.append(f"The model takes {taken}, and the agent gives {given}.")
    knows_actions = not behavior.has_actuators and "actions" not in agent.set_by_code
    if knows_actions and model.actions and model.actions != (has := (behavior.continuous, behavior.branches)):
        found.append(f"The model has {actions_text(*model.actions)}, and the agent has {actions_text(*has)}.")
    return found


def actions_text(continuous: int, branches: Sequence[int]) -> str:
    parts = [plural(continuous, "continuous action")] if continuous else []
    if branches:
        parts += [
            f"{plural(len(branches), 'discrete branch', 'discrete branches')} (size {', '.join(map(str, branches))})"
        ]
    return " and ".join(parts) or "none"
