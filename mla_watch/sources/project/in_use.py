"""Which scenes are trained, and which were left behind."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.project.facts import Agent
from mla_watch.model.wording import did_you_mean
from mla_watch.sources.project.assets.project_settings import scenes_in_use

from .files import ProjectFiles

# Unity's own folders: for the scenes that the Editor saved at a crash, and for the examples that many projects import.
RECOVERY, EXAMPLES = "/_Recovery/", "/ML-Agents/Examples/"


def scenes_named(names: Sequence[str], files: ProjectFiles) -> list[str]:
    """A name is the end of a scene's path, with or without `.unity`, or a path from here."""
    known, found = [*files.ending_in(".unity"), *files.ending_in(".prefab")], []
    for name in names:
        typed = "/" + name.replace("\\", "/").removeprefix("./").casefold()
        matches = [path for path in known if f"/{path}".casefold().endswith((typed, f"{typed}.unity"))]
        if os.path.isfile(name):
            matches += [path for path in known if os.path.realpath(files.root / path) == os.path.realpath(name)]
        if not matches:
            stems = [PurePosixPath(path).stem for path in files.ending_in(".unity")]
            hint = did_you_mean(PurePosixPath(name).stem, stems) or f" It has: {', '.join(stems[:10]) or 'none'}."
            raise MlaWatchError(f"The project {files.root} has no scene {name!r}.{hint}")
        found += matches
    return found


def in_use(agents: Sequence[Agent], chosen: Sequence[str], files: ProjectFiles) -> set[str]:
    """The chosen ones; else those of the Editor and the build, if they have an agent; else all that look current."""
    places = {agent.scene for agent in agents if agent.scene}
    if chosen:
        return set(chosen)
    if listed := places & set(scenes_in_use(files)):
        return listed
    places = {each for each in places if RECOVERY not in each} or places
    places = {each for each in places if EXAMPLES not in each} or places
    scenes = {each for each in places if each.lower().endswith(".unity")}
    candidates = [agent for agent in agents if agent.scene in (scenes or places)]
    # A scene whose script has since changed to fit another scene is an old one.
    fitting = {agent.location for agent in candidates if _fits(agent)}
    current = {agent.scene for agent in candidates if _fits(agent) or agent.location not in fitting}
    return {each for each in current if each}


def _fits(agent: Agent) -> bool:
    return agent.behavior is not None and agent.behavior.space_size == agent.observations.count
