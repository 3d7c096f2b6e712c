"""A run's folder as plain data, to travel between machines that share no disk."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from mla_watch.model.errors import MlaWatchError
from mla_watch.system.files import unused

# Contents and modification time by relative path.
Archive = Mapping[str, tuple[bytes, float]]


def pack(folder: Path) -> Archive:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mtime) for path in files}


def unpack(archive: Archive, folder: Path, sent: Collection[str] = ()) -> None:
    """Replaces the folder with the archive's files, once all are on disk.

    The old one is kept if it has more than was `sent`.
    """
    if not archive:
        return
    partial = unused(folder.with_name(f".{folder.name}.part"))
    for name, (content, modified) in archive.items():
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise MlaWatchError(f"A worker sent the path {name!r}, which is outside the run. Check that worker.")
        path = partial / PurePosixPath(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (modified, modified))
    # Renamed whole or not at all: on Windows, an open file stops a folder's deletion half way.
    earlier = unused(folder.with_name(f"{folder.name}.replaced"))
    try:
        if folder.exists():
            folder.rename(earlier)
        partial.rename(folder)
    except OSError as error:
        raise MlaWatchError(f"Cannot replace {folder}: {error.strerror}. The trial's files are in {partial}.") from None
    if all(path.relative_to(earlier).as_posix() in sent for path in earlier.rglob("*") if not path.is_dir()):
        shutil.rmtree(earlier, ignore_errors=True)
