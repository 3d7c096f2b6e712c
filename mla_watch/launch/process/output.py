"""Follows what the trainer prints: keeps all of it, and picks out what the user should see."""

import contextlib
import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from mla_watch.model.events import Event

from .tracebacks import Raised, TracebackReader

KEPT_LINES = 400
MAX_LINE_BYTES = 10_000
NOTABLE = re.compile(r"\[(WARNING|ERROR|CRITICAL)\] ")
# We say these better ourselves, or they are no news.
NOT_NEWS = ("Deleting TensorBoard data", "--train option has been deprecated", "the saved weights do not fit")
CONNECTED_BEHAVIOR = re.compile(r"Connected new brain: ?(.+?)(\?team=\d+)?$")


@dataclass(frozen=True)
class TrainerLine(Event):
    text: str
    is_notable: bool


class TrainerOutput:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_lines: deque[str] = deque(maxlen=KEPT_LINES)
        self.behaviors: list[str] = []
        self.is_listening = self.has_connected = self.was_interrupted = False
        # Since the game last connected.
        self.lost_game = False
        # Whether the game said that it was leaving, as when Play mode ends. A crashed or paused one says nothing.
        self.game_said_goodbye = False
        # Whether it was lost by not answering, as against a process that ended.
        self.game_timed_out = False
        self.losses = 0
        self.tracebacks = TracebackReader()
        self.last_raised: Raised | None = None
        self.dead_thread: Raised | None = None
        self._offset = self._copied = 0
        self._unfinished = b""

    def read(self, to_the_end: bool = False) -> list[TrainerLine]:
        data = self._read_from(self._offset)
        self._offset += len(data)
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[:MAX_LINE_BYTES]
        if to_the_end and rest:
            lines, self._unfinished = [*lines, rest], b""
        return [self._take(line[:MAX_LINE_BYTES].decode(errors="replace").rstrip()) for line in lines]

    def mirror_to(self, copy: Path) -> bool:
        """Bring the copy up to date, and say whether it is."""
        with contextlib.suppress(OSError):
            if data := self._read_from(self._copied):
                with copy.open("r+b" if self._copied else "wb") as file:
                    file.seek(self._copied)
                    file.write(data)
                self._copied += len(data)
            return True
        return False

    def _read_from(self, offset: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read()

    def _take(self, line: str) -> TrainerLine:
        self.last_lines.append(line)
        self.is_listening |= "Listening on port" in line
        self.was_interrupted |= "Learning was interrupted" in line
        if "Restarting worker[" in line:
            self.game_said_goodbye = "Communicator has exited" in line or (self.lost_game and self.game_said_goodbye)
            self.game_timed_out = "took too long" in line
            self.lost_game, self.losses = True, self.losses + 1
        if raised := self.tracebacks.feed(line):
            self.last_raised = raised
            # Once the trainer is stopping, its thread has no more to do.
            if raised.ends_training and not self.was_interrupted:
                self.dead_thread = raised
        if "Connected to Unity environment" in line:
            self.has_connected, self.lost_game = True, False
        if (match := CONNECTED_BEHAVIOR.search(line)) and match[1] not in self.behaviors:
            self.behaviors.append(match[1])
        return TrainerLine(line, bool(NOTABLE.match(line)) and not any(text in line for text in NOT_NEWS))
