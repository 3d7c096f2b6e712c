"""Writes into the journal what the game did that no curve shows: a crash, a freeze, an exception or a NaN."""

import re

from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.prompts import timeout_seconds
from mla_watch.model.events import GAME_EVENTS
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.sources.config.run_options import RunOptions

from .base import Poll

# The trainer's words for a number that it refuses.
NOT_FINITE = re.compile(r"provided had (NaN|Infinite) values")


class RecordGameFaults:
    """Adds an entry to the journal when the game crashes, freezes, quits, throws or sends a NaN.

    Comes after `RelayOutput`, which reads the output and the game's log, and before `WriteJournal`.
    """

    chore = "Recording the game's crashes"

    def __init__(self, journal: Journal, output: TrainerOutput, options: RunOptions, game_log: GameLog) -> None:
        self._journal = journal
        self._output = output
        self._options = options
        self._game_log = game_log
        self._losses_seen = 0
        self._has_seen_non_finite = False

    def on_poll(self, poll: Poll) -> None:
        output = self._output
        new_losses = output.losses - self._losses_seen
        self._losses_seen = output.losses
        # A game that goes while the trainer is being stopped has not crashed.
        if not poll.is_stopping:
            for _ in range(new_losses):
                self._record_loss()
        if not self._has_seen_non_finite and output.last_raised and NOT_FINITE.search(output.last_raised.line):
            self._has_seen_non_finite = True
            self._record_fault("non-finite")

    def _record_loss(self) -> None:
        event = self._reason_for_loss()
        if self._options.game:
            text = f"The game {GAME_EVENTS[event]}, and the trainer started it again."
            self._journal.add(JournalEntry("restart", text, game=event))
        elif event == "exception":
            # Nothing restarts the Editor, and with no exception it has most likely left Play mode or been paused.
            self._record_fault(event)

    def _reason_for_loss(self) -> str:
        """Why the trainer lost the game, as a key of `GAME_EVENTS`: quit, crash, exception or freeze."""
        if self._output.game_said_goodbye:
            return "quit"
        if not self._output.game_timed_out:
            return "crash"
        return "exception" if self._game_log.behind_timeout(timeout_seconds(self._options)) else "freeze"

    def _record_fault(self, event: str) -> None:
        self._journal.add(JournalEntry("fault", f"The game {GAME_EVENTS[event]}.", game=event))
