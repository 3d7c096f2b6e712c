"""The files in which a sweep remembers itself: `sweep.json` with its axes, and Optuna's `study.log`."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mla_watch.launch.train.run_folder import set_aside
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.records.launch import OWN_FOLDER
from mla_watch.system.files import write_json
from mla_watch.system.stored import FORMAT, read_record, refuse_later_format

from .space import Axis
from .spec import SweepSpec


@dataclass(frozen=True)
class SweepRecord:
    """What a sweep was started with, which a resume must ask for again."""

    axes: list[dict[str, Any]]
    by_success: bool = False


def open_storage(spec: SweepSpec) -> tuple[Path, Sequence[Axis]]:
    """Readies the sweep's folder, and returns the path of the study's file and the axes as that has them.

    A resume is checked to be of the same sweep. A new sweep moves an earlier one's files aside.
    """
    study_file = spec.folder / "study.log"
    record_file = spec.folder / "sweep.json"
    refuse_later_format(record_file)
    spec.folder.mkdir(parents=True, exist_ok=True)
    axes = spec.axes
    if spec.plan.options.resume:
        axes = _axes_to_resume_with(spec, record_file)
        if study_file.exists():
            # A hard kill may have torn the last line.
            os.truncate(study_file, study_file.read_bytes().rfind(b"\n") + 1)
    else:
        set_aside([study_file, spec.best_config, spec.report, *spec.taken_folders()], spec.folder / OWN_FOLDER)
    write_json(record_file, {"format": FORMAT, **asdict(SweepRecord(_as_stored(axes), spec.by_success))})
    return study_file, axes


def _axes_to_resume_with(spec: SweepSpec, record_file: Path) -> Sequence[Axis]:
    """The axes as the sweep stored them. Raises if it was started with other axes or another metric."""
    stored = read_record(SweepRecord, record_file)
    if not stored:
        return spec.axes
    axes = spec.axes
    if stored.axes != _as_stored(axes):
        # Earlier releases stored the game's arguments themselves, and Optuna takes no other values for a key.
        axes = [axis.revealed() for axis in axes]
    if stored.axes != _as_stored(axes):
        flags = "other --set flags"
    elif stored.by_success != spec.by_success:
        flags = "another --metric"
    else:
        return axes
    raise MlaWatchError(
        f"Sweep {spec.name!r} was started with {flags}; {record_file} has the settings. "
        "Give the same, or a new --run-id."
    )


def _as_stored(axes: Sequence[Axis]) -> list[dict[str, Any]]:
    """The axes as they read back from JSON, with lists for tuples."""
    stored: list[dict[str, Any]] = json.loads(json.dumps([asdict(axis) for axis in axes]))
    return stored
