"""What rules find, and the life of an alert: pending, firing, resolved."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, TypedDict

from mla_watch.settings.watch_config import SEVERITIES, Severity

# An edit of the trainer config, as JSON has it. `from` is None where the old value is unknown.
Change = TypedDict("Change", {"key": str, "from": Any, "to": Any})


@dataclass(frozen=True)
class Finding:
    """`message` says what was seen. `advice` says what to try, and `changes` is that as edits of the config."""

    severity: Severity
    message: str
    advice: str
    changes: tuple[Change, ...] = ()
    # Such as a sensor. A rule may have an alert open for each.
    subject: str | None = None
    # In place of the rule's own, where the evidence makes this more or less likely to be the cause.
    rank: int | None = None


class Clear(Enum):
    CLEAR = "clear"


CLEAR = Clear.CLEAR
# CLEAR means that the trouble is clearly absent. None means that there is too little to say either way.
Outcome = Finding | Clear | None
# In a list, every subject that is left out is clear.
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
    # Among open alerts of one severity the lowest leads.
    rank: int = 50
    # In a verdict, the rule that is its likely cause.
    symptom_of: str | None = None

    @property
    def is_open(self) -> bool:
        return self.resolved_step is None

    @property
    def is_warning(self) -> bool:
        """True of critical alerts too."""
        return self.severity != "note"


def importance(alert: Alert) -> tuple[bool, bool, int]:
    return alert.severity != "critical", not alert.is_warning, alert.rank


class LifeCycle:
    """The alerts of one rule on one subject. An outcome must hold before it changes anything, so nothing flaps."""

    def __init__(self, rule_id: str, rank: int) -> None:
        self.open: Alert | None = None
        self.alerts: list[Alert] = []
        self._rule_id, self._rank = rule_id, rank
        self._pending: Severity | Clear | None = None
        self._pending_since = 0

    @property
    def is_rising(self) -> bool:
        """Whether something worse than what is open waits to fire."""
        return _level(self._pending) > _level(self.open.severity if self.open else CLEAR)

    def update(
        self, outcome: Outcome, step: int, count: int, fire_after: int, resolve_after: int
    ) -> tuple[Alert | None, Alert | None]:
        """The alert that this outcome resolved, and the one that it fired. Holding is measured in `count`."""
        wanted = outcome.severity if isinstance(outcome, Finding) else outcome
        if wanted is None:
            return None, None
        if wanted == (self.open.severity if self.open else CLEAR):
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
            self.open = Alert(self._rule_id, outcome.severity, step, "", "", subject=outcome.subject)
            self._refresh(self.open, outcome)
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
        alert.message, alert.advice, alert.changes = finding.message, finding.advice, finding.changes
        alert.rank = self._rank if finding.rank is None else finding.rank


def _level(state: Severity | Clear | None) -> int:
    return SEVERITIES.index(state) if isinstance(state, str) else -1
