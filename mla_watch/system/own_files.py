"""Knows the files that a command wrote for the user, so that it replaces one only while it is unchanged."""

import contextlib
import hashlib
import os
from pathlib import Path

from .cache import cache_folder
from .files import read_json, write_json

CHUNK_BYTES = 1024 * 1024


def remember(path: Path) -> None:
    """Records that we wrote this file, as it is now."""
    # With no record, the file is only left alone the next time.
    with contextlib.suppress(OSError):
        record = _record_of(path)
        record.parent.mkdir(parents=True, exist_ok=True)
        write_json(record, {"sha256": _digest(path)})


def may_replace(path: Path) -> bool:
    """Whether a file can be overwritten with no loss to the user: it is missing, empty, or still as we wrote it."""
    if not path.is_file() or not path.stat().st_size:
        return True
    return read_json(_record_of(path)).get("sha256") == _digest(path)


def _record_of(path: Path) -> Path:
    """Where the checksum of a file that we wrote is kept."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(path.resolve()))).hexdigest()
    return cache_folder() / "written" / f"{name}.json"


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()
