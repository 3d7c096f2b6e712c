"""Says what is wrong in the Unity project while the trainer waits, and stores the project with the launch."""

import math
import time
from dataclasses import dataclass

from mla_watch.launch.install.versions import Versions, unfit_package
from mla_watch.launch.job import Job
from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.project_reading import BackgroundReading, Reading
from mla_watch.launch.train.run_folder import RunFolder
from mla_watch.model.events import Event, Listener, Message
from mla_watch.model.finding import Finding
from mla_watch.runs.records.project import write_project_record

from .base import Poll
from .game_log import FIRST_DECISION_SECONDS

# Long enough to press Play, and well within the trainer's own patience.
NOTHING_CONNECTS_SECONDS = 20
# A reading is given up this long after the game has connected, or after the trainer has ended.
LONGEST_SECONDS, LAST_SECONDS = 60, 10


@dataclass(frozen=True)
class ProjectWarnings(Event):
    findings: tuple[Finding, ...]


class ReadProject:
    """`said` outlives an attempt, so that a restart repeats nothing."""

    chore = "Reading the Unity project"

    def __init__(
        self,
        job: Job,
        started: float,
        folder: RunFolder,
        output: TrainerOutput,
        versions: Versions,
        said: set[object],
        emit: Listener,
    ) -> None:
        self._job, self._started, self._folder, self._output = job, started, folder, output
        self._versions, self._said, self._emit = versions, said, emit
        self.reading = Reading()
        self._pending: BackgroundReading | None = None
        self._is_wanted = bool(job.project or job.project_trouble)
        self._is_begun = self._is_stored = False
        self._listening_at = self._connected_at = math.inf

    def on_poll(self, poll: Poll) -> None:
        if not self._is_wanted:
            return
        now, output = time.monotonic(), self._output
        has_just_connected = output.has_connected and self._connected_at > now
        self._listening_at = min(self._listening_at, now if output.is_listening else math.inf)
        self._connected_at = min(self._connected_at, now if output.has_connected else math.inf)
        # The Editor plays what the user has mended since the first reading.
        if not self._is_begun or (has_just_connected and not self._job.options.game):
            self._is_begun, self._pending = True, BackgroundReading(self._job, self._started)
        if self._pending:
            if reading := self._pending.result(LAST_SECONDS if poll.has_ended and not poll.is_stopping else 0):
                self._take(reading)
            elif poll.has_ended or now > self._connected_at + LONGEST_SECONDS:
                self._take(Reading(trouble="" if poll.has_ended else "It took too long."))
            else:
                poll.awaits_project = True
                return
        is_late = now > min(self._listening_at + NOTHING_CONNECTS_SECONDS, self._connected_at + FIRST_DECISION_SECONDS)
        if is_late and not (output.behaviors or poll.has_ended):
            self._warn(self.reading.no_decisions, "No agent has asked for a decision yet.")
        if self.reading.record and self._folder.is_adopted and not self._is_stored:
            write_project_record(self._folder.path, self.reading.record)
            self._is_stored = True

    def _take(self, reading: Reading) -> None:
        self.reading, self._pending, self._is_stored = reading, None, False
        if reading.trouble:
            self._say(f"The Unity project was not read. {reading.trouble} Training goes on.")
        if not reading.record:
            return
        project = reading.record.project
        self._warn(reading.warnings, f"In the Unity project {project.root}:")
        others = any(each.behavior and each.behavior.has_other_sensors for each in project.agents_in_use)
        if unfit := unfit_package(project.package_version, self._versions, may_send_images=others):
            self._say(f"Warning: {unfit.cause} {unfit.fix}")
        if reading.idle_replicator:
            self._say(
                "Warning: --num-areas does nothing in the Editor, as the Training Area Replicator has Build Only "
                f"ticked ({reading.idle_replicator}). Untick it and save the scene, or train a build with --env."
            )

    def _warn(self, findings: tuple[Finding, ...], heading: str) -> None:
        if new := tuple(each for each in findings if (each.rule, each.message) not in self._said):
            self._said |= {(each.rule, each.message) for each in new}
            self._emit(Message(heading))
            self._emit(ProjectWarnings(new))

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._emit(Message(text, is_urgent=True))
