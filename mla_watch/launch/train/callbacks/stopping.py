"""Decides on a stop. The first callback to ask for one gives the reason."""

import time

from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.signals import Stop
from mla_watch.launch.train.early_stopping import StopConditions
from mla_watch.model.exit_codes import ExitCode
from mla_watch.runs.follow import RunWatch

from .base import Poll

HUNG = Stop("a hang", ExitCode.PROBLEM)
THREAD_DIED = Stop("an error in the trainer", ExitCode.PROBLEM)
# A stall counts as a hang after this much more.
HANG_SECONDS = 20


class StopOnDeadThread:
    """Stops a trainer whose learning thread has died, as it would play on and learn nothing."""

    chore = "Checking the trainer's threads"

    def __init__(self, output: TrainerOutput) -> None:
        self._output = output

    def on_poll(self, poll: Poll) -> None:
        if self._output.dead_thread:
            poll.stop = poll.stop or THREAD_DIED


class StopOnConditions:
    """Stops on what the user asked for. `began` is when the first attempt did."""

    chore = "Checking whether to stop"

    def __init__(self, conditions: StopConditions, watch: RunWatch, began: float) -> None:
        self._conditions = conditions
        self._watch = watch
        self._began = began

    def on_poll(self, poll: Poll) -> None:
        if poll.has_ended:
            # An alert that came with a crash would not fire again after a restart.
            poll.stop = self._conditions.met(self._watch, poll.events, is_training=False)
        elif not poll.is_stopping:
            poll.stop = (
                poll.stop
                or self._conditions.out_of_time(time.monotonic() - self._began)
                or self._conditions.met(self._watch, poll.events, poll.is_training)
            )


class StopOnHang:
    """Stops a trainer that stays stalled, so that it can be started again."""

    chore = "Checking for a hang"

    def __init__(self, watch: RunWatch) -> None:
        self._watch = watch
        self._stalled_since: float | None = None

    def on_poll(self, poll: Poll) -> None:
        if not any(behavior.monitor.is_stalled for behavior in self._watch.behaviors):
            self._stalled_since = None
            return
        now = time.monotonic()
        self._stalled_since = self._stalled_since or now
        if now - self._stalled_since > HANG_SECONDS and not poll.has_ended:
            poll.stop = poll.stop or HUNG
