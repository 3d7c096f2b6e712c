"""The life of an alert: pending, firing, resolved."""

import copy
from dataclasses import replace
from typing import NamedTuple

from mla_watch.model.finding import Alert, Finding
from mla_watch.model.severity import SEVERITIES
from mla_watch.rules.rule import Clear

from .causes import rank

# How grave a state is. A change of level is a new alert. Warnings and worse come above these.
NOTHING_FOUND = -1
QUIET_SUSPECT = 0
NOTE = 1
SPEAKING_SUSPECT = 2


class Holds(NamedTuple):
    """For how many summaries a result must hold before it counts."""

    to_fire: int
    to_resolve: int


class Transition(NamedTuple):
    """What one result changed. A change of severity resolves one alert and fires another."""

    resolved: Alert | None = None
    fired: Alert | None = None


class LifeCycle:
    """The alerts of one rule on one subject. A result must hold before it changes anything, so nothing flaps."""

    def __init__(self, every_alert: list[Alert]) -> None:
        """`every_alert` is shared by the life cycles of a behavior, and keeps its alerts in the order fired."""
        self._every_alert = every_alert
        # Places in that list.
        self._places: tuple[int, ...] = ()
        self._open_place: int | None = None
        self._pending_level: int | None = None
        self._pending_since = 0

    def copy_for(self, every_alert: list[Alert]) -> "LifeCycle":
        """A copy of this life cycle that keeps its alerts in `every_alert`, a copy of the shared list."""
        twin = copy.copy(self)
        twin._every_alert = every_alert
        return twin

    @property
    def alerts(self) -> list[Alert]:
        """The alerts that this life cycle has fired, but for those that a rewind superseded."""
        return [self._every_alert[place] for place in self._places]

    @property
    def open(self) -> Alert | None:
        """The alert that is open now, if there is one."""
        return None if self._open_place is None else self._every_alert[self._open_place]

    @property
    def is_rising(self) -> bool:
        """Whether something worse than what is open waits to fire."""
        return self._pending_level is not None and self._pending_level > _level(self.open)

    def update(self, result: Finding | Clear, step: int, count: int, holds: Holds) -> Transition:
        """Takes a check's result, and fires or resolves an alert once it has held long enough. Returns what changed.

        `count` is the rule's summary number at this step.
        """
        level = _level(result)
        if level == _level(self.open):
            self._pending_level = None
            if isinstance(result, Finding):
                self._refresh(result)
            return Transition()
        if level != self._pending_level:
            self._pending_level = level
            self._pending_since = count
        held = count - self._pending_since + 1
        if held < (holds.to_fire if self.is_rising else holds.to_resolve):
            return Transition()
        self._pending_level = None
        resolved = self.resolve(step)
        return Transition(resolved, self._fire(result, step) if isinstance(result, Finding) else None)

    def resolve(self, step: int) -> Alert | None:
        """Ends the open alert, if there is one."""
        if self._open_place is None:
            return None
        resolved = replace(self._every_alert[self._open_place], resolved_step=step)
        self._every_alert[self._open_place] = resolved
        self._open_place = None
        return resolved

    def rewind(self, step: int, abandoned_step: int) -> None:
        """Goes back to how things stood before `step`."""
        self._pending_level = None
        self._open_place = None
        for place in self._places:
            alert = self._every_alert[place]
            if alert.fired_step >= step:
                resolved_step = abandoned_step if alert.is_open else alert.resolved_step
                self._every_alert[place] = replace(alert, superseded=True, resolved_step=resolved_step)
            elif alert.resolved_step is None or alert.resolved_step >= step:
                self._every_alert[place] = replace(alert, resolved_step=None)
                self._open_place = place
        self._places = tuple(place for place in self._places if not self._every_alert[place].superseded)

    def _fire(self, finding: Finding, step: int) -> Alert:
        """Opens a new alert for this finding, and returns it."""
        alert = Alert(**vars(finding), rank=rank(finding), fired_step=step, first_message=finding.message)
        self._open_place = len(self._every_alert)
        self._places += (self._open_place,)
        self._every_alert.append(alert)
        return alert

    def _refresh(self, finding: Finding) -> None:
        """Updates the open alert to the newest finding, keeping the step and message with which it fired."""
        if self._open_place is not None:
            alert = self._every_alert[self._open_place]
            self._every_alert[self._open_place] = Alert(
                **vars(finding), rank=rank(finding), fired_step=alert.fired_step, first_message=alert.first_message
            )


def _level(state: Finding | Clear | None) -> int:
    """How grave a finding is, as a number to compare. Having no finding is the lowest."""
    if not isinstance(state, Finding):
        return NOTHING_FOUND
    if state.is_warning:
        return SPEAKING_SUSPECT + SEVERITIES.index(state.severity)
    if state.is_quiet:
        return QUIET_SUSPECT
    return SPEAKING_SUSPECT if state.evidence == "suspected" else NOTE
