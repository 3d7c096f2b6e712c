"""A run in one line, for listing many."""

from dataclasses import dataclass
from pathlib import Path

from mla_watch.diagnosis.status import Status
from mla_watch.files import modified

from .diagnose import framework_of
from .follow import RunWatch
from .liveness import last_written, state_of


@dataclass(frozen=True)
class Overview:
    run_id: str
    path: Path
    framework: str
    state: str
    last_written: float
    statuses: tuple[Status, ...]


def overview_of(watch: RunWatch) -> Overview:
    written = last_written(watch) or modified(watch.run.path)
    statuses = tuple(behavior.status for behavior in watch.behaviors)
    return Overview(watch.run.run_id, watch.run.path, framework_of(watch), state_of(watch), written, statuses)
