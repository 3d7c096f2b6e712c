"""Reads the Unity project for a step that can do without it."""

from collections.abc import Sequence
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.model.project.facts import Project
from mla_watch.system.debug_log import log_traceback

from .dialogue import Dialogue


def project_if_readable(root: Path | None, scenes: Sequence[str], dialogue: Dialogue) -> Project | None:
    """The Unity project at `root`, or None if there is no root or the reading fails."""
    if not root:
        return None
    try:
        # The parser takes a moment to load.
        from mla_watch.sources.project.reader import read_project

        with dialogue.working("Reading the Unity project"):
            return read_project(root, scenes)
    except MlaWatchError:
        # There is no such scene, which the launch says.
        return None
    except Exception:
        log_traceback("Reading the project")
        return None
