"""Finds the root of the user's Unity project."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path


def find_project(run: Path) -> Path | None:
    """The one around the current folder, else around the run, else just below the current folder.

    Of several below, it is the one that the Editor has open. None where that does not settle it.
    """
    below: list[Path] = []
    with contextlib.suppress(OSError):
        here = Path.cwd()
        if around := next(filter(_is_project, (here, *here.parents, *Path(os.path.realpath(run)).parents)), None):
            return around
        below = list(filter(_is_project, here.iterdir()))
    if len(below) > 1:
        below = [folder for folder in below if os.path.exists(folder / "Temp" / "UnityLockfile")]
    return below[0] if len(below) == 1 else None


def _is_project(folder: Path) -> bool:
    return os.path.isdir(folder / "ProjectSettings")
