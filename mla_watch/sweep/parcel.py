"""A run's folder as plain data, to travel between machines that share no disk."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from mla_watch.errors import MlaWatchError

# Contents and modification time by relative path. The time tells a run's checkpoints from leftovers.
Parcel = Mapping[str, tuple[bytes, float]]


def pack(folder: Path) -> Parcel:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mtime) for path in files}


def unpack(parcel: Parcel, folder: Path) -> None:
    """The folder is replaced only once the whole parcel is on disk."""
    if not parcel:
        return
    draft = folder.with_name(f".{folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    for name, (content, modified) in parcel.items():
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise MlaWatchError(f"A worker sent the path {name!r}, which is outside the run. Check that worker.")
        path = draft / PurePosixPath(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (modified, modified))
    # Renamed whole or not at all: on Windows, an open file stops a folder's deletion half way.
    earlier = folder.with_name(f".{folder.name}.old")
    shutil.rmtree(earlier, ignore_errors=True)
    try:
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
    except OSError as error:
        raise MlaWatchError(f"Cannot replace {folder}: {error.strerror}. The trial's files are in {draft}.") from None
    shutil.rmtree(earlier, ignore_errors=True)
