"""The run that another came from, and what was changed on the way."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from mla_watch.runs.config_resolver import saved_config
from mla_watch.runs.records.game import differences
from mla_watch.runs.records.launch import OWN_FOLDER, LaunchRecord, read_launches
from mla_watch.runs.records.project import read_project_record
from mla_watch.sources.config.run_options import RunOptions

from .project import project_changes
from .settings import Difference, launch_differences


@dataclass(frozen=True)
class Lineage:
    """`parent` is a run-id. Where the parent's records are gone, no change is known."""

    parent: str
    settings: tuple[Difference, ...] = ()
    # A few words each.
    game: tuple[str, ...] = ()


def lineage_of(run: Path, behaviors: Collection[str]) -> Lineage | None:
    """The parent is the run that `retry` tried again, or else the one whose model this began from."""
    if not (launches := read_launches(run)):
        return None
    first = launches[0]
    config = RunOptions.recorded(first).config
    began_from = first.initialize_from or config.section("checkpoint_settings").get("initialize_from")
    if first.retry_of:
        parent = Path(os.path.normpath(run / first.retry_of))
    elif isinstance(began_from, str) and began_from:
        parent = run.parent / began_from.replace("\\", "/").partition(f"/{OWN_FOLDER}/")[0]
    else:
        return None
    every = read_launches(parent)
    # The parent may have been resumed or replaced since.
    earlier = [each for each in every if each.started < first.started and RunOptions.recorded(each).trains]
    if not (old := RunOptions.recorded(earlier[-1]).config if earlier else None if every else saved_config(parent)):
        return Lineage(parent.name)
    settings = launch_differences(old, config, shared_only=not earlier, is_practice=bool(first.practice))
    game = _game_briefs(parent, earlier[-1], run, first, behaviors) if earlier else []
    return Lineage(parent.name, tuple(settings), tuple(game))


def _game_briefs(
    parent: Path, old: LaunchRecord, run: Path, new: LaunchRecord, behaviors: Collection[str]
) -> list[str]:
    if old.practice != new.practice:
        return ["another game"]
    builds = [launch.game and launch.game.build for launch in (old, new)]
    if all(builds) and builds[0] == builds[1]:
        return []
    before, after = read_project_record(parent, old.started), read_project_record(run, new.started)
    if before and after and (edits := project_changes(before, after, behaviors)):
        return edits.briefs
    if all(builds):
        return ["a new build"]
    return ["other code"] if old.game and new.game and differences(old.game, new.game) else []
