"""Reads Unity's log, and says so when an exception keeps the game from starting."""

import time

from mla_watch.launch.failures.exceptions import exception_failure
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.model.events import Listener, Message
from mla_watch.runs.follow import RunWatch

from .base import Poll

# A game that has connected asks for its first decision within this time.
FIRST_DECISION_SECONDS = 5


class ReadGameLog:
    """Keeps the `GameLog` up to date, for the callbacks after it and for the explanation of a failure."""

    chore = "Reading Unity's log"

    def __init__(self, log: GameLog, watch: RunWatch, output: TrainerOutput, emit: Listener) -> None:
        self._log = log
        self._watch = watch
        self._output = output
        self._emit = emit
        self._step = watch.step
        self._connected_at: float | None = None
        self._was_said = False

    def on_poll(self, poll: Poll) -> None:
        if self._step != self._watch.step:
            self._step = self._watch.step
            self._log.note_progress()
        self._log.poll(at_once=poll.has_ended)
        # Until a behavior connects there is no run to give an alert on.
        if self._output.has_connected and not (self._output.behaviors or self._was_said or poll.has_ended):
            self._explain_long_wait()

    def _explain_long_wait(self) -> None:
        """Tells of an exception in Unity's log, if the game has connected and is slow to ask for a decision."""
        self._connected_at = self._connected_at or time.monotonic()
        if time.monotonic() - self._connected_at <= FIRST_DECISION_SECONDS:
            return
        if thrown := self._log.behind_no_start():
            self._was_said = True
            failure = exception_failure(thrown, silence="Unity has asked for no decision yet", otherwise="")
            self._emit(Message(f"{failure.cause} {thrown.line.text}", is_urgent=True))
