"""Follows the log files of one behavior. A poll reads only the new bytes, and leaves no file open."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from mla_watch.model.logs.entries import Damage, Entry, FileStart
from mla_watch.sources.logs.csv.log import CsvTail
from mla_watch.system.files import children

from .events import EventDecoder
from .realign import Realigner

CHUNK_BYTES = 1 << 20
# A file whose first bytes have changed is another file.
HEAD_BYTES = 64
EVENT_FILE = re.compile(r"(?!\.).*tfevents(?:\.(\d+))?.*(?<!\.meta)(?<!\.profile-empty)", re.DOTALL)


def is_event_file(name: str) -> bool:
    return "tfevents" in name and EVENT_FILE.fullmatch(name) is not None


def is_csv(name: str) -> bool:
    return name.lower().endswith(".csv")


def event_files(folder: Path) -> list[Path]:
    """The event files of a folder in the order written, which the timestamp in each name gives."""
    return sorted(
        (path for path in children(folder) if is_event_file(path.name)), key=lambda path: created_at(path.name)
    )


def created_at(name: str) -> int:
    """The timestamp in an event file's name, or 0."""
    match = EVENT_FILE.fullmatch(name)
    return int(match[1] or 0) if match else 0


class FileTail:
    """Follows one event file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._decoder = EventDecoder(path.name)
        self._realigner = Realigner()
        self._offset = 0
        self._head = b""
        self._seen: tuple[int, int, int] | None = None
        self._failed = False

    def was_replaced(self) -> bool:
        """Whether the file has shrunk or begins with other bytes, so that it must be read again from its start."""
        try:
            status = self.path.stat()
            if _version(status) == self._seen or not self._offset:
                return False
            with self.path.open("rb") as file:
                return status.st_size < self._offset or file.read(len(self._head)) != self._head
        except OSError:
            return False

    def read(self) -> Iterator[list[Entry]]:
        """The entries that the file has gained since the last call, a chunk at a time."""
        try:
            version = _version(self.path.stat())
            if version == self._seen or not self.path.is_file():
                return
            while chunk := self._next_chunk():
                yield self._realigner.feed(self._decoder.feed(chunk))
            self._seen = version
        except OSError as error:
            if not self._failed and (self.path.is_symlink() or not isinstance(error, FileNotFoundError)):
                self._failed = True
                yield [Damage(self.path.name, f"cannot be opened ({error.strerror})")]

    def _next_chunk(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            chunk = file.read(CHUNK_BYTES)
        self._head += chunk[: HEAD_BYTES - len(self._head)]
        self._offset += len(chunk)
        return chunk


class FolderTail:
    """Follows `source`: a folder of event files, or one log file. Files named in `skipped` are never read."""

    def __init__(self, source: Path, skipped: frozenset[str] = frozenset()) -> None:
        self._source = source
        self._skipped = skipped
        self._tails: list[FileTail | CsvTail] = []

    def is_outdated(self) -> bool:
        """Whether a file was deleted, shrunk, replaced or put before the others, so that all must be read afresh."""
        known = [tail.path for tail in self._tails]
        return self._files()[: len(known)] != known or any(tail.was_replaced() for tail in self._tails)

    def read(self) -> Iterator[list[Entry]]:
        """The entries that its files have gained, in the order written."""
        # List first: whatever an old file holds by now was written before the new ones began.
        known = {tail.path for tail in self._tails}
        new = [path for path in self._files() if path not in known]
        for tail in self._tails:
            yield from tail.read()
        for path in new:
            self._tails.append(CsvTail(path) if is_csv(path.name) else FileTail(path))
            yield [FileStart(path.name)]
            yield from self._tails[-1].read()

    def _files(self) -> list[Path]:
        if os.path.isfile(self._source):
            return [self._source]
        return [path for path in event_files(self._source) if path.name not in self._skipped]


def _version(status: os.stat_result) -> tuple[int, int, int]:
    """A file's inode, size and time of writing, which together change whenever the file does."""
    return status.st_ino, status.st_size, status.st_mtime_ns
