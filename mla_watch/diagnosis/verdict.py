"""The verdict: the questions answered in order, one cause, and the one thing to try next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mla_watch.logs.framework import UNKNOWN
from mla_watch.logs.metrics import Metric
from mla_watch.wording import capitalised, number, plural

from . import advice
from .advice import Remedy
from .alerts import Alert, Change, importance
from .answers import ANSWERS, Answer
from .context import FAIR_SHARE_RULE, RuleContext
from .progress import Trend
from .rule import Question, Rule

AFTER_A_FAILURE = "The last launch failed, so fix the cause of that first."
WATCH_IT = "Watch the agent play, to see whether it does what you want."
# Up to this rank a rule names a cause. Later ones name what is seen.
LAST_CAUSE_RANK = 15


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
    _drop_conflicting_advice(known)
    # A damaged log is worth knowing of, but fixing it changes nothing in the training.
    lead = next((alert for alert in known if alert.is_warning and not rules[alert.rule].about_log), None)
    for alert in known:
        if lead and alert is not lead and _is_symptom(alert, lead, rules):
            _follows(alert, lead.rule)
    answers = tuple(_answer(context, question, known, rules, failed) for question in ANSWERS)
    if context.run_state == "failed":
        verdict = Verdict(answers, AFTER_A_FAILURE)
    elif lead:
        verdict = Verdict(answers, lead.advice, lead.rule, lead.changes)
    elif failed:
        verdict = Verdict(answers, f"The rule {failed[0]} crashed, so this verdict is incomplete. Look at the curves.")
    elif answers[0].trend != "rising" and (hint := next((alert for alert in known if alert.changes), None)):
        # A note that can name a change, once more training alone shows no gain.
        verdict = Verdict(answers, hint.advice, hint.rule, hint.changes)
    else:
        step = _with_no_warning(context, answers[0])
        verdict = Verdict(answers, step.clause, None, step.changes)
    return Judgement(tuple(alerts), tuple(open_alerts), verdict, tuple(failed))


def _is_symptom(alert: Alert, lead: Alert, rules: Mapping[str, Rule]) -> bool:
    question = rules[alert.rule].question
    if not alert.is_warning or question is Question.RUNNING:
        return False
    if rules[lead.rule].question is Question.GAME and question is not Question.GAME:
        return True
    return lead.rank <= LAST_CAUSE_RANK < alert.rank and bool(lead.changes)


def _drop_conflicting_advice(alerts: Sequence[Alert]) -> None:
    """The more telling alert decides which way a setting goes."""
    ways: dict[str, tuple[bool, str]] = {}
    for alert in alerts:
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
    bearing = [alert for alert in alerts if (rules[alert.rule].denies or rules[alert.rule].question) is question]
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


def _with_no_warning(context: RuleContext, reward: Answer) -> Remedy:
    progress, name = context.progress, context.progress_metric.label
    if context.history.framework is UNKNOWN and context.history.series:
        return Remedy("None of this log's tags is of a known framework. `mla-watch report` still charts them.")
    if len(context.history.steps) >= 5 and not len(context.curve(context.progress_metric)):
        return Remedy("No reward has been logged. Either no episode has ended yet, or nothing records them.")
    if reward.answer == "too early":
        if progress.trend is Trend.FALLEN:
            return _train_on(context, "It is too soon to tell whether the drop will last")
        if progress.trend is Trend.EARLY:
            return _train_on(context, "There is too little to judge")
        if FAIR_SHARE_RULE in context.watch_config.ignore:
            return _train_on(context, "There is no clear gain")
        return _train_on(context, "There is no clear gain yet, and it is too soon to call it flat")
    if reward.answer != "yes":
        return Remedy(WATCH_IT)
    if reward.trend == "rising":
        return _train_on(context, f"{capitalised(name)} {'was' if context.is_over else 'is'} still rising")
    if context.has_few_updates and progress.level_since is None:
        return _train_on(context, f"It has made only {plural(context.updates or 0, 'update')}")
    if progress.is_below_peak:
        return Remedy(
            f"It did better around step {progress.peak_step:,}, with {name} {number(progress.peak)}. "
            "Try a checkpoint from then, and watch the agent play."
        )
    if any(each.lessons and not each.is_last for each in context.curricula):
        return _train_on(context, "There are lessons left")
    if progress.level_since is None:
        return Remedy(f"The last quarter of the run shows no clear gain in {name}. {WATCH_IT}")
    if _rate_ran_out(context):
        more = advice.longer_budget(context)
        text = f"Reward levelled off as the learning rate ran out. If the agent could do better, {more}."
        return Remedy(text, more.changes)
    return Remedy(
        f"{capitalised(name)} has levelled off, with no clear gain since step {progress.level_since:,}. {WATCH_IT}"
    )


def _train_on(context: RuleContext, reason: str) -> Remedy:
    if context.has_used_budget:
        more = advice.longer_budget(context, 2 if context.progress.improved else 4)
        return Remedy(f"{reason}, so {more}.", more.changes)
    return Remedy(
        f"{reason}, so let it train for longer{' with --resume' * (context.is_over and context.follows_unity)}."
    )


def _rate_ran_out(context: RuleContext) -> bool:
    """Whether under half of the rate was left when the plateau began."""
    rate = context.curve(Metric.LEARNING_RATE)
    then = rate.since(context.progress.level_since or 0).values
    return len(then) > 0 and then[0] < rate.values.max() / 2
