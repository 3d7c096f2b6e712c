"""The rule on a damaged log."""

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.logs.entries import Damage
from mla_watch.rules.rule import Question, Rule


@Rule("log-damaged", Question.RUNNING, about_log=True)
def log_damaged(damage: Damage) -> Finding:
    """Part of a log is unreadable.

    The damaged part is skipped and the rest is read, so curves may have a hole. It is said once for each file, along
    with what the file is if it is no log at all. A last record that is cut short is ordinary, and gets no alert.
    """
    return Finding(
        "warning",
        f"{damage.file} {damage.what}.",
        "What could be read was kept, and the model is not affected. Copy the file again if you have the original.",
        about=Subject("file", damage.file),
    )
