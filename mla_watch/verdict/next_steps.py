"""What to do next where no warning says so. `causes.py` chooses among all that applies."""

from collections.abc import Iterator, Sequence

from mla_watch.measures.progress import LEAST_POINTS, Trend
from mla_watch.model.logs.framework import UNKNOWN
from mla_watch.model.logs.metrics import Metric
from mla_watch.model.wording import capitalised, number, plural
from mla_watch.rules.advice import settings as advice
from mla_watch.rules.advice.saved import best_saved_step
from mla_watch.rules.advice.settings import Remedy
from mla_watch.rules.context import FAIR_SHARE_RULE, RuleContext
from mla_watch.rules.harm import is_told_by_success

from .answers import Answer, is_fall_told

WATCH_IT = "Watch the agent play, to see whether it does what you want."
# A run that has shown no gain yet needs more than twice the steps to show one.
MORE_AFTER_A_GAIN, MORE_AFTER_NONE = 2, 4
# A plateau that began with under this share of the learning rate left may be the schedule's doing.
RATE_LEFT = 0.5


def next_steps(context: RuleContext, reward: Answer, failed: Sequence[str]) -> Iterator[tuple[str, Remedy]]:
    """Each with its case. `failed` are the rules that crashed."""
    progress, name = context.progress, context.progress_metric.label
    if context.run_state == "failed":
        yield "launch-failed", Remedy("The last launch failed, so fix the cause of that first.")
    if failed:
        yield (
            "rule-crashed",
            Remedy(f"The rule {failed[0]} crashed, so this verdict is incomplete. Look at the curves."),
        )
    if nothing := _nothing_logged(context):
        yield "nothing-logged", Remedy(nothing)
    if is_told_by_success(context):
        yield from _after_success(context)
        return
    yield "as-it-stands", _as_it_stands(context, reward)
    if context.has_thin_summaries and context.progress_metric is not Metric.ELO:
        yield "thin-summaries", _longer_summaries(context)
    if reward.answer != "yes" and not (reward.answer == "too early" and progress.improved):
        return
    if reward.trend == "rising":
        yield "rising", _train_on(context, f"{capitalised(name)} {'was' if context.is_over else 'is'} still rising")
    if context.has_few_updates and progress.level_since is None:
        yield "few-updates", _train_on(context, f"It has made {context.updates_in_words}")
    if progress.is_below_peak:
        better = f"It did better around step {progress.peak_step:,}, with {name} {number(progress.peak)}."
        yield "did-better", Remedy(f"{better} {_try_earlier_model(context)}")
    if any(each.lessons and not each.is_last for each in context.curricula):
        yield "lessons-left", _train_on(context, "There are lessons left")


def _try_earlier_model(context: RuleContext) -> str:
    if not (saved := context.facts.saved):
        return "Try a checkpoint from then if one is left, and watch the agent play."
    half_way = (context.progress.peak + context.progress.now) / 2
    if (step := best_saved_step(saved, context.progress_curve, half_way)) is None:
        return f"No model from then is left. {WATCH_IT}"
    return f"Try the model saved at step {step:,}, and watch the agent play."


def _train_longer(context: RuleContext) -> str:
    return "let it train for longer with --resume" if context.can_resume else "let it train for longer"


def _after_success(context: RuleContext) -> Iterator[tuple[str, Remedy]]:
    if context.success.is_progress:
        yield "rising", _train_on(context, "The success rate has risen")
    if any(each.lessons and not each.is_last for each in context.curricula):
        yield "lessons-left", _train_on(context, "There are lessons left")
    yield "as-it-stands", Remedy(f"The success rate has levelled off. {WATCH_IT}")


def _nothing_logged(context: RuleContext) -> str | None:
    if context.history.framework is UNKNOWN and context.history.series:
        return "None of this log's tags is of a known framework. `mla-watch report` still charts them."
    every = context.settings.number("summary_freq") or 0
    if not context.history.steps and 0 < context.counted_steps < every:
        late = f"There is no curve to judge, as `summary_freq` puts the first summary at step {every:,.0f}"
        if (budget := context.settings.max_steps) and budget < every:
            return f"{late}, after `max_steps`. Lower `summary_freq`, and train again."
        return f"{late}. Lower it, or {_train_longer(context)}."
    if len(context.history.steps) >= LEAST_POINTS and not len(context.curve(context.progress_metric)):
        return "No reward has been logged. Either no episode has ended yet, or nothing records them."
    return None


def _longer_summaries(context: RuleContext) -> Remedy:
    episodes, summaries = round(context.episode_counts.values.sum()), len(context.history.steps)
    seen = f"Only {plural(episodes, 'episode')} ended in {plural(summaries, 'summary', 'summaries')}"
    remedy = advice.longer_summaries(context)
    if context.has_used_budget:
        remedy += advice.longer_budget(context, MORE_AFTER_NONE)
    return Remedy(f"{seen}, so the curve shows mostly luck. {remedy.sentence}", remedy.changes)


def _as_it_stands(context: RuleContext, reward: Answer) -> Remedy:
    """The answer on reward, as a next step. Only one of these is true at a time."""
    progress, name = context.progress, context.progress_metric.label
    if reward.answer == "too early":
        is_judged = FAIR_SHARE_RULE not in context.watch_config.ignore
        no_gain = "There is no clear gain" + " yet, and it is too soon to call it flat" * is_judged
        if is_fall_told(context):
            return _train_on(context, "It is too soon to tell whether the drop will last")
        return _train_on(context, "There is too little to judge" if progress.trend is Trend.EARLY else no_gain)
    if reward.answer != "yes":
        return Remedy(WATCH_IT)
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
        more = advice.longer_budget(context, MORE_AFTER_A_GAIN if context.has_improved else MORE_AFTER_NONE)
        return Remedy(f"{reason}, so {more}.", more.changes)
    return Remedy(f"{reason}, so {_train_longer(context)}.")


def _rate_ran_out(context: RuleContext) -> bool:
    rate = context.curve(Metric.LEARNING_RATE)
    then = rate.since(context.progress.level_since or 0).values
    return len(then) > 0 and then[0] < RATE_LEFT * rate.values.max()
