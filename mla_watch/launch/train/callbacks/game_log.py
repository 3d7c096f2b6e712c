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
    chore = "Reading Unity's log"

    def __init__(self, log: GameLog, watch: RunWatch, output: TrainerOutput, emit: Listener) -> None:
        self._log, self._watch, self._output, self._emit = log, watch, output, emit
        self._step = watch.step
        self._connected_at: float | None = None
        self._was_said = False

    def on_poll(self, poll: Poll) -> None:
        if self._step != (step := self._watch.step):
            self._step = step
            self._log.note_progress()
        self._log.poll(at_once=poll.has_ended)
        # Until a behavior connects there is no run to give an alert on.
        if self._output.has_connected and not (self._output.behaviors or self._was_said or poll.has_ended):
            self._connected_at = self._connected_at or time.monotonic()
            waited = time.monotonic() - self._connected_at
            if waited > FIRST_DECISION_SECONDS and (thrown := self._log.behind_no_start()):
                self._was_said = True
                failure = exception_failure(thrown, "Unity has asked for no decision yet", "")
                self._emit(Message(f"{failure.cause} {thrown.line.text}", is_urgent=True))
