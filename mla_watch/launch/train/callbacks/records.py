"""Keeps our own files in the run's folder."""

from mla_watch.launch.process.output import TrainerOutput
from mla_watch.launch.train.checkpoints.best_model import BestKeeper, BestModel
from mla_watch.launch.train.run_folder import RunFolder
from mla_watch.rules.curves.lessons import describe_lesson
from mla_watch.runs.follow import BehaviorWatch, RunWatch
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.runs.records.launch import LaunchRecord
from mla_watch.verdict.events import BehaviorEvent, Fired, LessonChanged, Resolved

from .base import Poll


class RecordLaunch:
    chore = "Writing to the run's folder"

    def __init__(self, folder: RunFolder, record: LaunchRecord, output: TrainerOutput) -> None:
        self._folder, self._record, self._output = folder, record, output

    def on_poll(self, poll: Poll) -> None:
        if not self._folder.is_adopted and self._folder.is_ready():
            self._folder.adopt(self._record)
        if self._folder.is_adopted:
            self._output.mirror_to(self._folder.log)


class KeepBestModel:
    chore = "Keeping the best model"

    def __init__(self, watch: RunWatch, folder: RunFolder) -> None:
        self._watch, self._folder = watch, folder
        self._keepers: dict[BehaviorWatch, BestKeeper] = {}

    def on_poll(self, poll: Poll) -> None:
        for behavior in self._watch.behaviors if self._folder.is_adopted else ():
            if behavior not in self._keepers:
                self._keepers[behavior] = BestKeeper(behavior, self._folder.own)
            self._keepers[behavior].poll(poll.has_ended)

    def results(self) -> tuple[BestModel, ...]:
        return tuple(best for keeper in self._keepers.values() if (best := keeper.result()))


class WriteJournal:
    chore = "Writing the journal"

    def __init__(self, journal: Journal, folder: RunFolder) -> None:
        self._journal, self._folder = journal, folder

    def on_poll(self, poll: Poll) -> None:
        for entry in filter(None, map(_entry_for, poll.events)):
            self._journal.add(entry)
        if self._folder.is_adopted:
            self._journal.flush()


def _entry_for(event: BehaviorEvent) -> JournalEntry | None:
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
