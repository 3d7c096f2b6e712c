"""Holds the models that `model --to` is to copy against the agents of the Unity project."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from mla_watch.launch.train.checkpoints.model_copy import WholeModel
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.launches import game_of, stored_project
from mla_watch.sources.project.model_fit import misfit
from mla_watch.sources.project.root import find_project, is_project
from mla_watch.sources.project.shapes import model_shapes

from .reading_project import project_if_readable


def misfits(
    watch: RunWatch, sources: Mapping[str, WholeModel], folder: Path, named_project: str | None
) -> dict[str, str]:
    """By behavior. The project that gets the copies is the one that will use them."""
    if not (models := {name: shapes for name, source in sources.items() if (shapes := model_shapes(source.data))}):
        return {}
    root = next(filter(is_project, [folder.resolve(), *folder.resolve().parents]), None)
    with contextlib.suppress(MlaWatchError):
        root = root or find_project(watch.run.path, named=named_project)
    if not (project := project_if_readable(root, ())):
        return {}
    trained_in = record.project if (record := stored_project(watch)) else None
    is_build = bool((game := game_of(watch)) and game.build)
    found = {name: misfit(shapes, name, project, trained_in, is_build) for name, shapes in models.items()}
    return {name: text for name, text in found.items() if text}
