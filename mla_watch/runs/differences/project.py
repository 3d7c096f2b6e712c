"""What differs between the Unity projects of two launches: scenes, settings and lines of scripts."""

import difflib
import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from mla_watch.model.project.facts import Project
from mla_watch.model.wording import plural, some_of
from mla_watch.runs.records.game import GameRecord
from mla_watch.runs.records.project import ProjectRecord, code_lines

from .agents import SettingChange, setting_changes

MOST_NUMBERS = 3


@dataclass(frozen=True)
class SourceLine:
    """`line` counts in the old script if it was removed, and else in the new."""

    path: str
    line: int
    change: Literal["removed", "added"]
    text: str


@dataclass(frozen=True)
class ProjectChanges:
    # Scenes, agents and scripts that came or went, a sentence each.
    members: tuple[str, ...] = ()
    settings: tuple[SettingChange, ...] = ()
    source: tuple[SourceLine, ...] = ()
    # A sentence each.
    tags: tuple[str, ...] = ()
    # Scripts that changed, and whose text this computer does not have.
    unseen: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.members or self.settings or self.source or self.tags or self.unseen)

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(line.path for line in self.source))

    @property
    def sentences(self) -> list[str]:
        """They hold no source text, so they can be shared."""
        scripts = (_script_sentence([line for line in self.source if line.path == path]) for path in self.paths)
        unseen = (f"{path} changed. Its lines are kept only on the computer that trained." for path in self.unseen)
        return [*self.members, *(each.sentence for each in self.settings), *self.tags, *scripts, *unseen]

    @property
    def briefs(self) -> list[str]:
        scripts = (f"{PurePosixPath(path).name} edited" for path in (*self.paths, *self.unseen))
        found = [*(each.brief for each in self.settings), *scripts, *["other agents or scripts"] * bool(self.members)]
        if self.tags:
            found.append("tags edited")
        return list(dict.fromkeys(found))

    def untold(self, game: GameRecord) -> GameRecord:
        """Without the scripts whose lines are told here. Its paths start at the repository, which may be higher."""
        told = tuple(f"/{path}" for path in (*self.paths, *self.unseen))
        kept = game.scripts and {path: mark for path, mark in game.scripts.items() if not f"/{path}".endswith(told)}
        return replace(game, scripts=kept)


def project_changes(old: ProjectRecord, new: ProjectRecord, behaviors: Collection[str]) -> ProjectChanges:
    """In the scenes that have these behaviors. What only one of the two could read is no difference."""
    scenes = _scenes(old.project, behaviors), _scenes(new.project, behaviors)
    shared = scenes[0] & scenes[1]
    agents, paths = [], []
    for project, own in zip((old.project, new.project), scenes, strict=True):
        agents.append([each for each in project.agents if each.scene in (shared or own)])
        helpers = {each.location.path for agent in agents[-1] for each in agent.observations.known}
        paths.append(
            helpers | {path for each in project.scripts if each.scene in (shared or own) for path in each.paths}
        )
    members = []
    if all(scenes) and old.project.unread.keys() == new.project.unread.keys():
        if scenes[0] != scenes[1]:
            members.append(f"The scenes in use changed from {_names(scenes[0])} to {_names(scenes[1])}.")
        classes = [{agent.class_name for agent in each} for each in agents]
        members += _came_and_went("agents", *classes)
        members += _came_and_went("scripts that observe or reward", *paths) if classes[0] == classes[1] else ()
    stored = sorted((paths[0] | paths[1]) & old.sources.keys() & new.sources.keys())
    source = (line for path in stored for line in _changed_lines(path, old.sources[path], new.sources[path]))
    unseen = []
    if old.source_hashes or new.source_hashes:
        before, after = old.hashes, new.hashes
        hashed = ((paths[0] | paths[1]) & before.keys() & after.keys()) - set(stored)
        unseen = [path for path in sorted(hashed) if before[path] != after[path]]
    return ProjectChanges(
        members=tuple(members),
        settings=tuple(setting_changes(*agents)),
        source=tuple(source),
        tags=tuple(dict.fromkeys(_tag_changes(old, new, shared))),
        unseen=tuple(unseen),
    )


def _tag_changes(old: ProjectRecord, new: ProjectRecord, scenes: Collection[str]) -> Iterator[str]:
    """In the list of tags, and on objects. A sensor's Detectable Tags are among its settings."""
    if old.project.tags is not None and new.project.tags is not None:
        if added := set(new.project.tags) - set(old.project.tags):
            yield f"The project's tags now include {', '.join(sorted(added))}."
        if gone := set(old.project.tags) - set(new.project.tags):
            yield f"The project's tags no longer include {', '.join(sorted(gone))}."
    for scene in sorted(scenes):
        before, after = old.object_tags.get(scene, {}), new.object_tags.get(scene, {})
        for path in sorted(before.keys() & after.keys()):
            if tags := sorted({tag for tag, _ in before[path].items() ^ after[path].items()}):
                yield f"The objects tagged {some_of(tags, MOST_NUMBERS)} changed in {path}."


def _scenes(project: Project, behaviors: Collection[str]) -> set[str]:
    """A script may set the name, and then any scene in use may be the one."""
    named = [each for each in project.agents if each.behavior and each.behavior.name in behaviors]
    agents = [each for each in named if each.is_in_use] or named or project.agents_in_use
    return {each.scene for each in agents if each.scene}


def _came_and_went(what: str, before: set[str], after: set[str]) -> Iterator[str]:
    if added := after - before:
        yield f"The {what} now include {_names(added)}."
    if gone := before - after:
        yield f"The {what} no longer include {_names(gone)}."


def _names(paths: Collection[str]) -> str:
    return ", ".join(sorted(PurePosixPath(path).name for path in paths))


# Many runs are held against each other, and share a few versions of a script.
@functools.lru_cache(maxsize=512)
def _changed_lines(path: str, old: str, new: str) -> tuple[SourceLine, ...]:
    if old == new:
        return ()
    before, after = code_lines(old), code_lines(new)
    was, now = (["".join(text.split()) for _, text in each] for each in (before, after))
    matcher = difflib.SequenceMatcher(None, was, now)
    found = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            found += [SourceLine(path, number, "removed", text) for number, text in before[start:end]]
            found += [SourceLine(path, number, "added", text) for number, text in after[new_start:new_end]]
    return tuple(found)


def _script_sentence(lines: Sequence[SourceLine]) -> str:
    if not (numbers := [str(each.line) for each in lines if each.change == "added"]):
        return f"{lines[0].path} lost {plural(len(lines), 'line')}."
    return f"{lines[0].path} changed in line{'s' * (len(numbers) > 1)} {some_of(numbers, MOST_NUMBERS)}."
