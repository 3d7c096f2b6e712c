"""The checkpoint files that the trainer writes into a behavior's folder."""

import math
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError

from mla_watch.diagnosis.trend import Curve
from mla_watch.diagnosis.view import View
from mla_watch.files import children, modified
from mla_watch.logs.tail import created_at, event_files
from mla_watch.watching.follow import BehaviorWatch

LATEST = "checkpoint.pt"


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
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def is_whole_model(model: Path) -> bool:
    """An `.onnx` file is one protobuf message, which does not parse when cut short."""
    try:
        data = model.read_bytes()
        Empty.FromString(data)
    except (OSError, DecodeError):
        return False
    return bool(data)


def run_began(watch: BehaviorWatch) -> float:
    """By the name of its first log. Whatever is older was left by a run that --force replaced."""
    replaced = watch.dossier.replaced_files(watch.source.name)
    logs = [path for path in event_files(watch.source.folder) if path.name not in replaced]
    return created_at(logs[0].name) if logs else math.inf


def own_checkpoints(watch: BehaviorWatch) -> list[Checkpoint]:
    """Those of this run, by step. They may be torn."""
    view, began = watch.monitor.view, run_began(watch)
    # A checkpoint is never a whole summary ahead of the log.
    last_step = view.step + 2 * (view.settings.number("summary_freq") or math.inf) + 2048
    return [
        each
        for each in checkpoints_in(watch.source.folder)
        if modified(each.weights) >= began and each.step <= last_step
    ]


def value_at(view: View, curve: Curve, step: int) -> float | None:
    """As it stood at a checkpoint. Its summary is logged at the next round step, up to one trajectory later."""
    slack = min(view.settings.number("time_horizon") or 64, (view.settings.number("summary_freq") or math.inf) / 2)
    values = curve.before(step + slack + 1).values
    return float(values[-1]) if len(values) else None
