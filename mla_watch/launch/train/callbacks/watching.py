"""Reads the run's logs and the clock, and shows how it stands."""

from dataclasses import replace

from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.process.machine import MachineGauge
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.trainer_process import TrainerProcess
from mla_watch.model.events import Listener
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.layout import behaviors_in
from mla_watch.verdict.events import Fired, Resolved

from .base import Poll


class ReadLogs:
    chore = "Reading the run"

    def __init__(self, watch: RunWatch) -> None:
        self._watch = watch
        self._earlier_files: set[str] = set()

    def catch_up(self) -> None:
        """A resumed run's history is known, and not announced again."""
        self.on_poll(Poll(has_ended=False, is_stopping=False))
        self._earlier_files = {behavior.history.file for behavior in self._watch.behaviors}

    def on_poll(self, poll: Poll) -> None:
        if poll.awaits_project:
            return
        try:
            self._watch.track(behaviors_in(self._watch.run.path))
            events = self._watch.poll()
            # What `lint` found was said before the launch.
            said = {rule.id for each in self._watch.behaviors for rule in each.monitor.rules.values() if rule.from_lint}
            poll.events += [
                event for event in events if not (isinstance(event, Fired | Resolved) and event.alert.rule in said)
            ]
        finally:
            # The trainer begins a log when a behavior connects.
            new = [each.history for each in self._watch.behaviors if each.history.file not in self._earlier_files]
            poll.has_log, poll.is_training = bool(new), any(history.has_points_in_file for history in new)


class WatchMachine:
    chore = "Watching the clock and the computer"

    def __init__(
        self, watch: RunWatch, process: TrainerProcess, output: TrainerOutput, game_log: GameLog, in_editor: bool
    ) -> None:
        self._game_log = game_log
        self._watch, self._process, self._output, self._in_editor = watch, process, output, in_editor
        self._gauge = MachineGauge()

    def on_poll(self, poll: Poll) -> None:
        if poll.has_ended or poll.is_stopping:
            return
        self._gauge.measure(self._process, self._watch.run.path)
        awaits_play = self._in_editor and self._output.lost_game
        expects_summaries = poll.has_log and not awaits_play and not self._process.is_updating
        thrown = self._game_log.behind_stall()
        poll.events += self._watch.tick(expects_summaries, tuple(self._gauge.samples), thrown.line if thrown else None)


class Display:
    chore = "Drawing"

    def __init__(self, watch: RunWatch, output: TrainerOutput, in_editor: bool, emit: Listener) -> None:
        self._watch, self._output, self._in_editor, self._emit = watch, output, in_editor, emit

    def on_poll(self, poll: Poll) -> None:
        has_finished = poll.is_training and self._watch.is_complete and not self._only_plays
        is_at_end = poll.has_ended or poll.is_stopping or has_finished
        for event in poll.events:
            self._emit(replace(event, is_at_end=is_at_end))
        self._emit(self._watch.snapshot(self._state(poll)))

    @property
    def _only_plays(self) -> bool:
        """Inference goes on past `max_steps`."""
        return any(behavior.curves.settings.get("inference") for behavior in self._watch.behaviors)

    def _state(self, poll: Poll) -> str:
        output = self._output
        if poll.has_ended:
            return "ended"
        if poll.is_stopping:
            return "saving"
        if (poll.is_training or (poll.has_log and self._watch.alive_at)) and not output.lost_game:
            return "training"
        if output.has_connected and not output.lost_game:
            return "waiting for the first summary"
        return "waiting for Play in the Editor" if output.is_listening and self._in_editor else "starting"
