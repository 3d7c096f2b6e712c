"""The checkpoint files that the trainer writes into a behavior's folder."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from mla_watch.files import children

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
