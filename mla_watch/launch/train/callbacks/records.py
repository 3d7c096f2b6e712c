"""Keeps our own files in the run's folder."""

from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.train.checkpoints.best_model import BestKeeper, BestModel
from mla_watch.launch.train.run_folder import RunFolder
from mla_watch.rules.descriptions.curves import describe_lesson
from mla_watch.runs.follow import BehaviorWatch, RunWatch
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.runs.records.launch import LaunchRecord
from mla_watch.verdict.events import BehaviorEvent, Fired, LessonChanged, Resolved

from .base import Poll


class RecordLaunch:
    """Stores the launch's record and the trainer's output, once the trainer has made the run's folder."""

    chore = "Writing to the run's folder"

    def __init__(self, folder: RunFolder, record: LaunchRecord, output: TrainerOutput) -> None:
        self._folder = folder
        self._record = record
        self._output = output

    def on_poll(self, poll: Poll) -> None:
        if not self._folder.is_adopted and self._folder.is_ready():
            self._folder.adopt(self._record)
        if self._folder.is_adopted:
            self._output.mirror_to(self._folder.log)


class KeepBestModel:
    """Gives each behavior a `BestKeeper`, and polls it."""

    chore = "Keeping the best model"

    def __init__(self, watch: RunWatch, folder: RunFolder) -> None:
        self._watch = watch
        self._folder = folder
        self._keepers: dict[BehaviorWatch, BestKeeper] = {}

    def on_poll(self, poll: Poll) -> None:
        if not self._folder.is_adopted:
            return
        for behavior in self._watch.behaviors:
            if behavior not in self._keepers:
                self._keepers[behavior] = BestKeeper(behavior, self._folder.own)
            self._keepers[behavior].poll(poll.has_ended)

    def results(self) -> tuple[BestModel, ...]:
        """The best model of each behavior that has one."""
        results = [keeper.result() for keeper in self._keepers.values()]
        return tuple(best for best in results if best)


class WriteJournal:
    """Adds alerts and lessons to the journal, and writes it out."""

    chore = "Writing the journal"

    def __init__(self, journal: Journal, folder: RunFolder) -> None:
        self._journal = journal
        self._folder = folder

    def on_poll(self, poll: Poll) -> None:
        for event in poll.events:
            if entry := _entry_for(event):
                self._journal.add(entry)
        if self._folder.is_adopted:
            self._journal.flush()


def _entry_for(event: BehaviorEvent) -> JournalEntry | None:
    """The journal's entry for an alert that fired or resolved, or for a new lesson. None for any other event."""
    match event:
        case Fired(alert, behavior=behavior):
            return JournalEntry(
                "alert",
                alert.message,
                behavior=behavior,
                step=alert.fired_step,
                rule=alert.rule,
                severity=alert.severity,
            )
        case Resolved(alert, behavior=behavior):
            text = f"{alert.rule} is over."
            return JournalEntry("resolved", text, behavior=behavior, step=alert.resolved_step, rule=alert.rule)
        case LessonChanged(curriculum, behavior=behavior):
            text = f"In {describe_lesson(curriculum)}."
            return JournalEntry("lesson", text, behavior=behavior, step=int(curriculum.curve.steps[-1]))
    return None
