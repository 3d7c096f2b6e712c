"""What rules find, and the life of an alert: pending, firing, resolved."""

from dataclasses import dataclass
from enum import Enum

from mla_watch.settings.watch_config import SEVERITIES, Severity


@dataclass(frozen=True)
class Finding:
    """`message` says what was seen. `advice` says what may cause it, and what to try."""

    severity: Severity
    message: str
    advice: str


class Clear(Enum):
    CLEAR = "clear"


CLEAR = Clear.CLEAR
# CLEAR means that the trouble is clearly absent. None means that there is too little to say either way.
Outcome = Finding | Clear | None


@dataclass
class Alert:
    """One firing of a rule. It is superseded when the run went back to a step before it."""

    rule: str
    severity: Severity
    fired_step: int
    message: str
    advice: str
    resolved_step: int | None = None
    superseded: bool = False

    @property
    def is_open(self) -> bool:
        return self.resolved_step is None

    @property
    def is_warning(self) -> bool:
        """True of critical alerts too."""
        return self.severity != "note"


class LifeCycle:
    """The alerts of one rule. An outcome must repeat before it changes anything, so nothing flaps."""

    def __init__(self, rule_id: str, fire_after: int, resolve_after: int) -> None:
        self.open: Alert | None = None
        self._rule_id, self._fire_after, self._resolve_after = rule_id, fire_after, resolve_after
        self._alerts: list[Alert] = []
        self._pending: Severity | Clear | None = None
        self._streak = 0

    def update(self, outcome: Outcome, step: int, summaries: int) -> tuple[Alert | None, Alert | None]:
        """The alert that this outcome resolved, and the one that it fired."""
        wanted = outcome.severity if isinstance(outcome, Finding) else outcome
        current = self.open.severity if self.open else CLEAR
        if wanted in (None, current):
            self._pending = None
            return None, None
        self._streak = self._streak + 1 if wanted == self._pending else 1
        self._pending = wanted
        # In a short run each summary averages much, and there are few to wait for.
        fire_after, resolve_after = (
            min(self._fire_after, 2 + summaries // 20),
            min(self._resolve_after, 1 + summaries // 20),
        )
        if self._streak < (fire_after if _rank(wanted) > _rank(current) else resolve_after):
            return None, None
        resolved, self.open, self._pending = self.open, None, None
        if resolved:
            resolved.resolved_step = step
        if isinstance(outcome, Finding):
            self.open = Alert(self._rule_id, outcome.severity, step, outcome.message, outcome.advice)
            self._alerts.append(self.open)
        return resolved, self.open

    def rewind(self, step: int, abandoned_step: int) -> None:
        """Go back to how things stood before `step`."""
        self._pending = self.open = None
        for alert in self._alerts:
            if alert.fired_step >= step:
                alert.superseded = True
                alert.resolved_step = abandoned_step if alert.is_open else alert.resolved_step
            elif alert.resolved_step is None or alert.resolved_step >= step:
                alert.resolved_step, self.open = None, alert
        self._alerts = [alert for alert in self._alerts if not alert.superseded]


def _rank(state: Severity | Clear | None) -> int:
    return SEVERITIES.index(state) if isinstance(state, str) else -1
