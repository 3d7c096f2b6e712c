"""The verdict: the questions answered in order, one cause, and the one thing to try next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mla_watch.findings import Change

from .alerts import Alert, importance
from .answers import ANSWERS, Answer
from .causes import explains, rank_of
from .context import RuleContext
from .next_steps import next_steps
from .rule import Question, Rule


@dataclass(frozen=True)
class Verdict:
    """`cause` is the rule behind `next_step`, and `changes` is that step as edits of the config."""

    answers: tuple[Answer, ...]
    next_step: str
    cause: str | None = None
    changes: tuple[Change, ...] = field(default=(), hash=False)

    @property
    def answers_for_people(self) -> list[Answer]:
        return sorted(self.answers, key=lambda answer: answer.question != Question.GAME.value)


@dataclass(frozen=True)
class Judgement:
    """`alerts` has every alert that ever fired, in order. `open_alerts` has the most telling first."""

    alerts: tuple[Alert, ...]
    open_alerts: tuple[Alert, ...]
    verdict: Verdict
    failed_rules: tuple[str, ...]


def judge(context: RuleContext, alerts: Sequence[Alert], rules: Mapping[str, Rule], failed: Sequence[str]) -> Judgement:
    open_alerts = sorted((alert for alert in alerts if alert.is_open), key=importance)
    known = [alert for alert in open_alerts if alert.rule in rules]
    _mark_symptoms(known)
    _drop_conflicting_advice(known)
    answers = tuple(_answer(context, question, known, rules, failed) for question in ANSWERS)
    offers = [
        (rank_of("next", case), Verdict(answers, step.clause, None, step.changes))
        for case, step in next_steps(context, answers[0], failed)
    ]
    # A damaged log is worth knowing of, but fixing it changes nothing in the training.
    if lead := next((alert for alert in known if alert.is_pressing and not rules[alert.rule].about_log), None):
        offers.append((lead.rank, Verdict(answers, lead.advice, lead.rule, lead.changes)))
    if answers[0].trend != "rising" and (
        hint := next((a for a in known if a.changes and not (a.is_pressing or a.is_quiet)), None)
    ):
        offers.append((rank_of("next", "note"), Verdict(answers, hint.advice, hint.rule, hint.changes)))
    _, verdict = min(offers, key=lambda offer: offer[0])
    return Judgement(tuple(alerts), tuple(open_alerts), verdict, tuple(failed))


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


def _follows(alert: Alert, cause: str) -> None:
    alert.advice, alert.changes, alert.symptom_of = f"This may follow from {cause}. Fix that first.", (), cause


def _answer(
    context: RuleContext, question: Question, alerts: Sequence[Alert], rules: Mapping[str, Rule], failed: Sequence[str]
) -> Answer:
    bearing = [alert for alert in alerts if question in rules[alert.rule].bears_on and not alert.is_quiet]
    # What follows from something else is no fault of the game.
    bearing = [alert for alert in bearing if not (question is Question.GAME and alert.symptom_of)]
    answer = ANSWERS[question](context, bearing)
    if against := list(dict.fromkeys(alert.rule for alert in bearing if alert.is_warning)):
        is_recovering = question is Question.REWARD and answer.trend == "rising"
        see = f"see {', '.join(against)}"
        # How episodes end may look fine, and is then not the reason.
        detail = f"{see}; {answer.detail}" if question is Question.GAME else f"{answer.detail}; {see}"
        return replace(answer, answer=answer.answer if is_recovering else "no", detail=detail)
    if crashed := [rule for rule in failed if rule in rules and rules[rule].question is question]:
        return replace(answer, answer="too early", detail=f"{answer.detail}; {crashed[0]} crashed, so it is unchecked")
    return answer
