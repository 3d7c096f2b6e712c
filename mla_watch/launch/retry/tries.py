"""The runs that are tries of one another."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mla_watch.launch.last_launch import last_launch
from mla_watch.model.config.behavior import flatten
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.differences.settings import pair_differences
from mla_watch.runs.records.launch import read_launches
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.system.files import children


def ancestors(run: Path) -> list[Path]:
    """The tries that led to this one, the nearest first."""
    found = [run.resolve()]
    while (parent := _parent(found[-1])) and parent not in found and _has_settings(parent):
        found.append(parent)
    return found[1:]


def tries_of(run: Path) -> list[Path]:
    """The retries of this run, the latest first."""
    tries = [other for other in children(run.parent) if _parent(other) == run.resolve()]
    return sorted(tries, key=lambda other: -read_launches(other)[-1].started)


def same_try(run: Path, config: TrainerConfig, behaviors: Sequence[str]) -> Path | None:
    """An earlier retry of this run that had these settings."""
    wanted = _learned(config, behaviors)
    for other in tries_of(run):
        if not pair_differences(_learned(last_launch(other).config, behaviors), wanted):
            return other
    return None


def free_run_id(run: Path) -> str:
    """The first of RUN-retry, RUN-retry2 and so on that is not beside the run yet."""
    stem = re.sub(r"-retry\d*$", "", run.name)
    names = itertools.chain([f"{stem}-retry"], (f"{stem}-retry{number}" for number in itertools.count(2)))
    return next(name for name in names if not os.path.lexists(run.parent / name))


def _learned(config: TrainerConfig, behaviors: Sequence[str]) -> dict[str, Any]:
    """The settings that a verdict can change, by dotted key."""
    settings = {"environment_parameters": config.section("environment_parameters")}
    for name in behaviors:
        settings |= flatten(config.behavior(name).values, f"{name}.")
    return settings


def _parent(run: Path) -> Path | None:
    """The run that this one tries again. Any launch may say it, as a later `--resume` does not say it again."""
    named = [launch.retry_of for launch in read_launches(run) if launch.retry_of]
    return (run / named[-1]).resolve() if named else None


def _has_settings(run: Path) -> bool:
    """Whether the config that the run was trained with can be read."""
    try:
        last_launch(run)
    except MlaWatchError:
        return False
    return True
