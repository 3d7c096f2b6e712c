"""The checkpoint files that the trainer writes into a behavior's folder."""

import hashlib
import math
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.curves import Curve
from mla_watch.system.files import children

LATEST, REPLAY_BUFFER = "checkpoint.pt", "last_replay_buffer.hdf5"
UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Checkpoint:
    step: int
    weights: Path

    @property
    def model(self) -> Path:
        return self.weights.with_suffix(".onnx")


def checkpoints_in(folder: Path) -> list[Checkpoint]:
    """By step."""
    pattern = re.compile(rf"{re.escape(folder.name)}-(\d+)\.pt")
    found = [Checkpoint(int(match[1]), path) for path in children(folder) if (match := pattern.fullmatch(path.name))]
    return sorted(found, key=lambda checkpoint: checkpoint.step)


def is_whole(weights: Path) -> bool:
    """A `.pt` file is a zip archive, whose index comes last and has a checksum for each part."""
    try:
        with zipfile.ZipFile(weights) as archive:
            return archive.testzip() is None
    except UNREADABLE:
        return False


def fingerprint(weights: Path) -> str:
    """The same for files with the same weights, whatever their names. Empty for a torn one."""
    try:
        with zipfile.ZipFile(weights) as archive:
            # The first part of each name inside is that of the file, and `.data` holds an id made from it.
            parts = [(part.filename.split("/", 1)[-1], part.CRC) for part in archive.infolist()]
    except UNREADABLE:
        return ""
    return hashlib.sha256(repr([part for part in parts if not part[0].startswith(".data")]).encode()).hexdigest()[:16]


def value_at(curves: BehaviorCurves, curve: Curve, step: int) -> float | None:
    """As it stood at a checkpoint. Its summary is logged at the next round step, up to one trajectory later."""
    slack = min(curves.settings.number("time_horizon") or 64, (curves.settings.number("summary_freq") or math.inf) / 2)
    values = curve.before(step + slack + 1).values
    return float(values[-1]) if len(values) else None
