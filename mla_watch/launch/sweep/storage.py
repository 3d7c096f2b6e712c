"""`sweep.json`, which holds the axes that a sweep was started with."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mla_watch.system.files import write_json
from mla_watch.system.stored import FORMAT, read_record

from .space import Axis


@dataclass(frozen=True)
class SweepNote:
    axes: list[dict[str, Any]]
    by_success: bool = False


def note_of(axes: Iterable[Axis], by_success: bool) -> SweepNote:
    """As it reads back, with lists for tuples."""
    return SweepNote(json.loads(json.dumps([asdict(axis) for axis in axes])), by_success)


def read_note(path: Path) -> SweepNote | None:
    return read_record(SweepNote, path)


def write_note(path: Path, note: SweepNote) -> None:
    write_json(path, {"format": FORMAT, **asdict(note)})
