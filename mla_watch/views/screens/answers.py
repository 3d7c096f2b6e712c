"""Which answers and alerts of a verdict people are shown, and in what words. JSON has them all."""

from dataclasses import dataclass

from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Answer
from mla_watch.rules.catalog import traits_of
from mla_watch.rules.rule import Question
from mla_watch.runs.diagnose import BehaviorDiagnosis

# The question on the game is turned round, so that it claims no more than was seen.
GAME_REPLIES = {"yes": "none found", "no": "found"}
# A no to these is only a departure from the textbook, unless a warning stands behind it.
TEXTBOOK = (Question.LOSSES, Question.EXPLORATION)
# The warnings that the headline of a status already gives.
SAID_BY_STATUS = {
    "stuck": ("goal-never-reached", "reward-flat"),
    "worse": ("reward-collapse", "elo-falling", "success-lost"),
}


@dataclass(frozen=True)
class AnswerRow:
    """One question of the verdict as it is shown. `kind` is the answer as JSON has it, or `suspect`."""

    question: str
    reply: str
    kind: str
    detail: str


def answer_rows(behavior: BehaviorDiagnosis, is_whole: bool = False) -> list[AnswerRow]:
    """The verdict's questions and answers as rows to show, the one on the game first.

    Those that say nothing are left out, except with `is_whole` or --strict.
    """
    rows = []
    for answer in sorted(behavior.verdict.answers, key=lambda answer: answer.question != Question.GAME.value):
        question = Question(answer.question)
        bearing = [alert for alert in behavior.open_alerts if question in traits_of(alert.rule).bears_on]
        pressing = [alert for alert in bearing if alert.is_pressing]
        if not (is_whole or behavior.is_strict or pressing or _says_something(question, answer)):
            continue
        if answer.answer != "no" and any(alert.label == "suspect" for alert in pressing):
            rows.append(AnswerRow(question.for_people, "a suspect", "suspect", answer.detail))
        else:
            rows.append(AnswerRow(question.for_people, _reply(question, answer), answer.answer, answer.detail))
    return rows


def shown_alerts(behavior: BehaviorDiagnosis) -> list[Alert]:
    """The open alerts that people are shown. Quiet suspects are left out, except with --strict."""
    return [alert for alert in behavior.open_alerts if behavior.is_strict or not alert.is_quiet]


def alerts_to_name(behavior: BehaviorDiagnosis) -> list[Alert]:
    """The warnings and suspects of a short verdict: one a rule, with no symptom and none that its status says."""
    said = SAID_BY_STATUS.get(behavior.verdict.status, ())
    by_rule: dict[str, Alert] = {}
    for alert in behavior.open_alerts:
        if alert.is_pressing and not alert.symptom_of and alert.rule not in said:
            by_rule.setdefault(alert.rule, alert)
    return list(by_rule.values())


def symptoms_of(behavior: BehaviorDiagnosis, cause: Alert) -> list[str]:
    """The rules whose warnings this alert explains, but for those that the status says."""
    said = SAID_BY_STATUS.get(behavior.verdict.status, ())
    rules = [alert.rule for alert in behavior.open_alerts if alert.symptom_of == cause.rule and alert.is_pressing]
    return [rule for rule in dict.fromkeys(rules) if rule not in said]


def count_of_notes(behavior: BehaviorDiagnosis) -> int:
    return sum(not alert.is_pressing for alert in shown_alerts(behavior))


def is_next_step(behavior: BehaviorDiagnosis, alert: Alert) -> bool:
    """Whether `Next:` gives this alert's fix, so that it need not be said twice."""
    causes = [cause for cause in behavior.open_alerts if cause.rule == behavior.verdict.cause]
    leads = [cause for cause in causes if cause.is_pressing] or [cause for cause in causes if cause.changes]
    return bool(leads) and alert.fix == leads[0].fix


def taken_back(behavior: BehaviorDiagnosis) -> list[Alert]:
    """Warnings and suspects that are over, and notes that ended too late for the live console to say so."""
    still_shown = {(alert.rule, alert.subject) for alert in shown_alerts(behavior)}
    past = []
    for alert in behavior.alerts:
        if alert.resolved_step is None or alert.superseded or alert.is_quiet:
            continue
        is_worth_a_word = alert.is_pressing or alert.resolved_step >= behavior.last_step
        if alert.is_warning or (is_worth_a_word and (alert.rule, alert.subject) not in still_shown):
            past.append(alert)
    return past


def _says_something(question: Question, answer: Answer) -> bool:
    """Whether an answer is worth showing even with no pressing alert behind it."""
    if answer.answer == "not applicable":
        return question is Question.REWARD
    return not (answer.answer == "no" and question in TEXTBOOK)


def _reply(question: Question, answer: Answer) -> str:
    """The word or two that people are shown for an answer, such as `yes`, `none found` or `n/a`."""
    if answer.answer == "not applicable":
        return "unclear" if question is Question.REWARD else "n/a"
    return GAME_REPLIES.get(answer.answer, answer.answer) if question is Question.GAME else answer.answer
