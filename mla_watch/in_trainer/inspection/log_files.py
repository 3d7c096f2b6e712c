"""Finds Unity's own logs, and follows what is added to them."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

MOST_FILES = 16
MARK_BYTES = 256
# From Unity 6.5 on, the shared log ends with this, after a short header. The path follows the sentence.
MOVED = re.compile(r"Logs moved to project-relative Editor\.log file.*\n(?:.*\n)?? *([^\n\0]+[/\\]Editor\.log)\s")
HEADER_BYTES = 64 * 1024


class LogFiles:
    """The logs of the Editor, or of each copy of a build.

    Make it at the launch: what the logs hold by then is passed over.
    """

    def __init__(self, run_logs: Path, is_editor: bool, project: Path | None = None) -> None:
        self._run_logs = run_logs
        self._is_editor = is_editor
        self._project = project
        self._tails = {path: _Tail(path) for path in self._paths()}
        for tail in self._tails.values():
            tail.pass_over(is_replaced_at_launch=not is_editor)

    def read(self, most_bytes: int) -> Iterator[tuple[Path, str]]:
        """Each log's path, with the whole lines that it has gained since the last read.

        Of logs that grew by more than `most_bytes`, only the newest lines are given.
        """
        paths = self._paths()
        for path in paths:
            added = self._tails.setdefault(path, _Tail(path)).read(most_bytes // len(paths))
            yield path, added.decode(errors="replace").replace("\r", "")

    def _paths(self) -> list[Path]:
        """The logs to follow now: the Editor's, or one for each copy of a build."""
        if not self._is_editor:
            players = (self._run_logs / f"Player-{number}.log" for number in range(MOST_FILES))
            return list(filter(os.path.isfile, players))
        shared = _shared_editor_log()
        paths = [shared, _moved_to(shared), self._project and self._project / "Logs" / "Editor.log"]
        return list(dict.fromkeys(Path(os.path.realpath(path)) for path in paths if path))


class _Tail:
    """Follows what is added to one log. When Unity starts again, it empties the file or moves it to `-prev`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # How far it was read, and the bytes just before there, by which the file is known again.
        self._offset = 0
        self._mark = b""
        self._at_launch: os.stat_result | None = None

    def pass_over(self, is_replaced_at_launch: bool) -> None:
        """Skip what the log holds now."""
        self.read(0)
        with contextlib.suppress(OSError):
            self._at_launch = self._path.stat() if is_replaced_at_launch else None

    def read(self, most: int) -> bytes:
        """The whole lines added since the last read, up to `most` bytes, also across a restart of Unity."""
        rest = b""
        with contextlib.suppress(OSError), self._path.open("rb") as file:
            if self._was_written_anew(file):
                self._start_over()
            elif not self._is_same(file):
                rest = self._rest_of_previous(most // 2)
                self._start_over()
            return rest + self._take(file, most - len(rest))
        return rest

    def _start_over(self) -> None:
        self._offset = 0
        self._mark = b""
        self._at_launch = None

    def _was_written_anew(self, file: BinaryIO) -> bool:
        """Whether the log was rewritten since the launch, though its size is the same.

        A build that fails as it did the last time writes the very same log.
        """
        old = self._at_launch
        new = os.fstat(file.fileno())
        return old is not None and new.st_size == old.st_size and new.st_mtime_ns != old.st_mtime_ns

    def _rest_of_previous(self, most: int) -> bytes:
        """What was still unread when Unity moved the log to `-prev`."""
        with contextlib.suppress(OSError), self._path.with_name(f"{self._path.stem}-prev.log").open("rb") as file:
            return self._take(file, most) if self._is_same(file) else b""
        return b""

    def _is_same(self, file: BinaryIO) -> bool:
        """Whether this is still the file that was being read."""
        file.seek(self._offset - len(self._mark))
        return file.read(len(self._mark)) == self._mark

    def _take(self, file: BinaryIO, most: int) -> bytes:
        """The whole lines that are new, within the last `most` bytes."""
        start = file.seek(max(self._offset, file.seek(0, os.SEEK_END) - most))
        data = file.read(most)
        # A jump ahead lands in the middle of a line.
        first = data.find(b"\n") + 1 if start > self._offset else 0
        end = data.rfind(b"\n") + 1
        self._offset = start + end
        self._mark = file.read(self._offset - file.seek(max(0, self._offset - MARK_BYTES)))
        return data[first:end]


def _shared_editor_log() -> Path:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    folder = {
        "win32": Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local", "Unity/Editor"),
        "darwin": home / "Library/Logs/Unity",
    }.get(sys.platform, home / ".config/unity3d")
    return folder / "Editor.log"


def _moved_to(shared: Path) -> Path | None:
    """The project's own log, if the shared one says that Unity writes there."""
    with contextlib.suppress(OSError), shared.open("rb") as file:
        moved = MOVED.search(file.read(HEADER_BYTES).decode(errors="replace"))
        if moved:
            return Path(moved[1])
    return None
