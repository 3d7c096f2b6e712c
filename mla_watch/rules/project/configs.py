"""The trainer configs that belong to a project, and whether one names its agents."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mla_watch.model.config.trainer_schema import SECTIONS
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.finding import Finding, Subject
from mla_watch.model.location import Location
from mla_watch.model.project.facts import Agent, Project
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.sources.config.yaml_file import Document, read_yaml

MOST_DEPTH, MOST_FILES, MOST_BYTES = 4, 200, 200_000
# Unity's own folders, which are large and hold no config.
UNITYS = {"Library", "Temp", "Logs", "obj", "Packages", "ProjectSettings", "UserSettings"}


def configs_in(*folders: Path) -> list[Document]:
    found = []
    paths = dict.fromkeys(Path(os.path.realpath(each)) for folder in folders for each in _yaml_files(folder))
    for path in itertools.islice(paths, MOST_FILES):
        with contextlib.suppress(MlaWatchError, OSError):
            if path.stat().st_size < MOST_BYTES and b"trainer" in path.read_bytes().replace(b"\0", b""):
                config = TrainerConfig((document := read_yaml(path)).data)
                # The trainer leaves a copy with every section in each run's folder.
                is_copy = "checkpoint_settings" in config.data and path.name == "configuration.yaml"
                found += [document] * (bool(_names(config) or config.section("default_settings")) and not is_copy)
    return found


def _yaml_files(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        is_deep = len(Path(folder).relative_to(top).parts) >= MOST_DEPTH
        # A virtual environment has many files, and none of the user's.
        is_closed = is_deep or "pyvenv.cfg" in names
        folders[:] = sorted(each for each in folders if not (is_closed or each in UNITYS or each.startswith(".")))
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith((".yaml", ".yml")))


def _names(config: TrainerConfig) -> list[str]:
    if config.is_old_format:
        return [name for name in config.data if name not in SECTIONS and name != "default"]
    return config.behavior_names


def _trained(project: Project) -> dict[str | None, list[Agent]]:
    """By scene. A finished scene is saved with no agent on Default, and any of them may be the next to train."""
    scenes: dict[str | None, list[Agent]] = {}
    for agent in project.agents:
        if agent.behavior:
            scenes.setdefault(agent.scene, []).append(agent)
    return scenes


def check_behavior_names(document: Document, project: Project) -> list[Finding]:
    """Silent if the config fits any scene, since it may be meant for that one."""
    config = TrainerConfig(document.data)
    if not (names := _names(config)) or any("name" in agent.set_by_code for agent in project.agents):
        return []
    missing: list[list[Agent]] = []
    for agents in _trained(project).values():
        without = [each for each in agents if each.behavior and each.behavior.name not in names]
        asking = [each for each in without if each.behavior and each.behavior.type == "Default"]
        if len(without) < len(agents) and (not asking or config.section("default_settings")):
            return []
        if agents[0].is_in_use:
            missing.insert(0 if len(without) < len(agents) else len(missing), asking or without)
    # An agent that could not be read may be the one that it names.
    if not missing or project.may_have_unread_agents:
        return []
    has_default = bool(config.section("default_settings") or config.section("default"))
    unused = [each for each in names if not any(a.behavior and a.behavior.name == each for a in project.agents)]
    found = {}
    for agent in missing[0]:
        name = agent.behavior.name if agent.behavior else ""
        effect = "It gets only the default settings." if has_default else "The trainer stops when that agent connects."
        fix = f"Rename `{unused[0]}` to `{name}` in the config." if len(unused) == 1 else f"Add `{name}` to the config."
        found[name] = Finding(
            "note" if has_default else "warning",
            f"The config has no section for `{name}`, the Behavior Name of {agent.class_name} "
            f"({agent.places.get('name')}). {effect}",
            fix,
            about=Subject("agent", name),
            location=Location(str(document.path), _line_of(document, (unused or names)[0])),
            rule="project-behavior-name",
        )
    return list(found.values())


def _line_of(document: Document, name: str) -> int:
    return document.line_of((name,) if TrainerConfig(document.data).is_old_format else ("behaviors", name))


def check_own_configs(project: Project, *folders: Path) -> list[Finding]:
    """With no config named: notes, and only if none of the project's fits."""
    found = [check_behavior_names(each, project) for each in configs_in(Path(project.root), *folders)]
    if not found or not all(found):
        return []
    return [replace(each, severity="note", location=_shown(each.location, project)) for each in found[0]]


def _shown(location: Location | None, project: Project) -> Location | None:
    return location and replace(location, path=Path(os.path.relpath(location.path, project.root)).as_posix())
