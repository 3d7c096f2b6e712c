"""Finds the root of the user's Unity project."""

import os
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.system.files import children

# Public projects keep their results up to this many folders above the project.
DEPTH = 2
# A folder with more in it is no repository of a game, and would take long to search.
MOST_FOLDERS = 200


def is_project(folder: Path) -> bool:
    return os.path.isdir(folder / "ProjectSettings")


def has_scripts(folder: Path) -> bool:
    """Whether a folder has C# scripts under `Assets`.

    Some repositories keep only `Assets`. Other folders have that name too, so this is not used to search.
    """
    return any((folder / "Assets").rglob("*.cs"))


def project_at(folder: Path) -> Path:
    """The root of the project that the user means by a folder. Raises MlaWatchError if there is none, or several.

    The folder may be the project, a folder in it, or one that has a single project below it.
    """
    if not os.path.isdir(folder):
        raise MlaWatchError(f"The project {folder} is not a folder. Give the one that holds `Assets`.")
    around = _around(folder)
    if around:
        return around
    below = projects_below(folder)
    only = _only(below)
    if only:
        return only
    if below:
        raise MlaWatchError(f"{folder} holds several Unity projects. Give one of: {', '.join(map(str, below))}.")
    if has_scripts(folder):
        return Path(os.path.realpath(folder))
    raise MlaWatchError(f"{folder} is no Unity project. Give the folder that holds `Assets` and `ProjectSettings`.")


def find_project(*near: Path | None, named: str | None = None) -> Path | None:
    """The root of the user's Unity project, or None if no single one is found.

    It is the named one; else the one around the current folder or one of the paths; else the one just below the current
    folder, or in their repositories.
    """
    if named:
        return project_at(Path(named))
    starts = [Path(os.path.realpath(path)) for path in (Path(), *near) if path]
    for start in starts:
        around = _around(start)
        if around:
            return around
    repositories = filter(None, map(_repository_of, starts))
    for top in dict.fromkeys([starts[0], *repositories]):
        below = projects_below(top)
        if below:
            return _only(below)
    return None


def projects_below(folder: Path) -> list[Path]:
    """The projects at the first level below a folder that has any."""
    level = [folder]
    for _ in range(DEPTH):
        level = [child for parent in level for child in _folders_in(parent)][: MOST_FOLDERS * 10]
        projects = list(filter(is_project, level))
        if projects:
            return projects
    return []


def _folders_in(folder: Path) -> list[Path]:
    """The subfolders to search: those not hidden, and none of a folder with too many entries."""
    inside = children(folder)
    if len(inside) > MOST_FOLDERS:
        return []
    return [path for path in inside if not path.name.startswith(".") and os.path.isdir(path)]


def _only(projects: list[Path]) -> Path | None:
    """The project that must be meant: the only one, or of several the one that the Editor has open. Else None."""
    if len(projects) > 1:
        projects = [root for root in projects if os.path.exists(root / "Temp" / "UnityLockfile")]
    if len(projects) == 1:
        return Path(os.path.realpath(projects[0]))
    return None


def _around(path: Path) -> Path | None:
    """The root of the project that a path is in, if any."""
    path = Path(os.path.realpath(path))
    return next(filter(is_project, (path, *path.parents)), None)


def _repository_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.exists(folder / ".git")), None)
