"""The verdict: the questions answered in order, one cause, and the one thing to try next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mla_watch.model.finding import Alert, Change
from mla_watch.rules.context import RuleContext
from mla_watch.rules.rule import Question, Rule
from mla_watch.verdict.causes import importance

from .answers import ANSWERS, Answer
from .causes import rank_of
from .next_steps import next_steps
from .symptoms import related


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
    alerts = related(alerts, rules)
    open_alerts = sorted((alert for alert in alerts if alert.is_open), key=importance)
    known = [alert for alert in open_alerts if alert.rule in rules]
    answers = tuple(_answer(context, question, known, rules, failed) for question in ANSWERS)
    offers = [
        (rank_of("next", case), Verdict(answers, step.clause, None, step.changes))
        for case, step in next_steps(context, answers[0], failed)
    ]
    # A damaged log is worth knowing of, but fixing it changes nothing in the training.
    if lead := next((alert for alert in known if alert.is_pressing and not rules[alert.rule].about_log), None):
        # A suspect's advice doubts its measurement, so it makes no sense without that.
        step = lead.advice if lead.is_warning else lead.message + " " + lead.advice
        offers.append((lead.rank, Verdict(answers, step, lead.rule, lead.changes)))
    if answers[0].trend != "rising" and (
        hint := next((a for a in known if a.changes and not (a.is_pressing or a.is_quiet)), None)
    ):
        offers.append((rank_of("next", "note"), Verdict(answers, hint.advice, hint.rule, hint.changes)))
    _, verdict = min(offers, key=lambda offer: offer[0])
    return Judgement(tuple(alerts), tuple(open_alerts), verdict, tuple(failed))


def _answer(
    context: RuleContext, question: Question, alerts: Sequence[Alert], rules: Mapping[str, Rule], failed: Sequence[str]
) -> Answer:
    bearing = [alert for alert in alerts if question in rules[alert.rule].bears_on and not alert.is_quiet]
    # What follows from something else is no fault of the game.
    bearing = [alert for alert in bearing if not (question is Question.GAME and alert.symptom_of)]
    suspects = [alert for alert in bearing if alert.is_pressing and not alert.is_warning]
    answer = ANSWERS[question](context, [alert for alert in bearing if alert not in suspects])
    if against := list(dict.fromkeys(alert.rule for alert in bearing if alert.is_warning)):
        is_recovering = question is Question.REWARD and answer.trend == "rising"
        see = f"see {', '.join(against)}"
        # How episodes end may look fine, and is then not the reason.
        detail = f"{see}; {answer.detail}" if question is Question.GAME else f"{answer.detail}; {see}"
        return replace(answer, answer=answer.answer if is_recovering else "no", detail=detail)
    if names := list(dict.fromkeys(alert.rule for alert in suspects if not alert.symptom_of)):
        # A suspect is no ground for a no, and leaves none for a yes.
        reply = "too early" if answer.answer == "yes" else answer.answer
        answer = replace(answer, answer=reply, detail=f"check {', '.join(names)}; {answer.detail}")
    if crashed := [rule for rule in failed if rule in rules and rules[rule].question is question]:
        return replace(answer, answer="too early", detail=f"{answer.detail}; {crashed[0]} crashed, so it is unchecked")
    return answer
