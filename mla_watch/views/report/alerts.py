"""Which alerts the report shows: those that head it, and those that are over."""

from collections.abc import Iterator, Mapping, Sequence

from mla_watch.model.finding import Alert, Finding
from mla_watch.model.severity import SEVERITIES
from mla_watch.runs.diagnose import BehaviorDiagnosis, Diagnosis
from mla_watch.runs.records.journal import JournalEntry

# The worst first.
LABELS = ("failed", "critical", "warning", "suspect")

# A run's place in the report, and its name there.
RunLink = tuple[int, str]


def leading_findings(
    diagnoses: Sequence[Diagnosis], failures: Mapping[int, JournalEntry]
) -> list[tuple[str, dict[RunLink, Finding]]]:
    """What heads each troubled run, under its label. Runs with one cause and fix share an entry, as seeds would."""
    alike: dict[tuple[str, str, str], dict[RunLink, Finding]] = {}
    for place, diagnosis in enumerate(diagnoses):
        for name, label, finding in _leads(diagnosis, failures.get(place)):
            alike.setdefault((label, finding.rule, finding.fix), {})[place, name] = finding
    entries = [(label, findings) for (label, _, _), findings in alike.items()]
    return sorted(entries, key=lambda entry: LABELS.index(entry[0]))


def _leads(diagnosis: Diagnosis, failure: JournalEntry | None) -> Iterator[tuple[str, str, Finding]]:
    """The failure of a run and the leading alert of each behavior, each with a name and a label."""
    if failure:
        fix = failure.fix or "Fix the cause of that first."
        yield diagnosis.run_id, "failed", Finding("critical", failure.text, fix)
    for behavior in diagnosis.behaviors:
        pressing = [alert for alert in behavior.open_alerts if alert.is_pressing]
        if pressing:
            lead = next((alert for alert in pressing if alert.rule == behavior.verdict.cause), pressing[0])
            name = f"{diagnosis.run_id} / {behavior.name}" if len(diagnosis.behaviors) > 1 else diagnosis.run_id
            yield name, lead.kind, lead


def visible_alerts(behavior: BehaviorDiagnosis) -> list[Alert]:
    """A behavior's alerts that people are shown, open or over. Quiet ones need --strict."""
    return [alert for alert in behavior.alerts if not alert.superseded and (behavior.is_strict or not alert.is_quiet)]


def past_alerts(behavior: BehaviorDiagnosis) -> list[tuple[Alert, int]]:
    """The visible alerts that are over, each with the step at which it ended."""
    ends = ((alert, end_of(alert, behavior.alerts)) for alert in visible_alerts(behavior))
    return [(alert, end) for alert, end in ends if end is not None]


def end_of(alert: Alert, alerts: Sequence[Alert]) -> int | None:
    """The step at which an alert ended, or None if it is open. One that gave way to a worse lasts as long as that."""
    for other in alerts:
        is_next = (other.rule, other.subject, other.fired_step) == (alert.rule, alert.subject, alert.resolved_step)
        if is_next and not other.superseded and _gravity(other) > _gravity(alert):
            return end_of(other, alerts)
    return alert.resolved_step


def _gravity(alert: Alert) -> tuple[int, bool]:
    """How serious an alert is, as a key to compare by."""
    return SEVERITIES.index(alert.severity), alert.is_pressing
