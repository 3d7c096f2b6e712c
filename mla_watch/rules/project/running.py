"""Notes on each agent what `lint` says of it, as a run is later judged with no project at hand."""

from dataclasses import replace

from mla_watch.model.project.facts import Agent, AgentWarning, Linted, Project
from mla_watch.model.words import in_full
from mla_watch.rules.game.from_source import SOURCE_RULES

from .actions import unread_actions
from .lint import lint_project
from .space_size import stale_recordings


def with_lint(project: Project, warns: bool) -> Project:
    return replace(
        project, agents=tuple(replace(each, linted=_linted(each, project, warns)) for each in project.agents)
    )


def _linted(agent: Agent, project: Project, warns: bool) -> Linted:
    if not (behavior := agent.behavior):
        return Linted()
    tags = (tag for sensor in behavior.rays for tag in sensor.tags if tag)
    return Linted(
        _warnings(agent, project) if warns else (),
        () if behavior.has_actuators else tuple(unread_actions(agent)),
        () if project.tags is None else tuple(dict.fromkeys(tag for tag in tags if tag not in project.tags)),
        stale_recordings(agent, project),
    )


def _warnings(agent: Agent, project: Project) -> tuple[AgentWarning, ...]:
    """A script that is no agent bears on this one only if the scene has no other behavior."""
    beside = [each for each in project.agents if each.scene == agent.scene and each.behavior]
    others = {each.class_name for each in beside} - {agent.class_name}
    is_alone = len({each.behavior.name for each in beside if each.behavior}) == 1
    scripts = tuple(
        replace(each, is_in_use=True)
        for each in project.scripts
        if each.scene == agent.scene
        if each.class_name == agent.class_name or (is_alone and each.class_name not in others)
    )
    found = lint_project(replace(project, agents=(replace(agent, is_in_use=True),), scripts=scripts))
    return tuple(
        AgentWarning(each.rule, in_full(each.message), each.fix, each.about, each.location, str(each.message))
        for each in found
        if each.severity != "note" and each.rule in SOURCE_RULES
    )
