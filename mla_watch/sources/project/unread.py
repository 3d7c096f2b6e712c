"""Which of the files that could not be read leave an agent unchecked."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from mla_watch.model.project.facts import Project
from mla_watch.sources.project.assets.project_settings import scenes_in_use

from .files import NOT_PARSED, ProjectFiles
from .in_use import scenes_named

REFERENCE = re.compile(rb"guid: ([0-9a-f]{32})")


def unread_in_use(project: Project, scenes: Sequence[str] = ()) -> list[str]:
    """`scenes` are those that the user named. A file of a scene that is not trained, or of a plugin, is left out."""
    if not project.unread or not project.agents_in_use:
        # With no agent to go by, any of them may be what hides it.
        return list(project.unread)
    files = ProjectFiles(Path(project.root))
    played = {agent.scene for agent in project.agents_in_use if agent.scene}
    needed = played | set(scenes_named(scenes, files) or scenes_in_use(files))
    needed.update(path for agent in project.agents_in_use for path in agent.scripts)
    needed.update(path for script in project.scripts if script.is_in_use for path in script.paths)
    # A script that was parsed in part still shows whether it is an agent's. A file that was not read at all does not.
    held = _held_by(played, files)
    unknown = {path for path, why in project.unread.items() if why != NOT_PARSED}
    needed.update(unknown & held)
    needed.update(_base_classes(unknown, held, files))
    return [path for path in project.unread if path in needed]


def _held_by(scenes: set[str], files: ProjectFiles) -> set[str]:
    """The scripts and prefabs that the scenes refer to, also through other prefabs."""
    by_guid = {files.guid_of(path): path for kind in (".cs", ".prefab") for path in files.ending_in(kind)}
    held: set[str] = set()
    waiting = list(scenes)
    while waiting:
        guids = {guid.decode() for guid in REFERENCE.findall(files.read(waiting.pop()))}
        new = {by_guid[guid] for guid in guids if guid in by_guid} - held
        held |= new
        waiting += [path for path in new if path.lower().endswith(".prefab")]
    return held


def _base_classes(unread: set[str], held: set[str], files: ProjectFiles) -> set[str]:
    """The unread scripts that are named as the base class of a held one."""
    scripts = set(files.ending_in(".cs"))
    if not (candidates := unread & scripts):
        return set()
    source = b"\n".join(files.read(path) for path in held & scripts).decode(errors="replace")
    bases = set(re.findall(r"\bclass\s+\w+\s*:\s*(?:\w+\.)*(\w+)", source))
    return {path for path in candidates if PurePosixPath(path).stem in bases}
