"""Sees a job through: one attempt, and after a crash as many more as --auto-resume allows."""

import time
from dataclasses import replace

from mla_watch.launch.install.trainer import FROM_FLAG, Trainer
from mla_watch.launch.install.versions import foreseen_failures, versions_of
from mla_watch.launch.job import Job
from mla_watch.launch.practice import python_for_practice
from mla_watch.launch.process.control_dir import ControlDir
from mla_watch.launch.process.signals import StopRequests
from mla_watch.launch.train.callbacks.stopping import HUNG, THREAD_DIED
from mla_watch.launch.train.checkpoints.resume import Resume
from mla_watch.launch.train.checkpoints.warm_start import command_from_best, with_warm_start
from mla_watch.model.errors import MlaWatchError
from mla_watch.model.events import Event, Listener, Message
from mla_watch.model.wording import duration
from mla_watch.runs.records.journal import Journal, JournalEntry, read_journal
from mla_watch.runs.records.launch import refuse_later_launches
from mla_watch.sources.config.run_options import RunOptions
from mla_watch.system.debug_log import log_traceback

from .attempt import Attempt
from .result import Result
from .run_folder import refuse_if_unusable

FIRST_BACK_OFF, LONGEST_BACK_OFF = 2, 60


class Supervisor:
    def __init__(self, job: Job, trainer: Trainer, listener: Listener, requests: StopRequests) -> None:
        self._job, self._trainer, self._listener, self._requests = job, trainer, listener, requests
        self._control_dir, self._journal = ControlDir(job.options.folder), Journal(job.options.folder)
        self._began = time.monotonic()
        self._said_of_project: set[object] = set()

    def run(self) -> Result:
        if self._job.practice:
            python_for_practice(self._trainer)
        with self._control_dir.claimed(self._job.options.run_id):
            refuse_if_unusable(self._job.options)
            self._versions = versions_of(self._trainer)
            for failure in foreseen_failures(self._versions):
                self._warn(failure.cause + f" {failure.fix}")
            attempt, result = self._attempt(self._job.options, is_restart=False)
            restarts, furthest = 0, -1
            while self._may_restart(attempt, result, restarts, has_progressed=attempt.step > furthest):
                restarts, furthest = restarts + 1, max(furthest, attempt.step)
                if not self._back_off(attempt, result, restarts):
                    break
                try:
                    attempt, result = self._attempt(self._options_after(attempt), is_restart=True)
                except (MlaWatchError, OSError) as error:
                    self._warn(f"It cannot be started again: {error}")
                    break
            return self._sum_up(attempt, result, restarts)

    def _attempt(self, options: RunOptions, is_restart: bool) -> tuple[Attempt, Result]:
        first_step, keeps_records = 0, options.resume or is_restart
        if options.resume:
            refuse_later_launches(options.folder)
            resume = Resume(options, self._versions, lambda text: self._say("repair", text), self._warn)
            options, first_step = resume.ready(), resume.step
        options, change = with_warm_start(options)
        if change:
            self._emit(Message(change))
        self._last_options = options
        attempt = Attempt(replace(self._job, options=options), self._journal, self._emit, self._requests, keeps_records)
        return attempt, attempt.run(
            self._trainer, self._versions, self._control_dir, first_step, self._began, self._said_of_project
        )

    def _options_after(self, attempt: Attempt) -> RunOptions:
        # Until a forced attempt has begun its own log, the folder holds the run that it was told to replace.
        if attempt.folder.replaces_a_run and not attempt.folder.is_adopted:
            return self._last_options
        return self._job.options.plus("--resume") if attempt.folder.path.is_dir() else self._job.options

    def _may_restart(self, attempt: Attempt, result: Result, restarts: int, has_progressed: bool) -> bool:
        was_asked_to_stop = self._requests.reason or attempt.stop not in (None, HUNG, THREAD_DIED)
        if not self._job.restarts or not result.failure or was_asked_to_stop:
            return False
        if not result.failure.is_passing:
            why = "a second try would fail the same way"
        elif attempt.met_at_crash:
            why = f"it met {attempt.met_at_crash.reason}"
        elif restarts >= self._job.restarts:
            why = "--auto-resume allows no more"
        elif not has_progressed:
            why = "it failed again with no progress"
        else:
            return True
        self._emit(Message(f"It is not started again, as {why}."))
        return False

    def _back_off(self, attempt: Attempt, result: Result, restarts: int) -> bool:
        """False if the user stopped it meanwhile, or time ran out."""
        seconds = min(LONGEST_BACK_OFF, FIRST_BACK_OFF * 2 ** min(restarts - 1, 10))
        cause = result.failure.cause if result.failure else ""
        self._say("restart", cause + f" Restart {restarts} of {self._job.restarts} in {duration(seconds)}.", True)
        if attempt.folder.is_adopted:
            self._journal.flush()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._requests.reason:
            time.sleep(0.1)
        return not self._requests.reason and not self._job.stop_conditions.out_of_time(time.monotonic() - self._began)

    def _sum_up(self, attempt: Attempt, result: Result, restarts: int) -> Result:
        job, result = self._job, replace(result, seconds=time.monotonic() - self._began, restarts=restarts)
        text = f"{result.sentence} " + result.failure.cause if result.failure else result.sentence
        fix = result.failure.fix if result.failure else None
        self._journal.add(JournalEntry("end", text, ending=result.ending, fix=fix))
        if attempt.folder.is_adopted:
            self._journal.flush()
        if result.diagnosis:
            journal = tuple(read_journal(attempt.folder.path))
            result = replace(result, diagnosis=replace(result.diagnosis, journal=journal))
        if result.best_models:
            own_flags = job.practice.flags_to_repeat() if job.practice else []
            own_flags += [f"--set={edit}" for edit in job.edits]
            if self._trainer.origin == FROM_FLAG:
                own_flags.append(f"--trainer={self._trainer.script or self._trainer.python}")
            result = replace(result, command_from_best=tuple(command_from_best(job.command, job.options, own_flags)))
        return result

    def _emit(self, event: Event) -> None:
        try:
            self._listener(event)
        except Exception:
            # The listener is the only way to say anything.
            log_traceback("Passing on an event")

    def _warn(self, text: str) -> None:
        self._emit(Message("Warning: " + text, is_urgent=True))

    def _say(self, kind: str, text: str, is_urgent: bool = False) -> None:
        self._journal.add(JournalEntry(kind, text))
        self._emit(Message(text, is_urgent))
