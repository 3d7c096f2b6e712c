"""Counts the lines of Unity's own log that tell of a mistake in the game."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from pathlib import Path
from typing import Any, BinaryIO

from .project import find_project

MOST_LINES, MOST_COUNTED, MOST_FILES, MOST_CHARACTERS = 8, 64, 16, 200
# For one reading of all the files. Of a log that grew by more, the newest part is read, so a count is a least count.
MOST_BYTES = 1024 * 1024
MARK_BYTES = 256

SIZE = re.compile(r"(More|Fewer) observations \((\d{1,9})\) made than vector observation size \((\d{1,9})\)[^\n]*")
# With its stack, a line for each call: "  at Agent.Act (...) [0x0] in File.cs:7" or "Agent.Act (...) (at File.cs:7)".
EXCEPTION = re.compile(
    r"^(?P<line>(?P<name>[\w.]{0,100}Exception)(?::[^\n]*)?)\n"
    r"(?:(?:Parameter name|You probably need|Your script should)[^\n]*\n)*"
    r"(?P<stack>(?:(?: +at [^\n]*|[^\s(]+ \([^\n]*)\n){0,40})",
    re.MULTILINE,
)
CALL = re.compile(r"^(?: +at )?([^\s(]+) \(([^\n]*)", re.MULTILINE)
SCRIPT = re.compile(r"\bAssets[/\\].{1,200}?\.cs:\d+")
LIBRARIES = ("Unity.", "UnityEngine.", "UnityEditor", "System.", "Mono.", "Grpc.", "Google.")


class UnityLog:
    """Make it at the launch: what the logs hold by then is passed over."""

    def __init__(self, run_logs: Path, is_editor: bool, project: Path | None = None) -> None:
        self._run_logs = run_logs
        self._editor_logs = _editor_logs(project or find_project(run_logs)) if is_editor else None
        self._tails = {path: _Tail(path) for path in self._paths()}
        self._lines: dict[tuple[str, ...], dict[str, Any]] = {}
        for tail in self._tails.values():
            tail.read(0)

    def read(self) -> list[dict[str, Any]]:
        """`LogLine`s, the commonest first."""
        paths = self._paths()
        for path in paths:
            added = self._tails.setdefault(path, _Tail(path)).read(MOST_BYTES // len(paths))
            self._count(added.decode(errors="replace").replace("\r", ""))
        # A crowd of exceptions must not hide a wrong Space Size.
        lines = sorted(self._lines.values(), key=lambda line: -line["count"])
        sizes = [line for line in lines if line["kind"] != "exception"][: MOST_LINES // 2]
        exceptions = [line for line in lines if line["kind"] == "exception"][: MOST_LINES - len(sizes)]
        return [dict(line) for line in lines if line in sizes or line in exceptions]

    def _paths(self) -> list[Path]:
        if self._editor_logs is not None:
            return self._editor_logs
        return list(filter(os.path.isfile, (self._run_logs / f"Player-{n}.log" for n in range(MOST_FILES))))

    def _count(self, text: str) -> None:
        for size in SIZE.finditer(text):
            kind = "truncated" if size[1] == "More" else "padded"
            self._add(size.groups(), kind, size[0], made=int(size[2]), expected=int(size[3]))
        for raised in EXCEPTION.finditer(text):
            place = _place(raised["stack"])
            # The Editor's own windows throw too, and that does the game no harm.
            if place or "UnityEditor" not in raised["stack"]:
                self._add((raised["name"], place), "exception", raised["line"], place=place)

    def _add(self, key: tuple[str, ...], kind: str, text: str, **more: Any) -> None:
        if key not in self._lines:
            if len(self._lines) >= MOST_COUNTED:
                del self._lines[min(self._lines, key=lambda each: self._lines[each]["count"])]
            self._lines[key] = {"kind": kind, "text": text.strip()[:MOST_CHARACTERS], "count": 0, **more}
        self._lines[key]["count"] += 1


class _Tail:
    """One log. When Unity starts again, it empties the file or moves it to `-prev`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # How far it was read, and the bytes just before there, by which the file is known again.
        self._offset, self._mark = 0, b""

    def read(self, most: int) -> bytes:
        """The whole lines that were added."""
        rest = b""
        with contextlib.suppress(OSError), self._path.open("rb") as file:
            if not self._is_same(file):
                rest = self._rest_of_previous(most // 2)
                self._offset, self._mark = 0, b""
            return rest + self._take(file, most - len(rest))
        return rest

    def _rest_of_previous(self, most: int) -> bytes:
        with contextlib.suppress(OSError), self._path.with_name(f"{self._path.stem}-prev.log").open("rb") as file:
            return self._take(file, most) if self._is_same(file) else b""
        return b""

    def _is_same(self, file: BinaryIO) -> bool:
        file.seek(self._offset - len(self._mark))
        return file.read(len(self._mark)) == self._mark

    def _take(self, file: BinaryIO, most: int) -> bytes:
        start = file.seek(max(self._offset, file.seek(0, os.SEEK_END) - most))
        data = file.read(most)
        data = data[: data.rfind(b"\n") + 1]
        self._offset = start + len(data)
        self._mark = file.read(self._offset - file.seek(max(0, self._offset - MARK_BYTES)))
        return data


def _place(stack: str) -> str:
    for call in CALL.finditer(stack):
        if not call[1].startswith(LIBRARIES):
            script = SCRIPT.search(call[2])
            return (f"{call[1]} ({script[0]})" if script else call[1]).replace("\\", "/")[:MOST_CHARACTERS]
    return ""


def _editor_logs(project: Path | None) -> list[Path]:
    """The one that all projects share, and from Unity 6.5 on the project's own."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    shared = {
        "win32": Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local", "Unity/Editor"),
        "darwin": home / "Library/Logs/Unity",
    }.get(sys.platform, home / ".config/unity3d")
    folders = [shared, project / "Logs"] if project else [shared]
    return list(dict.fromkeys(Path(os.path.realpath(each / "Editor.log")) for each in folders))
