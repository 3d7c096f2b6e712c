"""What goes into the journal of the things that happen to a run."""

from mla_watch.diagnosis.monitor import Fired, LessonChanged, Resolved
from mla_watch.diagnosis.rules.lessons import describe_lesson
from mla_watch.logs.journal import JournalEntry
from mla_watch.watching.follow import Notice


def entry_for(notice: Notice) -> JournalEntry | None:
    happening, behavior = notice.happening, notice.behavior
    if isinstance(happening, Fired):
        alert = happening.alert
        return JournalEntry(
            "alert", alert.message, behavior=behavior, step=alert.fired_step, rule=alert.rule, severity=alert.severity
        )
    if isinstance(happening, Resolved):
        alert = happening.alert
        return JournalEntry(
            "resolved", f"{alert.rule} is over.", behavior=behavior, step=alert.resolved_step, rule=alert.rule
        )
    if isinstance(happening, LessonChanged):
        curriculum = happening.curriculum
        return JournalEntry(
            "lesson", f"In {describe_lesson(curriculum)}.", behavior=behavior, step=int(curriculum.curve.steps[-1])
        )
    return None
