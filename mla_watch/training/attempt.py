"""One launch of the trainer, from its start to its last process."""

import time
from collections.abc import Callable
from dataclasses import replace

import yaml

from mla_watch.diagnosis.rules.pace import knows_pace
from mla_watch.logs.layout import RunSource, behaviors_in
from mla_watch.settings.launch_record import LaunchRecord, read_launches
from mla_watch.watching.config_resolver import ConfigResolver
from mla_watch.watching.follow import BehaviorWatch, Notice, RunWatch

from .checkpoints.best_model import BestKeeper, BestModel
from .failures.explain import hint_for, news_of
from .job import Job, Listener, Message, RunSnapshot
from .process.control_dir import ControlDir
from .process.machine import MachineGauge
from .process.output import TrainerOutput
from .process.trainer_process import TrainerProcess
from .prompts import game_was_lost, press_play
from .run_folder import RunFolder
from .run_options import RunOptions


class Attempt:
    def __init__(
        self, job: Job, options: RunOptions, control_dir: ControlDir, tell: Listener, keeps_records: bool
    ) -> None:
        self.options, self.folder = options, RunFolder(options, keeps_records)
        self.stop_was_said = False
        self.output = TrainerOutput(control_dir.output)
        self._job, self._control_dir, self._tell = job, control_dir, tell
        self._failed_chores: set[str] = set()
        self._hints_given: set[str] = set()
        self._losses_said = 0
        self._errors_said: set[str] = set()
        self._keepers: dict[BehaviorWatch, BestKeeper] = {}
        self._machine = MachineGauge()
        self._record = LaunchRecord(
            options.config.data,
            # The game's own arguments are left out, and so is a URL after a misspelt --notify: they may be secret.
            [flag for flag in options.command.flags if "://" not in flag],
            job.watch_config,
            time.time(),
            self.folder.earlier_files,
            self.folder.replaces_a_run,
            list(job.problems),
            str(job.practice or ""),
            self.folder.earlier_checkpoints,
        )
        earlier = read_launches(options.folder) if options.resume else []
        resolver = ConfigResolver(options.folder, job.watch_config, launches=[*earlier, self._record])
        self.watch = RunWatch(RunSource(options.run_id, options.folder), resolver)
        # A resumed run's history is known, and not announced again.
        self.guarded("Reading the run", self._read_log)
        self._files_before = {watch.monitor.history.file for watch in self.watch.behaviors}

    def start(self, first_step: int) -> None:
        command, practice = self.options.command, self._job.practice
        if self.options.is_derived:
            command = replace(command, config=self._control_dir.folder / "config.yaml")
            (self._control_dir.folder / "config.yaml").write_text(
                yaml.safe_dump(self.options.written.data), encoding="ascii"
            )
        self.process = TrainerProcess(
            self._job.trainer,
            command.arguments,
            self._control_dir,
            self.folder.log,
            practice.game_flags(first_step, self.options.copies) if practice else None,
            self._job.config_is_utf8,
            self._job.ends_with_watcher,
        )

    @property
    def is_training(self) -> bool:
        """Whether this launch has written a summary."""
        return any(
            watch.monitor.history.file not in self._files_before and watch.monitor.history.has_points_in_file
            for watch in self.watch.behaviors
        )

    @property
    def step(self) -> int:
        return sum(watch.monitor.context.step for watch in self.watch.behaviors)

    @property
    def left_play_mode(self) -> bool:
        """And nothing else went wrong: not coming back ends in a timeout, after the model is saved."""
        raised = self.output.last_raised
        is_expected = not raised or "took too long to respond" in raised.line
        return self._awaits_editor and self.output.game_said_goodbye and is_expected

    @property
    def _awaits_editor(self) -> bool:
        return self.output.lost_game and not self.options.game

    @property
    def is_stalled(self) -> bool:
        """Until its pace is known, a silent run may only be slow."""
        monitors = [watch.monitor for watch in self.watch.behaviors if knows_pace(watch.monitor.context)]
        return any(alert.rule == "stalled" for monitor in monitors for alert in monitor.open_alerts)

    def best_models(self) -> tuple[BestModel, ...]:
        results: list[BestModel | None] = []
        self.guarded(
            "Keeping the best model", lambda: results.extend(keeper.result() for keeper in self._keepers.values())
        )
        return tuple(filter(None, results))

    def look(self, has_ended: bool = False) -> list[Notice]:
        """Catch up with the trainer's output and its logs, and pass on the news."""
        notices: list[Notice] = []
        self.guarded("Reading the trainer's output", lambda: self._read_output(has_ended))
        self.guarded("Writing to the run's folder", self._keep_records)
        self.guarded("Reading the run", lambda: notices.extend(self._read_log()))
        if self.folder.is_adopted and self.options.trains:
            self.guarded("Keeping the best model", lambda: self._keep_best(has_ended))
        if not has_ended and self.process.stop_requested_at is None:
            self.guarded("Watching the clock and the computer", lambda: notices.extend(self._tick()))
        # What `lint` found was said before the launch.
        return [notice for notice in notices if not notice.is_about_config]

    def show(self) -> None:
        self._tell(RunSnapshot.of(self.watch, self._state()))

    def guarded(self, chore: str, work: Callable[[], object]) -> None:
        """No fault in watching may stop the trainer. Each is said once, and the chore is tried again."""
        try:
            work()
        except Exception as error:
            if chore not in self._failed_chores:
                self._failed_chores.add(chore)
                self._tell(Message(f"{chore} failed ({error!r}). Training goes on.", is_urgent=True))

    def _state(self) -> str:
        if self.process.has_ended:
            return "ended"
        if self.process.stop_requested_at is not None:
            return "saving"
        if self.is_training and not self.output.lost_game:
            return "training"
        if self.output.has_connected and not self.output.lost_game:
            return "waiting for the first summary"
        return "waiting for Play in the Editor" if self.output.is_listening and not self.options.game else "starting"

    def _read_output(self, to_the_end: bool) -> None:
        for line in self.output.read(to_the_end):
            self._tell(line)
            if hint := hint_for(line.text):
                self._say_once(hint)
        if self._losses_said < self.output.losses:
            self._losses_said = self.output.losses
            text = game_was_lost(self.options, self.output.game_said_goodbye)
            # A build is restarted with no help, and the Editor needs Play each time.
            if self.options.game:
                self._say_once(text)
            else:
                self._tell(Message(text, is_urgent=True))
        self._report_exceptions()
        if self.output.is_listening and not self.options.game:
            self._say_once(press_play(self.options))

    def _report_exceptions(self) -> None:
        for raised in self.output.tracebacks.take():
            # A worker's exception is raised again in the trainer.
            if raised.line not in self._errors_said and raised.line != "KeyboardInterrupt" and not self.left_play_mode:
                self._errors_said.add(raised.line)
                news = news_of(raised, self.options, self.output, self._job.practice is not None)
                self._tell(Message(news, is_urgent=True))

    def _say_once(self, text: str) -> None:
        if text not in self._hints_given:
            self._hints_given.add(text)
            self._tell(Message(text, is_urgent=True))

    def _keep_best(self, has_ended: bool) -> None:
        for watch in self.watch.behaviors:
            if watch not in self._keepers:
                self._keepers[watch] = BestKeeper(watch, self.folder.own)
            self._keepers[watch].poll(has_ended)

    def _tick(self) -> list[Notice]:
        self._machine.measure(self.process, self.options.folder)
        # One behavior speaks for the computer.
        for watch in self.watch.behaviors[:1]:
            watch.monitor.context.machine = tuple(self._machine.samples)
        # The trainer begins a log when a behavior connects.
        has_begun = any(watch.monitor.history.file not in self._files_before for watch in self.watch.behaviors)
        return self.watch.tick(expects_summaries=has_begun and not self._awaits_editor and not self.process.is_updating)

    def _keep_records(self) -> None:
        if not self.folder.is_adopted and self.folder.is_ready():
            self.folder.adopt(self._record)
        if self.folder.is_adopted:
            self.output.mirror_to(self.folder.log)

    def _read_log(self) -> list[Notice]:
        self.watch.track(behaviors_in(self.options.folder))
        return self.watch.poll()
