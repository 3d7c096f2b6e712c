"""What heads the report: each troubled run's cause and fix. And which alerts are over."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mla_watch.model.finding import SEVERITIES, Alert
from mla_watch.runs.diagnose import BehaviorDiagnosis, Diagnosis
from mla_watch.runs.records.journal import JournalEntry

LABELS = ("failed", "critical", "warning", "suspect")


@dataclass
class Trouble:
    """`messages` has what was seen, by the run's place in the report and its name there."""

    label: str
    rule: str
    fix: str
    messages: dict[tuple[int, str], str] = field(default_factory=dict)


def troubles_of(diagnoses: Sequence[Diagnosis], failures: Mapping[int, JournalEntry]) -> list[Trouble]:
    """The worst first. Runs with one cause and fix share an entry, so that seeds do not fill the screen."""
    troubles: dict[tuple[str, str, str], Trouble] = {}
    for run, diagnosis in enumerate(diagnoses):
        for name, key, message in _causes(diagnosis, failures.get(run)):
            troubles.setdefault(key, Trouble(*key)).messages[run, name] = message
    return sorted(troubles.values(), key=lambda trouble: LABELS.index(trouble.label))


def _causes(diagnosis: Diagnosis, failure: JournalEntry | None) -> Iterator[tuple[str, tuple[str, str, str], str]]:
    if failure:
        yield diagnosis.run_id, ("failed", "", failure.fix or "Fix the cause of that first."), failure.text
    for behavior in diagnosis.behaviors:
        pressing = [alert for alert in behavior.open_alerts if alert.is_pressing]
        if lead := min(pressing, key=lambda alert: alert.rule != behavior.verdict.cause, default=None):
            name = f"{diagnosis.run_id} / {behavior.name}" if len(diagnosis.behaviors) > 1 else diagnosis.run_id
            yield name, (lead.kind, lead.rule, lead.advice), lead.message


def visible_alerts(behavior: BehaviorDiagnosis) -> list[Alert]:
    """Open or over."""
    return [alert for alert in behavior.alerts if not alert.superseded and (behavior.is_strict or not alert.is_quiet)]


def past_alerts(behavior: BehaviorDiagnosis) -> list[tuple[Alert, int]]:
    """Each with the step at which it was over."""
    ends = ((alert, end_of(alert, behavior.alerts)) for alert in visible_alerts(behavior))
    return [(alert, end) for alert, end in ends if end is not None]


def end_of(alert: Alert, alerts: Sequence[Alert]) -> int | None:
    """None while it holds. One that gave way to a worse alert on the same thing lasts as long as that does."""
    for other in alerts:
        is_next = (other.rule, other.subject, other.fired_step) == (alert.rule, alert.subject, alert.resolved_step)
        if is_next and not other.superseded and _gravity(other) > _gravity(alert):
            return end_of(other, alerts)
    return alert.resolved_step


def _gravity(alert: Alert) -> tuple[int, bool]:
    return SEVERITIES.index(alert.severity), alert.is_pressing
