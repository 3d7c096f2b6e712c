"""Alerts about the run's files. The reader and `lint` raise them."""

from mla_watch.diagnosis.alerts import Finding
from mla_watch.diagnosis.rule import Question, Rule
from mla_watch.logs.entries import Damage
from mla_watch.settings.lint.problem import CHECKS

LOG_DAMAGED = Rule(
    "log-damaged",
    Question.RUNNING,
    explanation="Part of a log is unreadable.\n\n"
    "The damaged part is skipped and the rest is read, so curves may have a hole. It is said once for each "
    "file, along with what the file is if it is no log at all. A last record that is cut short is ordinary, "
    "and gets no alert.",
    fire_after=1,
    rank=80,
    about_log=True,
)
CONFIG_RULES = tuple(
    Rule(name, Question.RUNNING, explanation=text, fire_after=1, resolve_after=1, rank=46, from_lint=True)
    for name, text in CHECKS.items()
)


def damage_finding(damage: Damage) -> Finding:
    return Finding(
        "warning",
        f"{damage.file} {damage.what}.",
        "What could be read was kept, and the model is not affected. Copy the file again if you have the original.",
        subject=damage.file,
    )
