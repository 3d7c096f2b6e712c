"""Sees a training through: launches it, stops it when asked, starts it again after a crash, and sums it up."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import replace

from mla_watch.errors import MlaWatchError
from mla_watch.install.trainer import FROM_FLAG
from mla_watch.install.versions import foreseen_failures, versions_of
from mla_watch.logs.journal import Journal, JournalEntry, read_journal
from mla_watch.watching.follow import Notice
from mla_watch.wording import duration

from .attempt import Attempt
from .checkpoints.resume import Resume
from .checkpoints.warm_start import command_from_best, with_warm_start
from .chronicle import entry_for
from .job import Job, Listener, Message, Result, Update
from .outcome import HUNG, THREAD_DIED, result_of
from .process.control_dir import ControlDir
from .process.signals import Stop, StopRequests
from .run_folder import refuse_if_unusable
from .run_options import RunOptions

POLL_SECONDS = 0.4
# A stall counts as a hang after this much more. A hung trainer then gets this long to save.
HANG_SECONDS, HUNG_SAVE_SECONDS = 20, 40
# With nobody at the keyboard, a stop that never completes must end somehow.
UNATTENDED_SAVE_SECONDS = 900
FIRST_BACK_OFF, LONGEST_BACK_OFF = 2, 60


class Supervisor:
    def __init__(self, job: Job, listener: Listener, requests: StopRequests) -> None:
        self._job, self._listener, self._requests = job, listener, requests
        self._control_dir, self._journal = ControlDir(job.options.folder), Journal(job.options.folder)
        self._began = time.monotonic()
        self._stop: Stop | None = None
        self._met_at_crash: Stop | None = None
        self._stalled_since: float | None = None
        self._presses_answered = 0

    def run(self) -> Result:
        with self._control_dir.claimed(self._job.options.run_id):
            refuse_if_unusable(self._job.options)
            self._versions = versions_of(self._job.trainer)
            for failure in foreseen_failures(self._versions):
                self._warn(f"{failure.cause} {failure.fix}")
            launch = self._launch(self._job.options, is_restart=False)
            result, restarts, furthest = self._see_through(launch), 0, -1
            while self._may_restart(result, restarts, has_progressed=launch.step > furthest):
                restarts, furthest = restarts + 1, max(furthest, launch.step)
                if not self._back_off(launch, result, restarts):
                    break
                try:
                    launch = self._launch(self._options_after(launch), is_restart=True)
                except (MlaWatchError, OSError) as error:
                    self._warn(f"It cannot be started again: {error}")
                    break
                result = self._see_through(launch)
            return self._sum_up(launch, result, restarts)

    def _tell(self, update: Update) -> None:
        with contextlib.suppress(Exception):
            self._listener(update)

    def _warn(self, text: str) -> None:
        self._tell(Message(f"Warning: {text}", is_urgent=True))

    def _record(self, kind: str, text: str, is_urgent: bool = False) -> None:
        self._journal.add(JournalEntry(kind, text))
        self._tell(Message(text, is_urgent))

    def _launch(self, options: RunOptions, is_restart: bool) -> Attempt:
        first_step, goes_on = 0, options.resume
        if options.resume:
            recovery = Resume(options, self._versions, lambda text: self._record("repair", text), self._warn)
            options, first_step = recovery.ready(), recovery.step
        options, change = with_warm_start(options)
        if change:
            self._tell(Message(change))
        launch = Attempt(self._job, options, self._control_dir, self._tell, keeps_records=goes_on or is_restart)
        open_rules = {
            alert.rule for watch in launch.watch.behaviors for alert in watch.monitor.open_alerts if alert.is_warning
        }
        for rule in sorted(open_rules & self._job.stop_conditions.rules):
            self._warn(f"{rule} is open already, so --stop-on acts only if it resolves and fires again.")
        launch.start(first_step)
        self._stop, self._stalled_since = None, None
        self._record("launch", _opening(options, self._job))
        return launch

    def _options_after(self, launch: Attempt) -> RunOptions:
        # Until a forced launch has begun its own log, the folder holds the run that it was told to replace.
        if launch.folder.replaces_a_run and not launch.folder.is_adopted:
            return launch.options
        return self._job.options.plus("--resume") if launch.options.folder.is_dir() else self._job.options

    def _see_through(self, launch: Attempt) -> Result:
        self._requests.on_request = launch.process.request_stop
        while not launch.process.wait(POLL_SECONDS):
            notices = self._look(launch)
            launch.guarded("Checking whether to stop", lambda: self._check_conditions(launch, notices))  # noqa: B023
            self._carry_out_stop(launch)
        launch.process.reap()
        notices = self._look(launch, has_ended=True)
        if launch.process.exit_code:
            # An alert that came with the crash would not fire again after a restart.
            self._met_at_crash = self._job.stop_conditions.met(launch.watch, notices, is_training=False)
        return result_of(launch, self._requests.reason, self._stop, self._job.practice is not None)

    def _look(self, launch: Attempt, has_ended: bool = False) -> list[Notice]:
        notices = launch.look(has_ended)
        for notice in notices:
            self._tell(notice)
            if entry := entry_for(notice):
                self._journal.add(entry)
        if launch.folder.is_adopted:
            self._journal.flush()
        launch.guarded("Drawing", launch.show)
        return notices

    def _check_conditions(self, launch: Attempt, notices: Sequence[Notice]) -> None:
        if launch.process.stop_requested_at is not None:
            return
        conditions, now = self._job.stop_conditions, time.monotonic()
        self._stalled_since = (self._stalled_since or now) if launch.is_stalled else None
        # In the Editor a stall is most likely the Pause button.
        has_hung = self._job.restarts and launch.options.game and now - (self._stalled_since or now) > HANG_SECONDS
        self._stop = (
            self._requests.condition
            or (THREAD_DIED if launch.output.dead_thread else None)
            or conditions.out_of_time(now - self._began)
            or conditions.met(launch.watch, notices, launch.is_training)
            or (HUNG if has_hung else None)
        )

    def _carry_out_stop(self, launch: Attempt) -> None:
        requests, process = self._requests, launch.process
        if not (reason := requests.reason or (self._stop and self._stop.reason)):
            return
        process.request_stop()
        if not launch.stop_was_said:
            launch.stop_was_said = True
            self._record("stop", f"Stopping because of {reason}. The trainer is saving the model.", is_urgent=True)
        if self._presses_answered < 2 <= requests.presses:
            self._tell(
                Message("Saving is under way. Ctrl+C once more kills the trainer, and may lose the model.", True)
            )
        self._presses_answered = requests.presses
        waited = time.monotonic() - (process.stop_requested_at or time.monotonic())
        is_stuck = self._stop is HUNG or (self._stop is THREAD_DIED and not launch.output.was_interrupted)
        is_overdue = waited > (HUNG_SAVE_SECONDS if is_stuck else UNATTENDED_SAVE_SECONDS)
        if (requests.presses >= 3 or is_overdue) and not process.was_killed:
            self._tell(Message("Killing the trainer.", is_urgent=True))
            process.kill()
        elif launch.output.is_listening and not launch.output.has_connected:
            # No game has joined, so there is nothing to save, and the trainer would wait ten seconds for one.
            process.kill()

    def _may_restart(self, result: Result, restarts: int, has_progressed: bool) -> bool:
        was_asked_to_stop = self._requests.reason or self._stop not in (None, HUNG, THREAD_DIED)
        if not self._job.restarts or not result.failure or was_asked_to_stop:
            return False
        if not result.failure.is_passing:
            why = "a second try would fail the same way"
        elif self._met_at_crash:
            why = f"it met {self._met_at_crash.reason}"
        elif restarts >= self._job.restarts:
            why = "--auto-resume allows no more"
        elif not has_progressed:
            why = "it failed again with no progress"
        else:
            return True
        self._tell(Message(f"It is not started again, as {why}."))
        return False

    def _back_off(self, launch: Attempt, result: Result, restarts: int) -> bool:
        """False if the user stopped it meanwhile, or time ran out."""
        seconds = min(LONGEST_BACK_OFF, FIRST_BACK_OFF * 2 ** min(restarts - 1, 10))
        cause = result.failure.cause if result.failure else ""
        self._record("restart", f"{cause} Restart {restarts} of {self._job.restarts} in {duration(seconds)}.", True)
        if launch.folder.is_adopted:
            self._journal.flush()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._requests.reason:
            time.sleep(0.1)
        return not self._requests.reason and not self._job.stop_conditions.out_of_time(time.monotonic() - self._began)

    def _sum_up(self, launch: Attempt, result: Result, restarts: int) -> Result:
        result = replace(result, seconds=time.monotonic() - self._began, restarts=restarts)
        text = f"{result.sentence} {result.failure.cause}" if result.failure else result.sentence
        self._journal.add(JournalEntry("end", text, ending=result.ending))
        if launch.folder.is_adopted:
            self._journal.flush()
        if result.diagnosis:
            result = replace(
                result, diagnosis=replace(result.diagnosis, journal=tuple(read_journal(launch.options.folder)))
            )
        if self._job.typed and result.best_models:
            own_flags = self._job.practice.flags_to_repeat() if self._job.practice else []
            if (trainer := self._job.trainer).origin == FROM_FLAG:
                own_flags.append(f"--trainer={trainer.script or trainer.python}")
            result = replace(result, command_from_best=tuple(command_from_best(self._job.typed, own_flags)))
        return result


def _opening(options: RunOptions, job: Job) -> str:
    text = f"{'Resuming' if options.resume else 'Starting'} {options.run_id} in {options.folder}"
    if job.practice:
        return f"{text}, on the practice game. Ctrl+C saves and stops."
    return f"{text}. Ctrl+C saves and stops." + (
        "" if options.game else " With no --env, it trains in the Unity Editor."
    )
