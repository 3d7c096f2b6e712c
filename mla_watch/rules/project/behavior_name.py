"""Holds the sections of a trainer config against the Behavior Names of the project's agents."""

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.location import Location
from mla_watch.model.project.facts import Agent, Project
from mla_watch.model.project.parsed import ConfigOfProject

from .declaring import project_rule


@project_rule("project-behavior-name", said_once=True)
def behavior_name(config: ConfigOfProject) -> list[Finding]:
    """The config has no section for an agent of the scene.

    A section's name must equal the Behavior Name in Behavior Parameters. With `default_settings` it is a note.
    """
    project = config.project
    # An agent that could not be read, or that a script names, may be the one that the config is for.
    if project.may_have_unread_agents or any("name" in agent.set_by_code for agent in project.agents):
        return []
    if not config.sections:
        return []
    by_name = {agent.behavior_name: agent for agent in _agents_without_section(config)}
    return [_finding(agent, config) for agent in by_name.values()]


def _agents_without_section(config: ConfigOfProject) -> list[Agent]:
    """The agents that have no section in the config, from the scene that it is most likely for.

    Empty if the config fits any scene, as it may be for that one.
    """
    likeliest: list[Agent] = []
    for agents in _agents_by_scene(config.project):
        without = [agent for agent in agents if agent.behavior_name not in config.sections]
        asking = [agent for agent in without if agent.behavior and agent.behavior.type == "Default"]
        names_some = len(without) < len(agents)
        if names_some and (not asking or config.has_default_settings):
            return []
        if agents[0].is_in_use and (names_some or not likeliest):
            # A finished scene is saved with no agent on Default, and any of them may be the next to train.
            likeliest = asking or without
    return likeliest


def _agents_by_scene(project: Project) -> list[list[Agent]]:
    scenes: dict[str | None, list[Agent]] = {}
    for agent in project.agents:
        if agent.behavior:
            scenes.setdefault(agent.scene, []).append(agent)
    return list(scenes.values())


def _finding(agent: Agent, config: ConfigOfProject) -> Finding:
    """The finding that the config has no section for this agent. Only a note where it has default settings."""
    name = agent.behavior_name
    names_in_project = {other.behavior_name for other in config.project.agents if other.behavior}
    unused = [section for section in config.sections if section not in names_in_project]
    nearest_section = (unused or list(config.sections))[0]
    has_default = config.has_default_settings or config.has_old_default
    effect = "It gets only the default settings." if has_default else "The trainer stops when that agent connects."
    return Finding(
        "note" if has_default else "warning",
        f"The config has no section for `{name}`, the Behavior Name of {agent.class_name} "
        f"({agent.places.get('name')}). {effect}",
        f"Rename `{unused[0]}` to `{name}` in the config." if len(unused) == 1 else f"Add `{name}` to the config.",
        about=Subject("agent", name),
        location=Location(config.path, config.sections[nearest_section]),
    )
