"""Reads the Unity project for a command that can do without it."""

from collections.abc import Sequence
from pathlib import Path

from mla_watch.debug_log import log_traceback
from mla_watch.errors import MlaWatchError
from mla_watch.unity_project.facts import Project

from .progress import working


def project_if_readable(root: Path | None, scenes: Sequence[str]) -> Project | None:
    if not root:
        return None
    try:
        # The parser takes a moment to load.
        from mla_watch.unity_project.reader import read_project

        with working("Reading the Unity project"):
            return read_project(root, scenes)
    except MlaWatchError:
        # There is no such scene, which the launch says.
        return None
    except Exception:
        log_traceback("Reading the project")
        return None
