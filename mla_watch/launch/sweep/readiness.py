"""Whether a worker has all that a trial needs."""

import os
from importlib import metadata
from pathlib import Path

from mla_watch.launch.install.trainer import find_trainer
from mla_watch.launch.install.versions import NOT_INSTALLED, foreseen_failures, refuse_old_python, versions_of
from mla_watch.launch.practice import python_for_practice
from mla_watch.model.errors import MlaWatchError

BUILD_SUFFIXES = ("", ".exe", ".x86_64", ".x86", ".app")


def what_is_missing(trainer_name: str | None, game: str | None, version: str) -> str | None:
    """Called on every worker before the sweep starts: why it cannot run a trial. `game` is None for --practice."""
    own = metadata.version("mla-watch")
    if own != version:
        return f"It has mla-watch {own}, and this is {version}. Install the same on both."
    try:
        trainer = find_trainer(trainer_name)
        refuse_old_python(trainer)
        if game is None:
            python_for_practice(trainer)
    except MlaWatchError as error:
        return str(error)
    versions = versions_of(trainer)
    failures = foreseen_failures(versions)
    if not failures and versions and "mlagents" not in versions:
        failures = [NOT_INSTALLED]
    if failures:
        return f"{failures[0].cause} {failures[0].fix}"
    if game is not None and not any(os.path.exists(game + suffix) for suffix in BUILD_SUFFIXES):
        return f"The game {game} is not there, seen from {Path.cwd()}. Copy the build, or give a full path."
    return None
