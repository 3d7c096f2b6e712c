"""A project's agents, with what each sees and does."""

import itertools
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from rich.text import Text

from mla_watch.model.finding import Finding
from mla_watch.model.location import Location
from mla_watch.model.project.facts import Agent, Observation, Project
from mla_watch.model.project.names import action_name, action_slot, shortened
from mla_watch.model.wording import number, plural, some_of
from mla_watch.views.console.terminal import Terminal, plain, prose

from .problems import show_problems

MOST_ROWS, MOST_IN_ROW, MOST_LISTED = 20, 4, 5
NAME_COLUMNS = 44


def show_project(terminal: Terminal, project: Project, problems: Sequence[Finding], is_complete: bool = True) -> None:
    _show_agents(terminal, project)
    notes = [each for each in problems if each.severity == "note"]
    show_problems(terminal, [*(each for each in problems if each not in notes), *notes[:MOST_LISTED]])
    if len(notes) > MOST_LISTED:
        terminal.say(prose(f"`--json` lists {plural(len(notes) - MOST_LISTED, 'more note')}.", "dim"))
    if is_complete and not problems:
        terminal.say("No problems found in what was read." if project.unread else "No problems found.")


def _show_agents(terminal: Terminal, project: Project) -> None:
    version = f", with ML-Agents {project.package_version}" if project.package_version else ""
    terminal.verbatim(f"Unity project {project.root}{version}")
    # With no scene to go by, the scripts alone are shown.
    shown = project.agents_in_use or [each for each in project.agents if not each.scene]
    alike: dict[object, list[Agent]] = {}
    for agent in shown:
        shape = agent.behavior and (agent.behavior.name, agent.behavior.space_size, tuple(agent.behavior.actions))
        alike.setdefault((agent.location, agent.observations, shape), []).append(agent)
    for agents in alike.values():
        _show_agent(terminal, agents)
    if not project.agents and not project.unread:
        terminal.say("No class in it derives from Agent.")
    terminal.say("")
    if others := sorted({each.scene for each in project.agents if each.scene and not each.is_in_use}):
        names = some_of([PurePosixPath(each).name for each in others], MOST_LISTED)
        terminal.say(prose(f"Not in use, and judged only in notes: {names}. `--scene NAME` chooses one.", "dim"))
    if loose := [each.class_name for each in project.agents if not each.scene and each not in shown]:
        terminal.say(plain(f"On no active object of a scene or prefab: {some_of(loose, MOST_LISTED)}.", "dim"))
    for path, why in itertools.islice(project.unread.items(), MOST_LISTED):
        terminal.say(plain(f"Not read: {path} {why}.", "dim"))
    if len(project.unread) > MOST_LISTED:
        terminal.say(plain(f"Not read: {plural(len(project.unread) - MOST_LISTED, 'more file')}.", "dim"))


def _show_agent(terminal: Terminal, agents: Sequence[Agent]) -> None:
    agent, behavior = agents[0], agents[0].behavior
    terminal.say("")
    terminal.say(Text.assemble(plain(agent.class_name, "bold"), plain(f"  {agent.location.path}", "dim")))
    if behavior:
        scenes = some_of(list(dict.fromkeys(PurePosixPath(each.scene or "").name for each in agents)), MOST_LISTED)
        copies = plural(sum(each.copies for each in agents), "agent")
        types = "".join(sorted({f", {a.behavior.type}" for a in agents if a.behavior and a.behavior.type != "Default"}))
        terminal.say(plain(f"Behavior Name {behavior.name}: {copies} in {scenes}{types}"), indent=2)
    count, known = agent.observations.count, agent.observations.known
    counted = plural(count, "observation") if count is not None else "Observations not counted"
    if count is None and (stopped := agent.observations.location):
        counted += f" past {_place(stopped, agent)}"
    stacked = f", stacked {behavior.stacked} times" if behavior and behavior.stacked > 1 else ""
    terminal.say(plain(counted + (f", Space Size {behavior.space_size}{stacked}" if behavior else "")), indent=2)
    _show_rows(terminal, _observation_rows(known, agent))
    for sensor in behavior.rays if behavior else ():
        rays, tags = plural(len(sensor.angles), "ray"), ", ".join(filter(None, sensor.tags)) or "distance only"
        terminal.say(plain(f"{sensor.name}: {rays}, up to {number(sensor.max_degrees)}° each way: {tags}"), indent=2)
    if rows := _action_rows(agent):
        terminal.say(plain(plural(len(rows), "action")), indent=2)
        _show_rows(terminal, rows)


def _observation_rows(known: Sequence[Observation], agent: Agent) -> list[tuple[str, str, str]]:
    rows = []
    for location, group in itertools.groupby(enumerate(known), key=lambda pair: pair[1].location):
        indexes, observations = zip(*group, strict=True)
        span = f"{indexes[0]}" + (f"-{indexes[-1]}" * (len(indexes) > 1))
        names = shortened(observations)
        names = names if len(names) <= MOST_IN_ROW else [names[0], "...", observations[-1].expression]
        rows.append((span, (" " if names[-1].startswith(".") else ", ").join(names), _place(location, agent)))
    return rows


def _action_rows(agent: Agent) -> list[tuple[str, str, str]]:
    behavior, rows = agent.behavior, []
    for kind, index in behavior.actions if behavior else sorted({(a.kind, a.index) for a in agent.actions.reads}):
        choices = plural(behavior.branches[index], "choice") if behavior and kind == "discrete" else ""
        read = agent.actions.read_of(kind, index)
        name = action_name(agent, kind, index) or ("never read" if agent.actions.is_complete and not read else "")
        about = ", ".join(filter(None, [name, choices]))
        rows.append((action_slot(kind, index), about, _place(read.location, agent) if read else ""))
    return rows


def _place(location: Location, agent: Agent) -> str:
    is_own = location.path == agent.location.path
    return f"line {location.line}" if is_own else f"{PurePosixPath(location.path).name}:{location.line}"


def _show_rows(terminal: Terminal, rows: Sequence[tuple[str, str, str]]) -> None:
    leads, names = (max((len(row[side]) for row in rows[:MOST_ROWS]), default=0) for side in (0, 1))
    for lead, name, place in rows[:MOST_ROWS]:
        padded = name.ljust(min(names, NAME_COLUMNS)) + "  " if place else name
        terminal.hanging(plain(f"{lead:{leads}}  "), Text.assemble(plain(padded), plain(place, "dim")), indent=4)
    if len(rows) > MOST_ROWS:
        terminal.say(prose(f"and {len(rows) - MOST_ROWS} more lines, which `--json` lists", "dim"), indent=4)


def agents_as_data(project: Project) -> list[dict[str, Any]]:
    """Those in use come first."""
    return [_as_data(agent) for agent in sorted(project.agents, key=lambda agent: not agent.is_in_use)]


def _as_data(agent: Agent) -> dict[str, Any]:
    behavior = agent.behavior
    return {
        "class": agent.class_name,
        "script": agent.location.path,
        "behavior": behavior and behavior.name,
        "scene": agent.scene,
        "in_use": agent.is_in_use,
        "space_size": behavior and behavior.space_size,
        "observation_count": agent.observations.count,
        "observations": [
            {"index": index, "expression": each.expression, "script": each.location.path, "line": each.location.line}
            for index, each in enumerate(agent.observations.known)
        ],
        "actions": [
            {"kind": kind, "index": index, "name": action_name(agent, kind, index) or None}
            for kind, index in (behavior.actions if behavior else ())
        ],
    }
