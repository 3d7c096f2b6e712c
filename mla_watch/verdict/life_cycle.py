"""The life of an alert: pending, firing, resolved."""

from dataclasses import dataclass
from enum import Enum

from mla_watch.model.finding import SEVERITIES, Change, Evidence, Finding, Location, Severity

from .causes import rank_of


class Clear(Enum):
    CLEAR = "clear"


CLEAR = Clear.CLEAR
# CLEAR means that the trouble is clearly absent. None means that there is too little to say either way.
Outcome = Finding | Clear | None
# In a list, every subject that is left out is clear. Of several cases on one subject, the most telling is said.
Outcomes = Outcome | list[Finding]


@dataclass
class Alert:
    """One firing of a rule. Its text follows the run while it is open.

    It is superseded when the run went back to a step before it.
    """

    rule: str
    severity: Severity
    fired_step: int
    message: str
    advice: str
    resolved_step: int | None = None
    superseded: bool = False
    subject: str | None = None
    changes: tuple[Change, ...] = ()
    # Its row in the table of causes. Among open alerts of one severity the lowest leads.
    rank: int = 50
    # In a verdict, the rule that is its likely cause.
    symptom_of: str | None = None
    evidence: Evidence = "certain"
    location: Location | None = None
    # A suspect that is kept off the console, as progress has not stalled.
    is_quiet: bool = False
    # `message` as it was at `fired_step`.
    first_message: str = ""

    @property
    def is_open(self) -> bool:
        return self.resolved_step is None

    @property
    def is_warning(self) -> bool:
        """True of critical alerts too."""
        return self.severity != "note"

    @property
    def is_pressing(self) -> bool:
        """A warning, or a suspect now that progress has stalled. Either may lead a verdict."""
        return self.is_warning or (self.evidence == "suspected" and not self.is_quiet)

    @property
    def kind(self) -> str:
        return "suspect" if self.evidence == "suspected" and not self.is_warning else self.severity

    @property
    def label(self) -> str:
        """What people are told that it is."""
        return "symptom" if self.symptom_of else self.kind


def importance(alert: Alert) -> tuple[bool, bool, bool, int, int]:
    return alert.severity != "critical", not alert.is_pressing, alert.is_quiet, alert.rank, alert.fired_step


def rank(finding: Finding) -> int:
    return rank_of(finding.rule, finding.case, finding.evidence)


class LifeCycle:
    """The alerts of one rule on one subject. An outcome must hold before it changes anything, so nothing flaps."""

    def __init__(self) -> None:
        self.open: Alert | None = None
        self.alerts: list[Alert] = []
        self._pending: int | None = None
        self._pending_since = 0

    @property
    def is_rising(self) -> bool:
        """Whether something worse than what is open waits to fire."""
        return self._pending is not None and self._pending > _level(self.open)

    def update(
        self, outcome: Outcome, step: int, count: int, fire_after: int, resolve_after: int
    ) -> tuple[Alert | None, Alert | None]:
        """The alert that this outcome resolved, and the one that it fired. Holding is measured in `count`."""
        if outcome is None:
            return None, None
        if (wanted := _level(outcome)) == _level(self.open):
            self._pending = None
        elif wanted != self._pending:
            self._pending, self._pending_since = wanted, count
        held = count - self._pending_since + 1
        if self._pending is None or held < (fire_after if self.is_rising else resolve_after):
            if self.open and isinstance(outcome, Finding) and self._pending is None:
                self._refresh(self.open, outcome)
            return None, None
        resolved, self.open, self._pending = self.open, None, None
        if resolved:
            resolved.resolved_step = step
        if isinstance(outcome, Finding):
            self.open = Alert(
                outcome.rule, outcome.severity, step, "", "", subject=outcome.key or None, is_quiet=outcome.is_quiet
            )
            self._refresh(self.open, outcome)
            self.open.first_message = outcome.message
            self.alerts.append(self.open)
        return resolved, self.open

    def rewind(self, step: int, abandoned_step: int) -> None:
        """Go back to how things stood before `step`."""
        self._pending = self.open = None
        for alert in self.alerts:
            if alert.fired_step >= step:
                alert.superseded = True
                alert.resolved_step = abandoned_step if alert.is_open else alert.resolved_step
            elif alert.resolved_step is None or alert.resolved_step >= step:
                alert.resolved_step, self.open = None, alert
        self.alerts = [alert for alert in self.alerts if not alert.superseded]

    def _refresh(self, alert: Alert, finding: Finding) -> None:
        alert.message, alert.advice, alert.changes = finding.message, finding.fix, finding.changes
        alert.rank, alert.evidence, alert.location = rank(finding), finding.evidence, finding.location


def _level(state: Alert | Outcome) -> int:
    """A change of level is a new alert: a quiet suspect, a note, a suspect that speaks, and each worse severity."""
    if not isinstance(state, Alert | Finding):
        return -1
    if state.severity != "note":
        return 2 + SEVERITIES.index(state.severity)
    return 0 if state.is_quiet else 2 if state.evidence == "suspected" else 1
