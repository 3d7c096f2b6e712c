"""The alert on a damaged log, which the reader raises."""

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.logs.entries import Damage
from mla_watch.rules.rule import Question, Rule

LOG_DAMAGED = Rule(
    "log-damaged",
    Question.RUNNING,
    explanation="Part of a log is unreadable.\n\n"
    "The damaged part is skipped and the rest is read, so curves may have a hole. It is said once for each "
    "file, along with what the file is if it is no log at all. A last record that is cut short is ordinary, "
    "and gets no alert.",
    fire_after=1,
    about_log=True,
)


def damage_finding(damage: Damage) -> Finding:
    return Finding(
        "warning",
        f"{damage.file} {damage.what}.",
        "What could be read was kept, and the model is not affected. Copy the file again if you have the original.",
        subject=Subject("file", damage.file),
    )
