"""The trainer's `training_status.json`: its lessons, its ELO, and the checkpoints that it will rotate away."""

import copy
import os
import re
import time
from pathlib import Path, PureWindowsPath
from typing import Any

from mla_watch.model.config.behavior import as_mapping, as_number
from mla_watch.system.files import read_json

from .files import Checkpoint

STATUS_FILE = Path("run_logs", "training_status.json")
STATUS_FORMAT = "0.3.0"


def read_status(run: Path) -> dict[str, Any]:
    return read_json(run / STATUS_FILE)


def listed_checkpoints(status: dict[str, Any], behavior: str) -> dict[int, float]:
    """When each checkpoint was made, by its step."""
    return {
        step: as_number(entry.get("creation_time")) or 0
        for entry in _entries(status.get(behavior))
        if (step := _step_of(entry, behavior)) is not None
    }


def listed_final(status: dict[str, Any], behavior: str) -> tuple[int, float] | None:
    """The step of the last final model, and when it was made."""
    entry = as_mapping(as_mapping(status.get(behavior)).get("final_checkpoint"))
    step = _step_of(entry, behavior)
    made_at = as_number(entry.get("creation_time"))
    return None if step is None or made_at is None else (step, made_at)


def listing(checkpoint: Checkpoint) -> dict[str, Any]:
    """The entry that the trainer would have made for this checkpoint in `training_status.json`."""
    return {
        "steps": checkpoint.step,
        "file_path": str(checkpoint.model),
        "reward": None,
        "creation_time": time.time(),
        "auxillary_file_paths": [str(checkpoint.weights)],
    }


def with_paths_in(status: dict[str, Any], run: Path) -> dict[str, Any]:
    """The status with its checkpoints' paths inside this run.

    Rotation deletes by these paths, and in a copy of a run they are still those of the original.
    """

    def inside(behavior: str, stored: Any) -> str:
        path = run / behavior / PureWindowsPath(str(stored)).name
        return str(stored) if os.path.realpath(str(stored)) == os.path.realpath(path) else str(path)

    status = copy.deepcopy(status)
    for behavior, section in status.items():
        for entry in _entries(section):
            entry["file_path"] = inside(behavior, entry.get("file_path"))
            entry["auxillary_file_paths"] = [inside(behavior, path) for path in entry.get("auxillary_file_paths") or ()]
    return status


def _step_of(entry: dict[str, Any], behavior: str) -> int | None:
    """An entry's step, by the names of its files.

    With `threaded: true` the trainer goes on during a save, and lists a later step.
    """
    paths = [entry.get("file_path")]
    others = entry.get("auxillary_file_paths")
    if isinstance(others, list):
        paths += others
    for path in paths:
        if match := re.fullmatch(rf"{re.escape(behavior)}-(\d+)\.\w+", PureWindowsPath(str(path)).name):
            return int(match[1])
    step = as_number(entry.get("steps"))
    return None if step is None else int(step)


def _entries(section: Any) -> list[dict[str, Any]]:
    """The checkpoints that one behavior's section of the status lists, without any that is malformed."""
    entries = as_mapping(section).get("checkpoints")
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
