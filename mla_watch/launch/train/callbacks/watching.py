"""Reads the run's logs and the clock, and shows how it stands."""

from collections.abc import Sequence
from dataclasses import replace

from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.process.machine import MachineGauge
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.trainer_process import TrainerProcess
from mla_watch.model.events import Listener
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.layout import behaviors_in
from mla_watch.verdict.events import BehaviorEvent, Fired, Resolved

from .base import Poll


class ReadLogs:
    """Reads what the run's logs have gained, and puts the events that follow from it into the poll."""

    chore = "Reading the run"

    def __init__(self, watch: RunWatch) -> None:
        self._watch = watch
        self._earlier_files: set[str] = set()

    def catch_up(self) -> None:
        """Reads what a resumed run has logged before this launch, so that it is known and not announced again."""
        self.on_poll(Poll(has_ended=False, is_stopping=False))
        self._earlier_files = {behavior.history.file for behavior in self._watch.behaviors}

    def on_poll(self, poll: Poll) -> None:
        if poll.awaits_project:
            return
        try:
            self._watch.track(behaviors_in(self._watch.run.path))
            poll.events += self._without_lint(self._watch.poll())
        finally:
            # The trainer begins a log when a behavior connects.
            histories = [behavior.history for behavior in self._watch.behaviors]
            new = [history for history in histories if history.file not in self._earlier_files]
            poll.has_log = bool(new)
            poll.is_training = any(history.has_points_in_file for history in new)

    def _without_lint(self, events: Sequence[BehaviorEvent]) -> list[BehaviorEvent]:
        """The events without the alerts that come from `lint`, which were said before the launch."""
        rules = [rule for behavior in self._watch.behaviors for rule in behavior.monitor.rules.values()]
        said = {rule.id for rule in rules if rule.from_lint}
        return [event for event in events if not (isinstance(event, Fired | Resolved) and event.alert.rule in said)]


class WatchMachine:
    """Runs the rules that need no new summary: those on stalls, disk and memory."""

    chore = "Watching the clock and the computer"

    def __init__(
        self, watch: RunWatch, process: TrainerProcess, output: TrainerOutput, game_log: GameLog, in_editor: bool
    ) -> None:
        self._watch = watch
        self._process = process
        self._output = output
        self._game_log = game_log
        self._in_editor = in_editor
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
    """Emits the poll's events, and a snapshot of the run for the live view."""

    chore = "Drawing"

    def __init__(self, watch: RunWatch, output: TrainerOutput, in_editor: bool, emit: Listener) -> None:
        self._watch = watch
        self._output = output
        self._in_editor = in_editor
        self._emit = emit

    def on_poll(self, poll: Poll) -> None:
        has_finished = poll.is_training and self._watch.is_complete and not self._only_plays
        is_at_end = poll.has_ended or poll.is_stopping or has_finished
        for event in poll.events:
            self._emit(replace(event, is_at_end=is_at_end))
        self._emit(self._watch.snapshot(self._state(poll)))

    @property
    def _only_plays(self) -> bool:
        """Whether the trainer runs with --inference, which goes on past `max_steps`."""
        return any(behavior.curves.settings.get("inference") for behavior in self._watch.behaviors)

    def _state(self, poll: Poll) -> str:
        """What the trainer is doing."""
        output = self._output
        if poll.has_ended:
            return "ended"
        if poll.is_stopping:
            return "saving"
        is_stepping = poll.is_training or (poll.has_log and self._watch.alive_at)
        if is_stepping and not output.lost_game:
            return "training"
        if output.has_connected and not output.lost_game:
            return "waiting for the first summary"
        if output.is_listening and self._in_editor:
            return "waiting for Play in the Editor"
        return "starting"
