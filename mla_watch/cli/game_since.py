"""What has changed in the game since a run's last training, for `retry`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from mla_watch.launch.fingerprints import record_game
from mla_watch.launch.last_launch import LastLaunch
from mla_watch.runs.differences.project import ProjectChanges, project_changes
from mla_watch.runs.records.game import differences
from mla_watch.runs.records.project import read_project_record, record_project

from .reading_project import project_if_readable


@dataclass(frozen=True)
class GameSince:
    # None where it cannot be told. In the Editor, a scene can change unseen.
    has_changed: bool | None
    sentences: tuple[str, ...] = ()
    # None unless the project was read both then and now.
    edits: ProjectChanges | None = None


def game_since(
    run: Path, launch: LastLaunch, root: Path | None, scenes: Sequence[str], behaviors: Collection[str]
) -> GameSince:
    if launch.practice or not launch.record:
        return GameSince(False if launch.practice else None)
    edits = None
    if (stored := read_project_record(run, launch.record.started)) and (project := project_if_readable(root, scenes)):
        edits = project_changes(stored, record_project(project, 0), behaviors) if project.agents else None
    told = edits or ProjectChanges()
    found = told.sentences
    if then := launch.record.game:
        now = record_game(launch.options, root)
        if then.build and then.build == now.build:
            return GameSince(False, tuple(found), edits)
        found += differences(told.untold(then), told.untold(now))
    return GameSince(True if found else None, tuple(found), edits)
