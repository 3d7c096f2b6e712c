"""How open alerts bear on each other. The verdict, the console, the panel and notifications all go by it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mla_watch.rules.advice.reward import UNKNOWN_CAUSE
from mla_watch.rules.rule import Question, Rule

from .causes import explains
from .life_cycle import Alert, importance


def related(alerts: Iterable[Alert], rules: Mapping[str, Rule]) -> list[Alert]:
    """Copies in the same order, with each symptom marked."""
    copies = [replace(alert) for alert in alerts]
    relate([alert for alert in sorted(copies, key=importance) if alert.rule in rules], rules)
    return copies


def relate(alerts: Sequence[Alert], rules: Mapping[str, Rule]) -> None:
    """Changes these alerts, which come with the most telling first."""
    _mark_symptoms(alerts)
    _drop_conflicting_advice(alerts)
    _drop_unknown_cause([alert for alert in alerts if alert.is_pressing and not rules[alert.rule].about_log], rules)


def _mark_symptoms(alerts: Sequence[Alert]) -> None:
    causes: list[Alert] = []
    for alert in (alert for alert in alerts if alert.is_pressing):
        if cause := next((each for each in causes if explains(each.rule, each.rank, alert.rule, alert.rank)), None):
            _follows(alert, cause.rule)
        else:
            causes.append(alert)


def _drop_conflicting_advice(alerts: Sequence[Alert]) -> None:
    """The more telling alert decides which way a setting goes."""
    ways: dict[str, tuple[bool, str]] = {}
    for alert in (alert for alert in alerts if not alert.is_quiet):
        own = {each["key"]: each["to"] > (each["from"] or 0) for each in alert.changes}
        if against := [ways[key][1] for key, is_up in own.items() if key in ways and ways[key][0] != is_up]:
            _follows(alert, against[0])
        else:
            ways = {key: (is_up, alert.rule) for key, is_up in own.items()} | ways


def _drop_unknown_cause(pressing: Sequence[Alert], rules: Mapping[str, Rule]) -> None:
    """A cause is not unknown beside an alert that leads, or one on the game."""
    for alert in (alert for alert in pressing if UNKNOWN_CAUSE in alert.advice):
        if pressing[0] is not alert:
            alert.advice = f"Look at {pressing[0].rule} first."
        elif any(Question.GAME in rules[each.rule].bears_on for each in pressing):
            alert.advice = alert.advice.replace(UNKNOWN_CAUSE, "")


def _follows(alert: Alert, cause: str) -> None:
    alert.advice, alert.changes, alert.symptom_of = f"This may follow from {cause}. Fix that first.", (), cause
