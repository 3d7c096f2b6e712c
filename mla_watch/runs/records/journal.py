"""The run's journal: one line of JSON for each launch, alert, stop and restart."""

import contextlib
import json
import os
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from mla_watch.system.stored import FORMAT, parse_record

from .journal_text import recalled_text, stored_text
from .launch import OWN_FOLDER

FILE_NAME = "journal.jsonl"
MAX_UNWRITTEN = 1000


@dataclass(frozen=True)
class JournalEntry:
    """One thing that happened to a run."""

    # One of launch, alert, resolved, lesson, stop, restart, fault, repair and end.
    kind: str
    text: str
    time: float = field(default_factory=time.time)
    behavior: str | None = None
    step: int | None = None
    rule: str | None = None
    severity: str | None = None
    ending: str | None = None
    # What to do about a failure.
    fix: str | None = None
    # For a fault, and for a restart of the game by the trainer: one of `GAME_EVENTS`.
    game: str | None = None


class Journal:
    """Appends to a run's journal.

    Entries wait in memory until they can be written: the folder may not exist yet, or the disk be full.
    """

    def __init__(self, run: Path) -> None:
        self._path = run / OWN_FOLDER / FILE_NAME
        self._unwritten: list[JournalEntry] = []

    def add(self, entry: JournalEntry) -> None:
        self._unwritten = [*self._unwritten[-MAX_UNWRITTEN:], entry]

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            while self._unwritten:
                self._append(self._unwritten[0])
                del self._unwritten[0]

    def _append(self, entry: JournalEntry) -> None:
        stored = {"format": FORMAT} | {key: value for key, value in asdict(entry).items() if value is not None}
        stored |= stored_text(entry.text)
        line = json.dumps(stored).encode() + b"\n"
        with self._path.open("a+b") as file:
            # A torn last line must not take this one with it.
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            if file.read(1) not in (b"", b"\n"):
                line = b"\n" + line
            file.write(line)


def read_journal(run: Path) -> list[JournalEntry]:
    """The entries, oldest first. Lines that are torn are left out, and keys from a later release are passed over."""
    entries = []
    with contextlib.suppress(OSError), (run / OWN_FOLDER / FILE_NAME).open("rb") as file:
        for line in file:
            with contextlib.suppress(ValueError, RecursionError):
                stored = json.loads(line)
                entry = parse_record(JournalEntry, stored)
                if entry and 0 <= entry.time < 1e10:
                    entries.append(replace(entry, text=recalled_text(stored)))
    return entries
