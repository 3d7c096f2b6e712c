"""Builds the options of one call from its flags and `mla-watch.yaml`."""

import fnmatch
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mla_watch.model.config.watch_config import GOALS, WatchConfig, custom_ids, no_such_rule
from mla_watch.model.errors import MlaWatchError
from mla_watch.rules.catalog import all_rules

FILE_NAME = "mla-watch.yaml"


def read_watch_config(
    settings: Path | None = None,
    config: Path | None = None,
    goal: str | None = None,
    strict: bool = False,
    ignore: Iterable[str] = (),
    project: Path | None = None,
    scenes: Iterable[str] = (),
) -> WatchConfig:
    """Reads how the user wants runs judged, from these flags and `mla-watch.yaml`.

    The file is `settings`, else the one beside the trainer config, else the one in the current folder.
    """
    places = [config.parent / FILE_NAME, Path(FILE_NAME)] if config else [Path(FILE_NAME)]
    path = settings or next(filter(os.path.isfile, places), None)
    file = None
    if path:
        # Its models take a while to build, and most calls have no file.
        from mla_watch.sources.config.watch_config_file import read_watch_config_file

        rules = all_rules().values()
        reserved = [rule.id for rule in rules if rule.is_acted_on]
        file = read_watch_config_file(path, {rule.id: rule.limits for rule in rules}, reserved)
    if goal is not None and goal not in GOALS:
        raise MlaWatchError(f"The goal is {' or '.join(GOALS)}, not {goal!r}.")
    flags: dict[str, Any] = {
        "goal": goal,
        "strict": strict,
        "ignore": rules_named(ignore, file),
        "project": project and str(project.absolute()),
        "scenes": list(scenes),
    }
    return WatchConfig(file, {key: value for key, value in flags.items() if value})


def rules_named(patterns: Iterable[str], file: Mapping[str, Any] | None) -> list[str]:
    """The ids that globs and comma-separated lists stand for. `file` may declare rules of the user's own."""
    known = [*all_rules(), *custom_ids(file or {})]
    found = []
    for pattern in (part.strip() for text in patterns for part in text.split(",")):
        matches = fnmatch.filter(known, pattern)
        if not matches:
            raise MlaWatchError(no_such_rule(pattern, known))
        found += matches
    return found
