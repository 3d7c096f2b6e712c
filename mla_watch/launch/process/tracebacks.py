"""Picks Python's tracebacks out of the trainer's output, line by line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

START = "Traceback (most recent call last)"
CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
LOG_LINE = re.compile(r"\[(DEBUG|INFO|WARNING|ERROR|CRITICAL)\] ")
ERROR_LINE = re.compile(r"[\w.]*(Error|Exception|Exit)\b.*|.*: error: .*")
MOST_LINES, MOST_CHARACTERS = 400, 400


@dataclass(frozen=True)
class Raised:
    text: str
    # The exception's name and message.
    line: str

    @property
    def ends_training(self) -> bool:
        """With `threaded: true` this function does the learning, and the process outlives it."""
        return "trainer_update_func" in self.text


class TracebackReader:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._is_open = False
        self._found: list[Raised] = []

    def feed(self, line: str) -> Raised | None:
        """The exception that this line completes."""
        if line.startswith(CHAINED):
            # Only the last of a chain is the news, and it has the frames of the others.
            self._found = self._found[:-1]
            self._is_open = True
        elif START in line or line.startswith("Exception in thread"):
            self._lines = [*self._lines, line] if self._is_open else [line]
            self._is_open = True
        elif self._is_open and line and not LOG_LINE.match(line):
            self._lines = [*self._lines[:10], *self._lines[10:][-MOST_LINES:], line]
            if not line[0].isspace():
                self._is_open = False
                self._found.append(Raised("\n".join(self._lines), line[:MOST_CHARACTERS]))
                return self._found[-1]
        return None

    def take(self) -> list[Raised]:
        """Those since the last call."""
        found, self._found = self._found, []
        return found


def decisive_line(lines: Sequence[str]) -> str:
    candidates = [line for line in lines if ERROR_LINE.fullmatch(line)] or [line for line in lines if line.strip()]
    return candidates[-1][:MOST_CHARACTERS] if candidates else ""
