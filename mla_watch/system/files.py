"""Reading text as users save it, and writing files that are never seen half done."""

import codecs
import contextlib
import itertools
import json
import locale
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
WINDOWS_CODE_PAGES = [f"cp{number}" for number in (1252, 1250, 1251, *range(1253, 1259), 874, 932, 949, 950)] + ["gbk"]


def local_encoding() -> str:
    return codecs.lookup(locale.getpreferredencoding(False)).name


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding, such as `utf-8` or `cp1252`. Raises UnicodeError if it is no text."""
    from charset_normalizer import from_bytes

    local = local_encoding()
    allowed = [*UNICODE, local, *WINDOWS_CODE_PAGES]
    readings = from_bytes(data, threshold=math.inf, cp_isolation=allowed, preemptive_behaviour=False)
    named = {codecs.lookup(name).name: str(each) for each in readings for name in each.could_be_from_charset}
    if not named:
        raise UnicodeError
    # The likeliest comes first, but a guess must not beat UTF-8, or the code page that the trainer reads in.
    # The library's `best()` reads a UTF-8 table with one short Greek or Cyrillic header as a code page.
    # Text that opens with a zero byte is neither.
    preferred = [] if b"\0" in data[:2] else ["utf-8", local]
    encoding = next(name for name in (*preferred, *named) if name in named)
    return named[encoding], encoding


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
