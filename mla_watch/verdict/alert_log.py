"""Every alert of one behavior, and the life cycles that fire and resolve them."""

from collections.abc import Callable, Iterable, Sequence

from mla_watch.model.finding import Alert, Finding
from mla_watch.rules.rule import CLEAR, Clear

from .causes import importance, rank
from .life_cycle import Holds, LifeCycle, Transition


class AlertLog:
    """Keeps a life cycle for each subject of each rule."""

    def __init__(self) -> None:
        # In the order fired.
        self.alerts: list[Alert] = []
        # By rule, and then by the identity of a finding.
        self._cycles: dict[str, dict[object, LifeCycle]] = {}

    def copy(self) -> "AlertLog":
        twin = AlertLog()
        twin.alerts = list(self.alerts)
        for rule_id, cycles in self._cycles.items():
            twin._cycles[rule_id] = {identity: cycle.copy_for(twin.alerts) for identity, cycle in cycles.items()}
        return twin

    @property
    def open_alerts(self) -> list[Alert]:
        """The alerts that are still open, the most telling first."""
        return sorted((alert for alert in self.alerts if alert.is_open), key=importance)

    @property
    def rule_ids(self) -> list[str]:
        """The ids of the rules whose results this log has been given."""
        return list(self._cycles)

    def cycles_of(self, rule_id: str) -> Iterable[LifeCycle]:
        return self._cycles[rule_id].values() if rule_id in self._cycles else ()

    def has_found(self, rule_id: str, finding: Finding) -> bool:
        """Whether that rule has had a finding on the same thing."""
        return finding.identity in self._cycles.get(rule_id, ())

    def update(
        self,
        rule_id: str,
        findings: Sequence[Finding],
        *,
        step: int,
        count: int,
        holds_of: Callable[[LifeCycle], Holds],
        clears_the_rest: bool = True,
    ) -> list[Transition]:
        """Opens, refreshes and resolves a rule's alerts by all that it finds at this step, and returns the changes.

        `count` is the rule's summary number, and `holds_of` says how long a result must hold. With `clears_the_rest`, a
        subject that has no finding now counts as clear.
        """
        cycles = self._cycles.setdefault(rule_id, {})
        results: dict[object, Finding | Clear] = dict.fromkeys(cycles, CLEAR) if clears_the_rest else {}
        for finding in findings:
            rival = results.get(finding.identity)
            if not isinstance(rival, Finding) or rank(finding) < rank(rival):
                results[finding.identity] = finding
        transitions = []
        for identity, result in results.items():
            if identity not in cycles:
                cycles[identity] = LifeCycle(self.alerts)
            cycle = cycles[identity]
            transitions.append(cycle.update(result, step, count, holds_of(cycle)))
        return transitions
