"""Which answers and alerts of a verdict people are shown, and in what words. JSON has them all."""

from dataclasses import dataclass

from mla_watch.model.finding import Alert
from mla_watch.rules.catalog import traits_of
from mla_watch.rules.rule import Question
from mla_watch.runs.diagnose import BehaviorDiagnosis
from mla_watch.verdict.answers import Answer

# The question on the game is turned round, so that it claims no more than was seen.
GAME_REPLIES = {"yes": "none found", "no": "found"}
# A no to these is only a departure from the textbook, unless a warning stands behind it.
TEXTBOOK = (Question.LOSSES, Question.EXPLORATION)


@dataclass(frozen=True)
class Row:
    """`kind` is the answer as JSON has it, or `suspect`."""

    question: str
    reply: str
    kind: str
    detail: str


def answer_rows(behavior: BehaviorDiagnosis, is_whole: bool = False) -> list[Row]:
    """With `is_whole`, or under --strict, even those that say nothing."""
    rows = []
    for answer in behavior.verdict.answers_for_people:
        question = Question(answer.question)
        pressing = [a for a in behavior.open_alerts if a.is_pressing and question in traits_of(a.rule).bears_on]
        if is_whole or behavior.is_strict or pressing or _says_something(question, answer):
            has_suspect = answer.answer != "no" and any(not (a.is_warning or a.symptom_of) for a in pressing)
            reply = "a suspect" if has_suspect else _reply(question, answer)
            rows.append(Row(question.for_people, reply, "suspect" if has_suspect else answer.answer, answer.detail))
    return rows


def shown_alerts(behavior: BehaviorDiagnosis) -> list[Alert]:
    return [alert for alert in behavior.open_alerts if behavior.is_strict or not alert.is_quiet]


def taken_back(behavior: BehaviorDiagnosis) -> list[Alert]:
    """Warnings and suspects that are over, and notes that ended too late for the live console to say so."""
    shown = {(alert.rule, alert.subject) for alert in shown_alerts(behavior)}
    past = (alert for alert in behavior.alerts if not (alert.is_open or alert.superseded or alert.is_quiet))
    return [
        alert
        for alert in past
        if alert.is_warning
        or (
            (alert.rule, alert.subject) not in shown
            and (alert.is_pressing or (alert.resolved_step or 0) >= behavior.last_step)
        )
    ]


def _says_something(question: Question, answer: Answer) -> bool:
    if answer.answer == "not applicable":
        return question is Question.REWARD
    return not (answer.answer == "no" and question in TEXTBOOK)


def _reply(question: Question, answer: Answer) -> str:
    if answer.answer == "not applicable":
        return "unclear" if question is Question.REWARD else "n/a"
    return GAME_REPLIES.get(answer.answer, answer.answer) if question is Question.GAME else answer.answer
