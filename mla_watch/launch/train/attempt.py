"""One start of the trainer, from its launch to its last process."""

import functools
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import yaml

from mla_watch.launch.failures.exceptions import silenced_by
from mla_watch.launch.failures.explain import explain, refused_weights
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.failures.silence import hang
from mla_watch.launch.fingerprints import record_game
from mla_watch.launch.install.trainer import Trainer
from mla_watch.launch.install.versions import Versions
from mla_watch.launch.job import Job
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.process.signals import Stop, StopRequests
from mla_watch.launch.process.trainer_process import TrainerProcess
from mla_watch.launch.train.callbacks.base import Callback, Poll
from mla_watch.launch.train.callbacks.game_faults import RecordGameFaults
from mla_watch.launch.train.callbacks.game_log import ReadGameLog
from mla_watch.launch.train.callbacks.output import RelayOutput, left_play_mode
from mla_watch.launch.train.callbacks.project import ReadProject
from mla_watch.launch.train.callbacks.records import KeepBestModel, RecordLaunch, WriteJournal
from mla_watch.launch.train.callbacks.stopping import HUNG, THREAD_DIED, StopOnConditions, StopOnDeadThread, StopOnHang
from mla_watch.launch.train.callbacks.watching import Display, ReadLogs, WatchMachine
from mla_watch.model.events import Listener, Message
from mla_watch.model.failure import Failure
from mla_watch.rules.lint_rules import stays_open
from mla_watch.runs.config_resolver import ConfigResolver
from mla_watch.runs.diagnose import diagnosis_of
from mla_watch.runs.follow import RunWatch
from mla_watch.runs.layout import RunSource
from mla_watch.runs.models.ownership import latest_checkpoint
from mla_watch.runs.records.heartbeat import hook_setting
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.runs.records.launch import LaunchRecord, read_launches
from mla_watch.system.debug_log import log_traceback

from .result import Ending, Result
from .run_folder import RunFolder

POLL_SECONDS = 0.4
# A hung trainer gets this long to save. With nobody at the keyboard, any other stop must end somehow too.
HUNG_SAVE_SECONDS, UNATTENDED_SAVE_SECONDS = 40, 900

T = TypeVar("T")


class Attempt:
    """`job.options` are those of this attempt, which for a restart are not the ones typed."""

    def __init__(self, job: Job, journal: Journal, emit: Listener, requests: StopRequests, keeps_records: bool) -> None:
        self._job, self._journal, self._emit, self._requests = job, journal, emit, requests
        self.folder = RunFolder(job.options, keeps_records)
        # The condition that ended it, and one that was met only as it crashed.
        self.stop: Stop | None = None
        self.met_at_crash: Stop | None = None
        self._failed_chores: set[str] = set()
        self._stop_was_said = False
        self._presses_answered = 0
        self._game_log = GameLog(job.options, job.project)
        self._record = _launch_record(job, self.folder)
        path, earlier = self.folder.path, read_launches(self.folder.path) if job.options.resume else []
        resolver = ConfigResolver(path, job.watch_config, launches=[*earlier, self._record])
        self._watch = RunWatch(RunSource(job.options.run_id, path), resolver)
        self._read_logs, self._keep_best = ReadLogs(self._watch), KeepBestModel(self._watch, self.folder)
        self._guarded(self._read_logs.chore, self._read_logs.catch_up)

    @property
    def step(self) -> int:
        return self._watch.step

    def run(
        self,
        trainer: Trainer,
        versions: Versions,
        control_dir: ControlDir,
        first_step: int,
        began: float,
        said: set[object],
    ) -> Result:
        """`began` is when the first attempt did, for --max-time. `said` is what earlier ones said of the project."""
        self._warn_of_open_rules()
        self._output, self._process = TrainerOutput(control_dir.output), self._start(trainer, control_dir, first_step)
        self._requests.on_request = self._process.request_stop
        self._say("launch", _opening(self._job))
        self._project = ReadProject(
            self._job, self._record.started, self.folder, self._output, versions, said, self._emit
        )
        callbacks = self._callbacks(began)
        while not self._process.wait(POLL_SECONDS):
            poll = self._poll(callbacks, has_ended=False)
            if not poll.is_stopping:
                self.stop = self._requests.condition or poll.stop
            self._carry_out_stop()
        self._process.reap()
        poll = self._poll(callbacks, has_ended=True)
        self.met_at_crash = poll.stop if self._process.exit_code and poll.stop is not THREAD_DIED else None
        return self._result(poll.is_training)

    def _callbacks(self, began: float) -> list[Callback]:
        job, watch, output, in_editor = self._job, self._watch, self._output, not self._job.options.game
        return [
            RelayOutput(output, job.options, self._game_log, job.practice is not None, self._emit),
            RecordGameFaults(self._journal, output, job.options, self._game_log),
            RecordLaunch(self.folder, self._record, output),
            self._project,
            self._read_logs,
            ReadGameLog(self._game_log, watch, output, self._emit),
            *([self._keep_best] if job.options.trains else []),
            WatchMachine(watch, self._process, output, self._game_log, in_editor),
            WriteJournal(self._journal, self.folder),
            Display(watch, output, in_editor, self._emit),
            StopOnDeadThread(output),
            StopOnConditions(job.stop_conditions, watch, began),
            # In the Editor a stall is most likely the Pause button.
            *([StopOnHang(watch)] if job.restarts and not in_editor else []),
        ]

    def _poll(self, callbacks: list[Callback], has_ended: bool) -> Poll:
        poll = Poll(has_ended, is_stopping=self._process.stop_requested_at is not None)
        for callback in callbacks:
            self._guarded(callback.chore, functools.partial(callback.on_poll, poll))
        return poll

    def _guarded(self, chore: str, work: Callable[[], T]) -> T | None:
        """No fault in watching may stop the trainer. Each is said once, and the chore is tried again."""
        try:
            return work()
        except Exception as error:
            if chore not in self._failed_chores:
                self._failed_chores.add(chore)
                self._emit(Message(f"{chore} failed ({error!r}). Training goes on.{log_traceback(chore)}", True))
            return None

    def _say(self, kind: str, text: str, is_urgent: bool = False) -> None:
        self._journal.add(JournalEntry(kind, text))
        self._emit(Message(text, is_urgent))

    def _warn_of_open_rules(self) -> None:
        alerts = (alert for behavior in self._watch.behaviors for alert in behavior.monitor.open_alerts)
        for rule in sorted({alert.rule for alert in alerts if alert.is_pressing} & self._job.stop_conditions.rules):
            text = f"Warning: {rule} is open already, so --stop-on acts only if it resolves and fires again."
            self._emit(Message(text, is_urgent=True))

    def _start(self, trainer: Trainer, control_dir: ControlDir, first_step: int) -> TrainerProcess:
        job, command = self._job, self._job.options.command
        if job.options.is_derived:
            command = replace(command, config=(copy := control_dir.config))
            copy.write_text(yaml.safe_dump(job.options.written.data), encoding="ascii")
        game_flags = job.practice.game_flags(first_step, job.options.copies) if job.practice else None
        unity_log = {
            "run_logs": str(self.folder.path / "run_logs"),
            "in_editor": not job.options.game,
            "project": job.project and str(job.project),
            "success": _goals(job),
        }
        return TrainerProcess(
            trainer,
            command.without("listen").arguments,
            control_dir,
            self.folder.log,
            game_flags,
            job.config_is_utf8,
            job.ends_with_watcher,
            hook_settings={
                "inspect": unity_log if job.inspects else None,
                # Starting from another run's weights overwrites none, and a part of them may be all that is wanted.
                "may_load_part": not job.is_checked and not job.options.resume,
                # Steps that are only played are not trained.
                "heartbeat": hook_setting(self.folder.path) if job.options.trains else None,
            },
            listen=job.options.listen,
        )

    def _carry_out_stop(self) -> None:
        requests, process, output = self._requests, self._process, self._output
        if not (reason := requests.reason or (self.stop and self.stop.reason)):
            return
        process.request_stop()
        if not self._stop_was_said:
            self._stop_was_said = True
            self._say("stop", f"Stopping because of {reason}. The trainer is saving the model.", is_urgent=True)
        if self._presses_answered < 2 <= requests.presses:
            self._emit(
                Message("Saving is under way. Ctrl+C once more kills the trainer, and may lose the model.", True)
            )
        self._presses_answered = requests.presses
        waited = time.monotonic() - (process.stop_requested_at or time.monotonic())
        is_stuck = self.stop is HUNG or (self.stop is THREAD_DIED and not output.was_interrupted)
        is_overdue = waited > (HUNG_SAVE_SECONDS if is_stuck else UNATTENDED_SAVE_SECONDS)
        if (requests.presses >= 3 or is_overdue) and not process.was_killed:
            self._emit(Message("Killing the trainer.", is_urgent=True))
            process.kill()
        elif output.is_listening and not output.has_connected:
            # No game has joined, so there is nothing to save, and the trainer would wait ten seconds for one.
            process.kill()

    def _ending(self) -> tuple[Ending, int, str | None, Failure | None]:
        """The trainer's exit code alone does not say: it is 0 after Ctrl+C, with or without a model."""
        process, output, options = self._process, self._output, self._job.options
        request, stop = self._requests.reason, self.stop
        code = 0 if process.was_killed and not output.has_connected else process.exit_code
        left = left_play_mode(output, options)
        if output.dead_thread:
            code = code or THREAD_DIED.exit_code
            return "failed", code, request, self._explain(code)
        if stop is HUNG and not request:
            thrown = self._game_log.behind_stall()
            reading = self._project.reading
            failure = silenced_by(thrown, options, reading) if thrown else hang(options, reading)
            return "failed", code or HUNG.exit_code, request, failure
        if code and not (process.was_killed and (request or stop)) and not left:
            return "failed", code, request, self._explain(code)
        if stop and stop is not HUNG:
            return "stopped", code or stop.exit_code, stop.reason, None
        if output.was_interrupted or left or (request and not self._watch.is_complete):
            return "interrupted", code, request or ("leaving Play mode" if left else None), None
        return "finished", code, request, None

    def _explain(self, code: int) -> Failure:
        is_practice = self._job.practice is not None
        return explain(self._job.options, self._output, self._game_log, code, is_practice, self._project.reading)

    def _result(self, has_trained: bool) -> Result:
        (ending, code, reason, failure), folder, output = self._ending(), self.folder, self._output
        # Then the run is as it was, and no advice that rests on this launch's settings holds for it.
        was_refused = self._job.options.resume and not has_trained and refused_weights(output)
        if was_refused:
            self._guarded("Taking back the launch", folder.withdraw)
        diagnosis = None if was_refused else self._guarded("Summing up", lambda: diagnosis_of(self._watch, ending))
        # Then the folder is that of another trainer, which began at the same moment.
        lost_race = any("Previous data from this run ID was found" in line for line in output.last_lines)
        is_free = ending != "finished" and not (has_trained or lost_race) and folder.remove_if_stub(output.path.parent)
        if not lost_race:
            self._guarded("Putting back the run's status", folder.restore_if_unused)
        if failure:
            checkpoints = map(latest_checkpoint, self._watch.behaviors)
            can_resume = self._guarded("Summing up", lambda: any(each and each.step for each in checkpoints))
            failure = failure.after_training(has_trained, can_resume=bool(can_resume))
        return Result(
            self._job.options.run_id,
            ending,
            code,
            folder.log if os.path.isfile(folder.log) else output.path,
            reason,
            tuple(folder.new_models()),
            () if is_free or was_refused else self._guarded(self._keep_best.chore, self._keep_best.results) or (),
            None if is_free else diagnosis,
            failure,
            is_free,
            unsaved_steps=sum(each.steps_trained for each in self._watch.behaviors) if is_free else 0,
            earlier_models=tuple(folder.earlier_models()),
        )


def _launch_record(job: Job, folder: RunFolder) -> LaunchRecord:
    return LaunchRecord(
        job.options.config.data,
        # A URL after a misspelt --notify is left out, as it may be secret.
        [flag for flag in job.options.command.flags if "://" not in flag],
        job.watch_config,
        time.time(),
        folder.earlier_files,
        folder.replaces_a_run,
        [problem.as_data() for problem in job.problems if stays_open(problem)],
        str(job.practice or ""),
        folder.earlier_checkpoints,
        note=job.note,
        own_flags=list(job.own_flags),
        retry_of=job.retry_of,
        # The practice game is no part of the user's project.
        game=None if job.practice else record_game(job.options, job.project),
        game_arguments=list(job.options.command.game_arguments),
        initialize_from=job.command.given.get("initialize_from", ""),
        started_in=_working_folder(folder),
        config_files=job.config_files,
    )


def _working_folder(folder: RunFolder) -> str:
    """Relative to the run, so that it holds when the project is moved. On Windows, two drives have no such path."""
    try:
        return os.path.relpath(os.path.realpath(os.curdir), os.path.realpath(folder.path)).replace(os.sep, "/")
    except ValueError:
        return os.path.realpath(os.curdir)


def _opening(job: Job) -> str:
    options = job.options
    text = f"{'Resuming' if options.resume else 'Starting'} {options.run_id} in {options.folder}"
    if job.practice:
        return f"{text}, on the practice game. Ctrl+C saves and stops."
    return f"{text}. Ctrl+C saves and stops." + (
        "" if options.game else " With no --env, it trains in the Unity Editor."
    )


def _goals(job: Job) -> dict[str, str]:
    """By behavior, and under "" for any other. Empty where `success` in the user's settings decides."""
    names = ["", *(job.watch_config.file or {}).get("behaviors", {})]
    options = {name: job.watch_config.for_behavior(name) for name in names}
    return {name: "" if each.success else each.goal or "reach" for name, each in options.items()}
