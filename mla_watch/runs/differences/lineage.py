"""The run that another came from, and what was changed on the way."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from mla_watch.runs.config_resolver import saved_config
from mla_watch.runs.records.launch import OWN_FOLDER, LaunchRecord, read_launches

from .between import Differences, differences_between
from .recorded import version_of_launch
from .version import RunVersion


@dataclass(frozen=True)
class Lineage:
    """A run's parent, by its run-id. `differences` is None where the parent's records are gone."""

    parent: str
    differences: Differences | None = None


def lineage_of(run: Path, behaviors: Collection[str]) -> Lineage | None:
    """The run's parent and what was changed from it, or None if it has no parent.

    The parent is the run that `retry` tried again, or else the one whose model this began from.
    """
    launches = read_launches(run)
    if not launches:
        return None
    first = launches[0]
    parent = _parent_of(run, first)
    if not parent:
        return None
    old = _version_at(parent, first.started, behaviors)
    if not old:
        return Lineage(parent.name)
    differences = differences_between(old, version_of_launch(run, first, behaviors))
    if first.practice:
        # The practice game's path is ours, and says nothing.
        differences = replace(
            differences, settings=tuple(found for found in differences.settings if found.name != "env_path")
        )
    return Lineage(parent.name, differences)


def _parent_of(run: Path, first: LaunchRecord) -> Path | None:
    if first.retry_of:
        return Path(os.path.normpath(run / first.retry_of))
    checkpoints = first.run_options.config.section("checkpoint_settings")
    began_from = first.initialize_from or checkpoints.get("initialize_from")
    if not began_from or not isinstance(began_from, str):
        return None
    # A best model is kept in our folder of its run.
    return run.parent / began_from.replace("\\", "/").partition(f"/{OWN_FOLDER}/")[0]


def _version_at(run: Path, time: float, behaviors: Collection[str]) -> RunVersion | None:
    """What a run had last trained with before `time`, if that is on file.

    It may have been resumed or replaced since.
    """
    launches = read_launches(run)
    if not launches:
        config = saved_config(run)
        return RunVersion(config=config, has_every_default=True) if config else None
    earlier = [launch for launch in launches if launch.started < time and launch.run_options.trains]
    return version_of_launch(run, earlier[-1], behaviors) if earlier else None
