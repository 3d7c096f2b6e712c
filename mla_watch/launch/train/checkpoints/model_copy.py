"""Copies a run's models into a folder, such as one in the Unity project."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.models.choice import SUFFIXES, ModelChoice, model_bytes
from mla_watch.system.files import replacing

NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]+')


@dataclass(frozen=True)
class WholeModel:
    """The content of a model's file, with its weights inside."""

    suffix: str
    data: bytes


def read_models(run: RunWatch, choices: Sequence[ModelChoice]) -> dict[str, WholeModel]:
    """The chosen models, by behavior."""
    watches = {watch.source.name: watch for watch in run.behaviors}
    models = {}
    for choice in choices:
        if not choice.model:
            continue
        path = choice.model.path
        data = model_bytes(watches[choice.behavior], path)
        if not data:
            raise MlaWatchError(f"{path} has just changed or gone, so nothing was copied. Run the command again.")
        models[choice.behavior] = WholeModel(path.suffix, data)
    return models


def copy_models(run_id: str, sources: Mapping[str, WholeModel], folder: Path, force: bool) -> dict[str, Path]:
    """Copies them, and gives each copy by behavior. If one would replace a different file, nothing is copied."""
    if not folder.is_dir() and (os.path.lexists(folder) or folder.suffix.lower() in SUFFIXES):
        raise MlaWatchError(f"--to takes a folder, and {folder} is not one. Try one such as Assets/Models.")
    targets = {name: folder / _file_name(run_id, name, source.suffix) for name, source in sources.items()}
    new = [name for name, target in targets.items() if not _has_same_bytes(target, sources[name])]
    for name in new:
        _refuse_to_replace(targets[name], force)
    for name in new:
        _write(targets[name], sources[name])
    return targets


def _refuse_to_replace(target: Path, force: bool) -> None:
    if target.is_dir():
        raise MlaWatchError(f"{target} is a folder, so nothing was copied. Choose another --to.")
    if os.path.lexists(target) and not force:
        raise MlaWatchError(
            f"{target} exists and is a different file, so nothing was copied. "
            "Add --force to replace it, or choose another --to."
        )


def _write(target: Path, model: WholeModel) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # In one step, so that Unity never imports half a file, or finds it gone and deletes its `.meta`.
        with replacing(target) as partial:
            partial.write_bytes(model.data)
    except OSError as error:
        raise MlaWatchError(
            f"Cannot write {target}: {error.strerror}. Choose another --to, or close the file if it is open."
        ) from None


def _file_name(run_id: str, behavior: str, suffix: str) -> str:
    # Unity ignores a file whose name starts with a dot.
    return NOT_IN_FILE_NAMES.sub("-", f"{run_id}-{behavior}").lstrip(".-") + suffix


def _has_same_bytes(target: Path, source: WholeModel) -> bool:
    return target.is_file() and target.read_bytes() == source.data
