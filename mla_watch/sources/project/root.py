"""Finds the root of the user's Unity project."""

import os
from collections.abc import Iterator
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
    """Some repositories keep only `Assets`. Other folders have that name too, so this is not used to search."""
    return any((folder / "Assets").rglob("*.cs"))


def project_at(folder: Path) -> Path:
    """For a folder that the user names: the project, a folder in it, or one that has a single project below it."""
    if not os.path.isdir(folder):
        raise MlaWatchError(f"The project {folder} is not a folder. Give the one that holds `Assets`.")
    if found := _around(folder) or _only(below := projects_below(folder)):
        return found
    if below:
        raise MlaWatchError(f"{folder} holds several Unity projects. Give one of: {', '.join(map(str, below))}.")
    if has_scripts(folder):
        return Path(os.path.realpath(folder))
    raise MlaWatchError(f"{folder} is no Unity project. Give the folder that holds `Assets` and `ProjectSettings`.")


def find_project(*near: Path | None, named: str | None = None) -> Path | None:
    """The named one; else the one around here or one of the paths; else just below here, or in their repositories."""
    if named:
        return project_at(Path(named))
    starts = [Path(os.path.realpath(each)) for each in (Path(), *near) if each]
    if around := next(filter(None, map(_around, starts)), None):
        return around
    tops = dict.fromkeys([starts[0], *filter(None, map(_repository_of, starts))])
    return _only(next(filter(None, map(projects_below, tops)), []))


def projects_below(folder: Path) -> list[Path]:
    """The nearest ones."""
    level = [folder]
    for _ in range(DEPTH):
        level = [each for parent in level for each in _folders_in(parent)][: MOST_FOLDERS * 10]
        if found := list(filter(is_project, level)):
            return found
    return []


def _folders_in(folder: Path) -> Iterator[Path]:
    inside = [] if len(every := children(folder)) > MOST_FOLDERS else every
    return (each for each in inside if not each.name.startswith(".") and os.path.isdir(each))


def _only(projects: list[Path]) -> Path | None:
    """Of several, it is the one that the Editor has open."""
    if len(projects) > 1:
        projects = [each for each in projects if os.path.exists(each / "Temp" / "UnityLockfile")]
    return Path(os.path.realpath(projects[0])) if len(projects) == 1 else None


def _around(path: Path) -> Path | None:
    path = Path(os.path.realpath(path))
    return next(filter(is_project, (path, *path.parents)), None)


def _repository_of(path: Path) -> Path | None:
    return next((each for each in (path, *path.parents) if os.path.exists(each / ".git")), None)
