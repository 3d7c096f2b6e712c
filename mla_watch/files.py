"""Reading text as users save it, and writing files that are never seen half done."""

import contextlib
import itertools
import json
import locale
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding: Unicode in any form, else this computer's own. Raises UnicodeDecodeError."""
    encoding: str = json.detect_encoding(data)
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError:
        encoding = locale.getpreferredencoding(False)
        return data.decode(encoding), encoding


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_json(path: Path, data: Any) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(data, indent=1, default=str) + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """The file's object. Empty when it is missing, torn or something else."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def remove_known(folder: Path, names: Iterable[str]) -> bool:
    """Delete these files, and the folder if that leaves it empty. Whether it is gone."""
    for name in names:
        with contextlib.suppress(OSError):
            (folder / name).unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()
    return not os.path.lexists(folder)


def unused(path: Path) -> Path:
    """The path, or the first with a number added that nothing has."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))


def children(folder: Path) -> list[Path]:
    """What a folder holds, sorted. Empty when it is gone or closed to us."""
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def modified(path: Path) -> float:
    """0 for a file that is not there."""
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
