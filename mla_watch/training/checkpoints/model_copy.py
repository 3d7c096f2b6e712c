"""Copies a run's models into a folder, such as one in the Unity project."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from mla_watch.errors import MlaWatchError
from mla_watch.files import replacing
from mla_watch.watching.models import SUFFIXES, ModelChoice

NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]+')


def copy_models(run_id: str, choices: Sequence[ModelChoice], folder: Path, force: bool) -> dict[str, Path]:
    """Each copy, by behavior. If one would replace a different file, nothing is copied."""
    if not folder.is_dir() and (os.path.lexists(folder) or folder.suffix.lower() in SUFFIXES):
        raise MlaWatchError(f"--to takes a folder, and {folder} is not one. Try one such as Assets/Models.")
    sources = {choice.behavior: choice.model.path for choice in choices if choice.model}
    targets = {name: folder / _file_name(run_id, name, source.suffix) for name, source in sources.items()}
    new = [name for name, target in targets.items() if not _has_same_bytes(target, sources[name])]
    for target in (targets[name] for name in new):
        if target.is_dir():
            raise MlaWatchError(f"{target} is a folder, so nothing was copied. Choose another --to.")
        if os.path.lexists(target) and not force:
            raise MlaWatchError(
                f"{target} exists and is a different file, so nothing was copied. "
                "Add --force to replace it, or choose another --to."
            )
    for name in new:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # In one step, so that Unity never imports half a file, or finds it gone and deletes its `.meta`.
            with replacing(targets[name]) as partial:
                shutil.copyfile(sources[name], partial)
        except OSError as error:
            raise MlaWatchError(
                f"Cannot write {targets[name]}: {error.strerror}. Choose another --to, or close the file if it is open."
            ) from None
    return targets


def _file_name(run_id: str, behavior: str, suffix: str) -> str:
    # Unity ignores a file whose name starts with a dot.
    return NOT_IN_FILE_NAMES.sub("-", f"{run_id}-{behavior}").lstrip(".-") + suffix


def _has_same_bytes(target: Path, source: Path) -> bool:
    return target.is_file() and target.read_bytes() == source.read_bytes()
