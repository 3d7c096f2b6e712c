"""Follows what the trainer prints: keeps all of it, and picks out what the user should see."""

import contextlib
import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mla_watch.model.events import Event

from .hook_facts import HookFact, fact_in
from .tracebacks import Raised, TracebackReader

KEPT_LINES = 400
MAX_LINE_BYTES = 10_000
# A hook's fact may list every observation of a sensor.
MAX_FACT_BYTES = 1_000_000
NOTABLE = re.compile(r"\[(WARNING|ERROR|CRITICAL)\] ")
# We say these better ourselves, or they are no news.
NOT_NEWS = ("Deleting TensorBoard data", "--train option has been deprecated")
CONNECTED_BEHAVIOR = re.compile(r"Connected new brain: ?(.+?)(\?team=\d+)?$")

Fact = TypeVar("Fact")


@dataclass(frozen=True)
class TrainerLine(Event):
    """A line that the trainer printed. A notable one is shown without --verbose too."""

    text: str
    is_notable: bool


class TrainerOutput:
    """Reads the file that the trainer prints to, and keeps what that says of its state."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_lines: deque[str] = deque(maxlen=KEPT_LINES)
        self.behaviors: list[str] = []
        self.facts: list[HookFact] = []
        self.is_listening = False
        self.has_connected = False
        self.was_interrupted = False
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
        self._offset = 0
        self._copied = 0
        self._unfinished = b""

    def read(self, to_the_end: bool = False) -> list[TrainerLine]:
        """Reads and returns the lines printed since the last call.

        `to_the_end` takes one with no line break too, for a trainer that has ended.
        """
        data = self._read_from(self._offset)
        self._offset += len(data)
        *lines, rest = (self._unfinished + data).split(b"\n")
        if to_the_end and rest:
            lines.append(rest)
            rest = b""
        self._unfinished = rest[:MAX_FACT_BYTES]
        printed = []
        for line in lines:
            if fact := fact_in(line.decode(errors="replace")):
                self.facts.append(fact)
            else:
                printed.append(self._take(line[:MAX_LINE_BYTES].decode(errors="replace").rstrip()))
        return printed

    def last_fact(self, kind: type[Fact]) -> Fact | None:
        """The newest fact of this kind that a hook has printed."""
        return next((fact for fact in reversed(self.facts) if isinstance(fact, kind)), None)

    def mirror_to(self, copy: Path) -> bool:
        """Brings a copy of the trainer's output up to date, and returns whether that worked."""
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
        """Updates what is known of the trainer from one printed line, and returns the line as an event."""
        self.last_lines.append(line)
        self.is_listening |= "Listening on port" in line
        self.was_interrupted |= "Learning was interrupted" in line
        self._follow_game(line)
        if raised := self.tracebacks.feed(line):
            self.last_raised = raised
            # Once the trainer is stopping, its thread has no more to do.
            if raised.ends_training and not self.was_interrupted:
                self.dead_thread = raised
        is_notable = bool(NOTABLE.match(line)) and not any(text in line for text in NOT_NEWS)
        return TrainerLine(line, is_notable)

    def _follow_game(self, line: str) -> None:
        """Notes from a line whether the game has connected or been lost, and which behaviors it has."""
        if "Restarting worker[" in line:
            self.game_said_goodbye = "Communicator has exited" in line or (self.lost_game and self.game_said_goodbye)
            self.game_timed_out = "took too long" in line
            self.lost_game = True
            self.losses += 1
        if "Connected to Unity environment" in line:
            self.has_connected = True
            self.lost_game = False
        connected = CONNECTED_BEHAVIOR.search(line)
        if connected and connected[1] not in self.behaviors:
            self.behaviors.append(connected[1])
