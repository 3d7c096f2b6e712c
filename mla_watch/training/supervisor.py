"""Sees a training through: launches it, passes on what happens, stops it when asked, and sums it up."""

import contextlib
import os
import time

from mla_watch.watching.diagnose import diagnosis_of

from .job import Ending, Failure, Job, Listener, Message, Result, Update
from .launch import Launch
from .plan import Plan
from .run_folder import refuse_if_unusable
from .staging import Staging
from .stop_signals import StopRequests

POLL_SECONDS = 0.4


class Supervisor:
    def __init__(self, job: Job, listener: Listener, requests: StopRequests) -> None:
        self._job, self._listener, self._requests = job, listener, requests
        self._staging = Staging(job.plan.folder)
        self._presses_answered = -1

    def run(self) -> Result:
        began = time.monotonic()
        with self._staging.claimed(self._job.plan.run_id):
            refuse_if_unusable(self._job.plan)
            launch = Launch(self._job, self._job.plan, self._staging, self._tell)
            launch.start(max((watch.monitor.view.step for watch in launch.watch.behaviors), default=0))
            self._tell(Message(_opening(launch.plan, self._job)))
            self._supervise(launch)
            return self._sum_up(launch, time.monotonic() - began)

    def _tell(self, update: Update) -> None:
        with contextlib.suppress(Exception):
            self._listener(update)

    def _supervise(self, launch: Launch) -> None:
        self._requests.on_request = launch.process.request_stop
        while not launch.process.wait(POLL_SECONDS):
            self._look(launch)
            self._answer_requests(launch)
        launch.process.reap()
        self._look(launch, has_ended=True)

    def _look(self, launch: Launch, has_ended: bool = False) -> None:
        for notice in launch.look(has_ended):
            self._tell(notice)
        launch.guarded("Drawing", launch.show)

    def _answer_requests(self, launch: Launch) -> None:
        requests, process = self._requests, launch.process
        if requests.reason is None:
            return
        process.request_stop()
        if launch.output.is_listening and not launch.output.has_connected:
            # No game has joined, so there is nothing to save, and the trainer would wait ten seconds for one.
            process.kill()
        if self._presses_answered < 0:
            self._tell(Message(f"Stopping after {requests.reason}. The trainer is saving the model.", True))
        if self._presses_answered < 2 <= requests.presses:
            self._tell(
                Message("Saving is under way. Ctrl+C once more kills the trainer, and may lose the model.", True)
            )
        if requests.presses >= 3 and not process.was_killed:
            self._tell(Message("Killing the trainer.", True))
            process.kill()
        self._presses_answered = requests.presses

    def _sum_up(self, launch: Launch, seconds: float) -> Result:
        process, output, folder = launch.process, launch.output, launch.folder
        code, reason = process.exit_code, self._requests.reason
        if process.was_killed and not output.has_connected:
            code = 0
        ending: Ending = "finished"
        if code and not (process.was_killed and reason):
            ending = "failed"
        elif output.was_interrupted or process.stop_requested_at is not None:
            ending = "interrupted"
        diagnoses = []
        launch.guarded("Summing up", lambda: diagnoses.append(diagnosis_of(launch.watch)))
        lost_race = any("Previous data from this run ID was found" in line for line in output.last_lines)
        is_stub = ending != "finished" and not launch.is_training and not lost_race
        is_free = is_stub and folder.remove_if_stub(self._staging.folder)
        last_line = next((line for line in reversed(output.last_lines) if line.strip()), "")
        return Result(
            launch.plan.run_id,
            ending,
            code,
            seconds,
            folder.log if os.path.isfile(folder.log) else output.path,
            reason,
            tuple(folder.new_models()),
            None if is_free else next(iter(diagnoses), None),
            Failure("The trainer failed.", "", (last_line,)) if ending == "failed" else None,
            is_free,
        )


def _opening(plan: Plan, job: Job) -> str:
    text = f"{'Resuming' if plan.resume else 'Starting'} {plan.run_id} in {plan.folder}"
    if job.practice:
        return f"{text}, on the practice game. Ctrl+C saves and stops."
    return f"{text}. Ctrl+C saves and stops." + ("" if plan.game else " With no --env, it trains in the Unity Editor.")
