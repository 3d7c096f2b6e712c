"""What differs between the Unity projects of two launches: scenes, settings, tags and lines of scripts."""

import difflib
import functools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from mla_watch.model.project.facts import Project
from mla_watch.runs.records.project import ProjectRecord, code_lines

from .agents import SettingChange, setting_changes
from .change import Change, Membership, change_of, membership_of


@dataclass(frozen=True)
class SourceLine:
    """A line of C# that came or went. `line` counts in the old script if it was removed, and else in the new."""

    path: str
    line: int
    change: Literal["removed", "added"]
    text: str


@dataclass(frozen=True)
class Retagging:
    """A scene or prefab in which other objects than before have these tags."""

    path: str
    tags: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ProjectChanges:
    """The edits between two readings of a project. It is false if there are none."""

    scenes: Change[frozenset[str]] | None
    agent_classes: Membership[str]
    # Those that observe or reward.
    scripts: Membership[str]
    settings: tuple[SettingChange, ...]
    # The project's list of tags. A sensor's Detectable Tags are among `settings`.
    tags: Membership[str]
    retagged: tuple[Retagging, ...]
    source: tuple[SourceLine, ...]
    # Scripts that changed, and whose text this computer does not have.
    unseen: tuple[str, ...]

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def edited_scripts(self) -> list[str]:
        """Their paths in the project. Those whose lines are known come first."""
        return list(dict.fromkeys([*(line.path for line in self.source), *self.unseen]))


class _Played:
    """The agents of a project that stand in some scenes, with the scripts that observe for them or reward them."""

    def __init__(self, project: Project, scenes: Collection[str]) -> None:
        self.agents = [agent for agent in project.agents if agent.scene in scenes]
        self.classes = {agent.class_name for agent in self.agents}
        self.scripts = {observed.location.path for agent in self.agents for observed in agent.observations.known}
        self.scripts |= {path for script in project.scripts if script.scene in scenes for path in script.paths}


def project_changes(old: ProjectRecord, new: ProjectRecord, behaviors: Collection[str]) -> ProjectChanges:
    """The edits in the scenes that have these behaviors. What only one of the two could read is no difference."""
    old_scenes = _scenes(old.project, behaviors)
    new_scenes = _scenes(new.project, behaviors)
    shared_scenes = old_scenes & new_scenes
    before = _Played(old.project, shared_scenes or old_scenes)
    after = _Played(new.project, shared_scenes or new_scenes)

    scenes = None
    classes: Membership[str] = Membership()
    scripts: Membership[str] = Membership()
    if old_scenes and new_scenes and old.project.unread.keys() == new.project.unread.keys():
        scenes = change_of(old_scenes, new_scenes)
        classes = membership_of(before.classes, after.classes)
        # Another agent brings other scripts, which would be no news.
        if not classes:
            scripts = membership_of(before.scripts, after.scripts)

    tags: Membership[str] = Membership()
    if old.project.tags is not None and new.project.tags is not None:
        tags = membership_of(old.project.tags, new.project.tags)

    paths = before.scripts | after.scripts
    readable = paths & old.sources.keys() & new.sources.keys()
    source: list[SourceLine] = []
    for path in sorted(readable):
        source += _changed_lines(path, old.sources[path], new.sources[path])
    return ProjectChanges(
        scenes=scenes,
        agent_classes=classes,
        scripts=scripts,
        settings=tuple(setting_changes(before.agents, after.agents)),
        tags=tags,
        retagged=tuple(dict.fromkeys(_retagged(old, new, shared_scenes))),
        source=tuple(source),
        unseen=_changed_by_hash(old, new, paths - readable),
    )


def _scenes(project: Project, behaviors: Collection[str]) -> frozenset[str]:
    """The scenes that have these behaviors. A script may set the name, and then any scene in use may be the one."""
    named = [agent for agent in project.agents if agent.behavior and agent.behavior.name in behaviors]
    agents = [agent for agent in named if agent.is_in_use] or named or project.agents_in_use
    return frozenset(agent.scene for agent in agents if agent.scene)


def _retagged(old: ProjectRecord, new: ProjectRecord, scenes: Collection[str]) -> Iterator[Retagging]:
    """The scenes and prefabs in which the objects that have some tag changed."""
    for scene in sorted(scenes):
        before = old.object_tags.get(scene, {})
        after = new.object_tags.get(scene, {})
        for path in sorted(before.keys() & after.keys()):
            tags = {tag for tag, _ in before[path].items() ^ after[path].items()}
            if tags:
                yield Retagging(path, tuple(sorted(tags)))


def _changed_by_hash(old: ProjectRecord, new: ProjectRecord, paths: set[str]) -> tuple[str, ...]:
    """Those of the scripts at `paths` whose hashes differ between two records.

    A run from another computer has only the hashes of its scripts.
    """
    if not (old.source_hashes or new.source_hashes):
        return ()
    before = old.hashes
    after = new.hashes
    return tuple(path for path in sorted(paths & before.keys() & after.keys()) if before[path] != after[path])


# Many runs are held against each other, and share a few versions of a script.
@functools.lru_cache(maxsize=512)
def _changed_lines(path: str, old: str, new: str) -> tuple[SourceLine, ...]:
    """The lines of code that differ in more than their spaces."""
    if old == new:
        return ()
    before = code_lines(old)
    after = code_lines(new)
    matcher = difflib.SequenceMatcher(
        a=["".join(text.split()) for _, text in before], b=["".join(text.split()) for _, text in after]
    )
    lines = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            lines += [SourceLine(path, number, "removed", text) for number, text in before[start:end]]
            lines += [SourceLine(path, number, "added", text) for number, text in after[new_start:new_end]]
    return tuple(lines)
