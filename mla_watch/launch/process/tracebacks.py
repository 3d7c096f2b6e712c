"""Picks Python's tracebacks out of the trainer's output, line by line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

START = "Traceback (most recent call last)"
CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
LOG_LINE = re.compile(r"\[(DEBUG|INFO|WARNING|ERROR|CRITICAL)\] ")
ERROR_LINE = re.compile(r"[\w.]*(Error|Exception|Exit)\b.*|.*: error: .*")
# Of a long traceback, its first lines and its last are kept.
FIRST_LINES = 10
LAST_LINES = 400
MOST_CHARACTERS = 400


@dataclass(frozen=True)
class Raised:
    """An exception that the trainer printed. `text` is its whole traceback."""

    text: str
    # The exception's name and message.
    line: str

    @property
    def ends_training(self) -> bool:
        """Whether it was raised in the learning thread of `threaded: true`, which the process outlives."""
        return "trainer_update_func" in self.text


class TracebackReader:
    """Is fed the output, and collects the exceptions in it."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._is_open = False
        self._found: list[Raised] = []

    def feed(self, line: str) -> Raised | None:
        """Takes the next line of output, and returns the exception whose traceback it completes, if any."""
        if line.startswith(CHAINED):
            # Only the last of a chain is the news, and it has the frames of the others.
            self._found = self._found[:-1]
            self._is_open = True
        elif START in line or line.startswith("Exception in thread"):
            if not self._is_open:
                self._lines = []
            self._lines.append(line)
            self._is_open = True
        elif self._is_open and line and not LOG_LINE.match(line):
            del self._lines[FIRST_LINES:-LAST_LINES]
            self._lines.append(line)
            if not line[0].isspace():
                self._is_open = False
                self._found.append(Raised("\n".join(self._lines), line[:MOST_CHARACTERS]))
                return self._found[-1]
        return None

    def take(self) -> list[Raised]:
        """The exceptions since the last call."""
        found = self._found
        self._found = []
        return found


def decisive_line(lines: Sequence[str]) -> str:
    """The line to quote for a failure: the last that names an error, or else the last of all."""
    candidates = [line for line in lines if ERROR_LINE.fullmatch(line)] or [line for line in lines if line.strip()]
    return candidates[-1][:MOST_CHARACTERS] if candidates else ""
